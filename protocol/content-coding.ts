/** The codings that a page's content may come in. */
import { Readable, type Transform } from 'node:stream';
import zlib from 'node:zlib';
import { HttpError, messageOf, quote } from './errors.ts';
import { MAX_DECODED_BYTES } from './limits.ts';

export const IDENTITY = 'identity';

const DECODERS: Record<string, { whole: typeof zlib.gunzipSync; stream(options: { chunkSize: number }): Transform }> = {
	gzip: { whole: zlib.gunzipSync, stream: zlib.createGunzip },
	br: { whole: zlib.brotliDecompressSync, stream: zlib.createBrotliDecompress },
	deflate: { whole: zlib.inflateSync, stream: zlib.createInflate },
};
export const ENCODINGS = [...Object.keys(DECODERS), IDENTITY];

const CHUNK_BYTES = 128 * 1024;
const SMALLEST_CHUNK_BYTES = 16 * 1024;

/** HTTP takes `x-gzip` for `gzip`. */
export function withoutAlias(header: string): string {
	return header.replaceAll(/x-gzip/gi, 'gzip');
}

/** The coding that a `content-encoding` header names. Throws a 400 for one that cannot be decoded. */
export function parseEncoding(header = ''): string {
	const name = withoutAlias(header).trim().toLowerCase() || IDENTITY;
	if (ENCODINGS.includes(name)) return name;
	throw new HttpError(400, `headers.content-encoding: ${quote(header)} is not gzip, br, deflate or identity`);
}

/** Throws a 400 if the content is damaged, and a 413 as soon as it grows past the limit. */
export function decode(content: Buffer, encoding: string): Buffer {
	const decoded = decodeUpTo(MAX_DECODED_BYTES, content, encoding);
	if (decoded) return decoded;
	throw new HttpError(413, `content: decodes to more than the limit of ${MAX_DECODED_BYTES} bytes`);
}

/** Undefined if the content is larger, before or after. Input that decodes to nothing takes time too. */
export function decodeUpTo(maxBytes: number, content: Buffer, encoding: string): Buffer | undefined {
	if (content.length > maxBytes) return undefined;
	if (encoding === IDENTITY) return content;
	// Gzip ends with the size that it claims. Room for all of that saves joining the pieces.
	const claimed =
		encoding === 'gzip' && content.length >= 4 ? content.readUInt32LE(content.length - 4) + 1 : CHUNK_BYTES;
	const chunkSize = Math.min(maxBytes, Math.max(claimed, SMALLEST_CHUNK_BYTES));
	try {
		return DECODERS[encoding].whole(content, { maxOutputLength: maxBytes, chunkSize });
	} catch (error) {
		if ((error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE') return undefined;
		throw new HttpError(400, `content: not valid ${encoding} (${messageOf(error)})`);
	}
}

/** It decodes in the thread pool, and only as fast as it is read. */
export function decodeAsRead(content: Buffer, encoding: string): Readable {
	if (encoding === IDENTITY) return Readable.from(piecesOf(content), { objectMode: false });
	return DECODERS[encoding].stream({ chunkSize: CHUNK_BYTES }).end(content);
}

function* piecesOf(content: Buffer): Iterable<Buffer> {
	for (let start = 0; start < content.length; start += CHUNK_BYTES) yield content.subarray(start, start + CHUNK_BYTES);
}
