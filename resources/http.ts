/** Requests and answers, as Harper's `server.http` has them. */
import type { IncomingMessage } from 'node:http';
import type { Readable } from 'node:stream';
import { messageOf, Refusal } from '../plugin/core/errors.ts';
import { MAX_BODY_BYTES } from '../plugin/core/limits.ts';

export interface HarperUser {
	username?: string;
	role?: { role?: string; permission?: { super_user?: boolean } };
}

export interface HarperRequest {
	method: string;
	url: string;
	pathname: string;
	protocol: string;
	host: string | undefined;
	user?: HarperUser | null;
	headers: { get(name: string): string | undefined };
	_nodeRequest: IncomingMessage;
}

export interface Answer {
	status: number;
	headers: Record<string, string>;
	body?: string | Buffer | Readable;
}

export function json(value: unknown, status = 200): Answer {
	const headers = {
		'content-type': 'application/json',
		'x-content-type-options': 'nosniff',
		'cache-control': 'no-store',
	};
	return { status, headers, body: JSON.stringify(value) };
}

export function readBody({ _nodeRequest: stream }: HarperRequest, maxBytes: number): Promise<Buffer> {
	const declared = Number(stream.headers['content-length']);
	// A small body has usually arrived with its headers.
	if (declared > 0 && declared <= maxBytes && stream.readableLength === declared)
		return Promise.resolve(stream.read() as Buffer);
	return new Promise((resolve, reject) => {
		const chunks: Buffer[] = [];
		let byteLength = 0;
		const refuse = (): void => {
			// The rest is dropped as it comes, so that the caller gets to read the refusal.
			stream.removeAllListeners('data').resume();
			chunks.length = 0;
			reject(new Refusal(413, `body: larger than the limit of ${maxBytes} bytes`));
		};
		if (declared > maxBytes) return refuse();
		stream.on('data', (chunk: Buffer) => ((byteLength += chunk.length) > maxBytes ? refuse() : chunks.push(chunk)));
		stream.on('end', () => resolve(chunks.length === 1 ? chunks[0] : Buffer.concat(chunks)));
		stream.on('error', (error) => reject(new Refusal(400, `body: cut short (${error.message})`)));
	});
}

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** `name` is what an error calls these bytes. */
export function parseJson(bytes: Uint8Array, name: string): unknown {
	try {
		return JSON.parse(utf8.decode(bytes));
	} catch (error) {
		throw new Refusal(400, `${name}: not valid JSON in UTF-8 (${messageOf(error)})`);
	}
}

/** An empty body counts as `{}`. */
export async function readJson(request: HarperRequest): Promise<unknown> {
	const body = await readBody(request, MAX_BODY_BYTES);
	return body.length === 0 ? {} : parseJson(body, 'body');
}

export function readQuery({ url, pathname }: HarperRequest): Record<string, string> {
	return Object.fromEntries(new URLSearchParams(url.slice(pathname.length)));
}
