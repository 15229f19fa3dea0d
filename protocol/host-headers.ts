/** Headers that an operator wants sent to one host, such as a firewall's secret. No message here shows a value. */
import { z } from 'zod';
import { messageOf } from './errors.ts';

export interface HostHeader {
	hostname: string;
	/** Any port, if it is left out. */
	port?: string;
	name: string;
	value: string;
}

const FLAG = /^\s*(?<host>[^=\s/@*]+?)(?::(?<port>\d+))?\s*=\s*(?<name>[^:\s]+)\s*:(?<value>.*)$/s;
const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const HEADER_VALUE = /^[\t -~]*$/;
const MAX_HEADERS = 50;
const MAX_VALUE_LENGTH = 8192;
/** The HTTP client sets these. */
const RESERVED: ReadonlySet<string> = new Set(['host', 'content-length', 'transfer-encoding', 'connection']);

/** Reads `HOST=Name: value`. */
export function parseHostHeader(text: string): HostHeader {
	const { host, port, name, value } = FLAG.exec(text)?.groups ?? {};
	const url = host === undefined ? null : URL.parse(`http://${host}`);
	if (!url) throw new TypeError("a header must be written as HOST=Name: value, such as 'shop.example=X-Key: abc'");
	checkHeader(name, value.trim());
	return { hostname: url.hostname, port, name: name.toLowerCase(), value: value.trim() };
}

/** The `headers` of a sitemap. A fault is not given its key's path, since a missing space makes the value part of the key. */
export const headerMapping = z.custom<Record<string, string>>().superRefine((headers, context) => {
	try {
		checkMapping(headers);
	} catch (error) {
		context.addIssue({ code: 'custom', message: messageOf(error) });
	}
});

/** Headers for the host and port of a URL. They follow a move from http to https, and never the reverse. */
export function hostHeadersOf({ hostname, port, protocol }: URL, headers: Record<string, string> = {}): HostHeader[] {
	const ports = port ? [port] : protocol === 'https:' ? ['443'] : ['80', '443'];
	return Object.entries(headers).flatMap(([name, value]) =>
		ports.map((one) => ({ hostname, port: one, name: name.toLowerCase(), value })),
	);
}

function checkMapping(headers: unknown): void {
	const entries =
		typeof headers === 'object' && headers && !Array.isArray(headers) ? Object.entries(headers) : undefined;
	if (!entries?.every(([, value]) => typeof value === 'string')) {
		throw new TypeError("must map header names to text, such as { X-Key: 'abc' }");
	}
	if (entries.length > MAX_HEADERS) throw new RangeError(`lists more than ${MAX_HEADERS} headers`);
	for (const [name, value] of entries) checkHeader(name, value as string);
}

/** Throws if HTTP cannot carry the header. */
function checkHeader(name: string, value: string): void {
	if (!HEADER_NAME.test(name)) throw new TypeError("a header's name may hold only letters, digits and signs such as -");
	if (!HEADER_VALUE.test(value)) throw new TypeError(`the header ${name} holds a character that HTTP cannot carry`);
	if (value.length > MAX_VALUE_LENGTH) {
		throw new RangeError(`the header ${name} is longer than the limit of ${MAX_VALUE_LENGTH} characters`);
	}
	if (RESERVED.has(name.toLowerCase())) throw new TypeError(`the header ${name} cannot be set`);
}

/** The headers for one request. A name that is given twice gets both values. */
export function headersForHost(headers: readonly HostHeader[], url: URL): Record<string, string> {
	const urlPort = url.port || (url.protocol === 'https:' ? '443' : '80');
	const chosen = new Map<string, string>();
	for (const { hostname, port = urlPort, name, value } of headers) {
		if (hostname !== url.hostname || port !== urlPort) continue;
		const separator = name === 'cookie' ? '; ' : ', ';
		chosen.set(name, chosen.has(name) ? chosen.get(name) + separator + value : value);
	}
	return Object.fromEntries(chosen);
}
