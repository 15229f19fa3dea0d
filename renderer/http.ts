/** Requests to an origin. Node's `fetch` joins repeated headers, which changes what `x-robots-tag` means. */
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { pipeline, type Readable, type Transform } from 'node:stream';
import { createBrotliDecompress, createUnzip } from 'node:zlib';
import { MAX_DECODED_BYTES } from '../protocol/limits.ts';

/** Names are in lower case. The values of a repeated header are joined by line feeds, as Chromium joins them. */
export type HeaderMap = Record<string, string>;

export interface OriginRequest {
	url: URL;
	headers: HeaderMap;
	/** With one, the request is a POST. */
	body?: string;
	method?: 'HEAD';
}

export interface ResponseHead {
	statusCode: number;
	headers: HeaderMap;
}

export interface Answer extends ResponseHead {
	/** Decompressed. */
	body: Buffer;
}

export type Ask = (request: OriginRequest, signal: AbortSignal) => Promise<Answer>;

export interface OriginResponse extends ResponseHead {
	/** The body, decompressed. */
	read(): Promise<Buffer>;
	discard(): void;
}

const DECOMPRESSORS: ReadonlyMap<string, () => Transform> = new Map<string, () => Transform>([
	['gzip', createUnzip],
	['x-gzip', createUnzip],
	['deflate', createUnzip],
	['br', createBrotliDecompress],
]);

/** As many as Chromium takes. */
const MAX_HEADER_BYTES = 256 * 1024;

/** Resolves to the whole answer. */
export async function ask(asked: OriginRequest, signal: AbortSignal): Promise<Answer> {
	const { statusCode, headers, read } = await request(asked, signal);
	return { statusCode, headers, body: await read() };
}

/** Follows no redirect. */
export async function request(asked: OriginRequest, signal: AbortSignal): Promise<OriginResponse> {
	const { url, body } = asked;
	const method = methodOf(asked);
	const headers = { 'accept-encoding': 'gzip, br', ...asked.headers };
	const options = { method, headers, signal, maxHeaderSize: MAX_HEADER_BYTES };
	const response = await new Promise<IncomingMessage>((resolve, reject) => {
		(url.protocol === 'https:' ? https : http).request(url, options, resolve).on('error', reject).end(body);
	});
	return {
		statusCode: response.statusCode ?? 0,
		headers: headersOf(response),
		read: () =>
			method === 'HEAD' || response.statusCode === 204 || response.statusCode === 304
				? readNothing(response)
				: readWhole(decompressed(response)),
		discard: () => void response.destroy(),
	};
}

export function methodOf({ method, body }: Pick<OriginRequest, 'method' | 'body'>): string {
	return method ?? (body === undefined ? 'GET' : 'POST');
}

function headersOf({ headersDistinct }: IncomingMessage): HeaderMap {
	return Object.fromEntries(Object.entries(headersDistinct).map(([name, values = []]) => [name, values.join('\n')]));
}

function decompressed(response: IncomingMessage): Readable {
	const decompress = DECOMPRESSORS.get(response.headers['content-encoding']?.toLowerCase() ?? '');
	// The reader of the last stream gets any error.
	return decompress ? pipeline(response, decompress(), () => undefined) : response;
}

/** Frees the connection for the next request. */
async function readNothing(response: IncomingMessage): Promise<Buffer> {
	response.resume();
	return Buffer.alloc(0);
}

async function readWhole(body: Readable): Promise<Buffer> {
	const chunks: Buffer[] = [];
	let byteLength = 0;
	for await (const chunk of body as AsyncIterable<Buffer>) {
		byteLength += chunk.length;
		if (byteLength > MAX_DECODED_BYTES) throw new RangeError(`larger than the limit of ${MAX_DECODED_BYTES} bytes`);
		chunks.push(chunk);
	}
	return Buffer.concat(chunks);
}
