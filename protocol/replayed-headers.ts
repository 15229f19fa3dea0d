import { isAscii, isUtf8 } from 'node:buffer';
import { MAX_REPLAYED_HEADER_BYTES } from './limits.ts';

/** None of these sets a cookie, redirects or loosens the sandbox. `link` is last, as it may not fit. */
export const REPLAYED_HEADERS = [
	'content-type',
	'etag',
	'last-modified',
	'cache-control',
	'content-language',
	'x-robots-tag',
	'link',
];
const HEADER_VALUE = /^[\t -~\u0080-\u00ff]+$/;
const UTF8_HTML = 'text/html; charset=utf-8';

/** The headers that are kept with a page. One that HTTP cannot carry is left out. */
export function replayableHeaders(given: Record<string, string>, decoded: Buffer): Record<string, string> {
	const kept: Record<string, string> = {};
	let roomBytes = MAX_REPLAYED_HEADER_BYTES;
	for (const name of REPLAYED_HEADERS) {
		// Chromium joins a repeated header with line feeds.
		const value = given[name]?.trim().replaceAll('\n', ', ');
		if (value === undefined || value.length > roomBytes || !HEADER_VALUE.test(value)) continue;
		kept[name] = value;
		roomBytes -= value.length;
	}
	const type = kept['content-type'];
	// Content in another encoding may name it in a meta tag, which a label here would override.
	if (type === undefined) kept['content-type'] = isUtf8(decoded) ? UTF8_HTML : 'text/html';
	// A browser writes UTF-8, but its renderer passes on the origin's header, which may name another charset or none.
	if (type !== undefined && /^text\/html\b/i.test(type) && !isAscii(decoded) && isUtf8(decoded)) {
		kept['content-type'] = UTF8_HTML;
	}
	return kept;
}
