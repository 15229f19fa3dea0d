/** What a record keeps of an answer, to compare a later one with. */
import { contentDigest, digestOf } from '../../protocol/content-digest.ts';
import type { Input } from '../../protocol/inputs.ts';
import type { Answer, HeaderMap, ResponseHead } from '../http.ts';
import { splitAs, splitUnshown, type Split } from './noise.ts';

export type Validators = Pick<Input, 'etag' | 'lastModified'>;
export type Fingerprint = Validators & Pick<Input, 'digest' | 'noise'>;
/** What says which headers count. */
export type Reader = Pick<Input, 'kind' | 'readHeaders'>;

/** These change a page although its bytes stay the same. */
const SIGNIFICANT_HEADERS = ['location', 'x-robots-tag', 'refresh'];
/** Crawlers get these with a stored page. */
const DOCUMENT_HEADERS = ['link', 'content-language', 'content-type'];
const PLAIN_HTML = /^text\/html\s*(?:;\s*charset="?utf-8"?)?$/i;
/** About the transfer, the caches on the way and the server, and not about the data. */
const TRANSFER_HEADER =
	/^(?:date|age|expires|etag|last-modified|vary|via|connection|keep-alive|pragma|set-cookie|alt-svc|nel|accept-ranges|retry-after|transfer-encoding|content-(?:length|encoding|type|security.*)|(?:access-control|cross-origin|cf|x-amzn?|x-vercel|x-nf|x-goog|x-azure|x-envoy|x-kong|x-fastly|fly|sb|strict|referrer|permissions)-.*)$|cache|server|served|powered|request|trace|correlation|timing|timer?$|ratelimit|rate-limit|report|varnish|csrf|xsrf|^x-(?:frame|content-type|xss)-/;

/** With `shown`, which is what shows in the page, the fields that could be noise are noted too. */
export function fingerprint(answer: Answer, reader: Reader, shown?: string): Fingerprint {
	const { statusCode, headers, body } = answer;
	const head = headOf(answer, reader);
	if (statusCode >= 300 && statusCode < 400) return { digest: digestOf(head) };
	const digest = digestOf(head, contentDigest(body, headers['content-type']));
	const noise = shown === undefined ? undefined : toNoise(head, splitUnshown(answer, shown));
	// A validator speaks only of the body.
	const isValidated = statusCode < 300 && countedHeaders(answer, reader).length === 0;
	return { digest, ...(noise && { noise }), ...(isValidated && validatorsOf(headers)) };
}

/** The answer's values for the fields that the input has, and the digest of all else. */
export function noiseOf(answer: Answer, input: Input): Input['noise'] {
	return input.noise && toNoise(headOf(answer, input), splitAs(answer, input.noise.fields));
}

export function conditionalHeaders({ etag, lastModified }: Validators): HeaderMap {
	if (etag) return { 'if-none-match': etag };
	return lastModified ? { 'if-modified-since': lastModified } : {};
}

/** A server also gives 304 for a file that is older than the date, as after a rollback, so the date has to come back. */
export function confirms(notModified: ResponseHead, known: Validators & Reader): boolean {
	const { headers } = notModified;
	const isSame = known.etag !== undefined || headers['last-modified'] === known.lastModified;
	const hasNews = ['x-robots-tag', 'refresh'].some((name) => known.kind === 'document' && name in headers);
	return isSame && !hasNews && countedHeaders(notModified, known).length === 0;
}

/** Whether one validator stood for two contents. */
export function wasCaughtOut(before: Fingerprint, now: Fingerprint): boolean {
	const isSameValidator = before.etag ? before.etag === now.etag : before.lastModified === (now.lastModified ?? null);
	return isSameValidator && before.digest !== now.digest && (!before.noise || before.noise.rest !== now.noise?.rest);
}

function headOf(answer: ResponseHead, reader: Reader): string {
	const { statusCode, headers } = answer;
	const counted = countedHeaders(answer, reader).map((name) => `${name}: ${headers[name]}`);
	return JSON.stringify([statusCode, ...SIGNIFICANT_HEADERS.map((name) => headers[name]), ...counted]);
}

/** Those that the answer has. */
function countedHeaders({ headers }: ResponseHead, { kind, readHeaders = [] }: Reader): string[] {
	if (kind === 'document') {
		return DOCUMENT_HEADERS.filter((name) => name in headers && !PLAIN_HTML.test(headers[name]));
	}
	if (readHeaders.length === 0) return [];
	const isRead = (name: string): boolean => readHeaders.includes(name) || readHeaders.includes('*');
	const isCounted = (name: string): boolean =>
		isRead(name) && (!TRANSFER_HEADER.test(name) || (name === 'last-modified' && readHeaders.includes(name)));
	return Object.keys(headers).filter(isCounted).toSorted();
}

function toNoise(head: string, split: Split | undefined): Input['noise'] {
	return split && { fields: split.fields, rest: digestOf(head, split.rest) };
}

function validatorsOf({ etag, date, 'last-modified': lastModified }: HeaderMap): Validators {
	if (etag) return { etag };
	// Dates count whole seconds, so a second change within the same one would go unseen.
	return Date.parse(date) - Date.parse(lastModified) > 1000 ? { lastModified } : {};
}
