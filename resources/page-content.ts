/** Sending a page's content, in a coding that the caller accepts. */
import { Readable } from 'node:stream';
import { LRUCache } from 'lru-cache';
import Negotiator from 'negotiator';
import { decodeAsRead, decodeUpTo, ENCODINGS, IDENTITY, withoutAlias } from '../protocol/content-coding.ts';
import { MAX_WHOLE_ANSWER_BYTES } from '../protocol/limits.ts';
import type { HarperRequest, HttpResponse } from './http.ts';

/** Every hit asks, and callers send few different headers. */
const acceptedByHeader = new LRUCache<string, string[]>({
	max: 64,
	memoMethod: (header) => new Negotiator({ headers: { 'accept-encoding': withoutAlias(header) } }).encodings(ENCODINGS),
});

/** A caller that sends no `accept-encoding`, as curl does, is taken to want plain bytes. */
export function acceptsEncoding(header: string = '', encoding: string): boolean {
	return encoding === IDENTITY || (acceptedByHeader.get(header) ?? acceptedByHeader.memo(header)).includes(encoding);
}

/**
 * The stored bytes as they are, unless the caller cannot decode them. It adds to `headers`. A large page goes out piece by
 * piece, as fast as the caller reads. That holds for stored bytes too, since TLS copies all that it is given.
 */
export function bodyFor(
	request: HarperRequest,
	headers: HttpResponse['headers'],
	content: Buffer,
	encoding: string,
): Buffer | Readable {
	const isAccepted = acceptsEncoding(request.headers.get('accept-encoding'), encoding);
	if (isAccepted && encoding !== IDENTITY) headers['content-encoding'] = encoding;
	const undone = isAccepted ? IDENTITY : encoding;
	const whole = decodeUpTo(MAX_WHOLE_ANSWER_BYTES, content, undone);
	if (whole) return whole;
	if (request.method === 'HEAD') return isAccepted ? content : Readable.from([]);
	if (isAccepted) headers['content-length'] = String(content.length);
	// If a file turns out to be damaged, the caller must not take the start of it for the page.
	return decodeAsRead(content, undone).on('error', () => request._nodeRequest?.socket.destroy());
}
