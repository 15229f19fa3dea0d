import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { messageOf } from '../core/errors.ts';
import { Unreadable } from './finding.ts';
import { FREE_EXPANSION_BYTES, MAX_EXPANSION_RATIO, MAX_FILE_BYTES, MAX_GZIP_LAYERS, MEBIBYTE } from './limits.ts';
import { peek } from './streams.ts';

const GZIP_MAGIC = Buffer.from([0x1f, 0x8b]);
const CHUNK_BYTES = 64 * 1024;

export function checkSize(byteLength: number | undefined): void {
	if (byteLength !== undefined && byteLength > MAX_FILE_BYTES) {
		throw new Unreadable(`is larger than the limit of ${MAX_FILE_BYTES / MEBIBYTE} MiB`);
	}
}

/** A file's bytes, decompressed if they are gzip. Names and headers are often wrong, so only the bytes decide. */
export async function* unpack(raw: AsyncIterable<Buffer>, onRead: (rawBytes: number) => void): AsyncIterable<Buffer> {
	let rawBytes = 0;
	async function* counted(): AsyncIterable<Buffer> {
		for await (const chunk of raw) {
			checkSize((rawBytes += chunk.length));
			onRead(rawBytes);
			yield chunk;
		}
	}
	let bytes = counted();
	for (let layers = 0; ; layers++) {
		const { head, whole } = await peek(bytes, GZIP_MAGIC.length);
		if (!Buffer.concat(head, GZIP_MAGIC.length).equals(GZIP_MAGIC)) return yield* whole;
		if (layers === MAX_GZIP_LAYERS) throw new Unreadable(`is compressed more than ${MAX_GZIP_LAYERS} times over`);
		bytes = gunzip(whole, () => rawBytes);
	}
}

async function* gunzip(packed: AsyncIterable<Buffer>, rawBytes: () => number): AsyncIterable<Buffer> {
	// A failure reaches the loop below, because `pipeline` destroys its last stream with it.
	const input = Readable.from(packed, { objectMode: false });
	const unpacked: AsyncIterable<Buffer> = pipeline(input, createGunzip({ chunkSize: CHUNK_BYTES }), () => undefined);
	let byteLength = 0;
	try {
		for await (const chunk of unpacked) {
			checkSize((byteLength += chunk.length));
			if (byteLength > Math.max(FREE_EXPANSION_BYTES, rawBytes() * MAX_EXPANSION_RATIO)) {
				throw new Unreadable(`expands to more than the limit of ${MAX_EXPANSION_RATIO} times its compressed size`);
			}
			yield chunk;
		}
	} catch (error) {
		const isZlibError = (error as NodeJS.ErrnoException).code?.startsWith('Z_');
		throw isZlibError ? new Unreadable(`is damaged or cut short, as gzip (${messageOf(error)})`) : error;
	}
}
