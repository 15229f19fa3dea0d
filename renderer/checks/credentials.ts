/** Keeps secrets out of records and accounts. A key that the origin hands to anybody is none. */
import { LRUCache } from 'lru-cache';
import type { Job } from '../../client/index.ts';
import { digestOf } from '../../protocol/content-digest.ts';
import { MINUTE_MS } from '../../protocol/limits.ts';
import { JSON_WEB_TOKEN, SECRET_NAME } from '../../protocol/secrets.ts';
import { askAgain, type Caller } from './ask-again.ts';
import type { Exchange } from './exchange.ts';

const BODY_FIELD = /([\w-]+)(?:\\?"?\s*:\s*\\?"([^"\\]*)|=([^&"\\]*))/g;
/** A shorter value could be part of anything. */
const MIN_TRACED_LENGTH = 16;
const MAX_REMEMBERED = 5000;
const TIMEOUT_MS = 20_000;

/** The values in a request's URL and body that look like credentials. */
export function credentialsIn({ url, body = '' }: Exchange): string[] {
	const fields = [...body.matchAll(BODY_FIELD)].map(([, name, quoted, plain]) => [name, quoted ?? plain]);
	const named = [...new URL(url).searchParams, ...fields].filter(([name, value]) => value && SECRET_NAME.test(name));
	return [...named.map(([, value]) => value), ...((url + body).match(JSON_WEB_TOKEN) ?? [])];
}

/** The values of one render's cookies and `--header`s, which are never stored or shown. */
export class Secrets {
	readonly #values: string[];

	constructor(exchanges: readonly Exchange[], { hostHeaders }: Pick<Caller, 'hostHeaders'>) {
		const ours = hostHeaders.flatMap(({ name, value }) =>
			/^cookie$/i.test(name) ? cookieValues(value) : [value, withoutScheme(value)],
		);
		this.#values = [...new Set([...ours, ...exchanges.flatMap(({ headers }) => cookieValues(headers.cookie))])];
	}

	includes(value: string): boolean {
		return this.#values.includes(value) || this.areIn(value);
	}

	areIn(text: string): boolean {
		return this.#long.some((value) => text.includes(value) || text.includes(encodeURIComponent(value)));
	}

	/** Also masks the queries of URLs, and web tokens. */
	mask(text: string): string {
		const masked = this.#values
			.filter(({ length }) => length >= MIN_TRACED_LENGTH / 2)
			.reduce((rest, value) => rest.replaceAll(value, '*'), text);
		return masked.replace(JSON_WEB_TOKEN, '*').replace(/(?<=\/\/)[^\s/?#]*@|(?<=\/[^\s?]*)\?[^\s'"]+/g, '');
	}

	/** With the parameters that are no credentials. */
	cleanUrl(href: string): string {
		const url = new URL(href);
		const isClean = (part: string): boolean =>
			!SECRET_NAME.test(part.split('=')[0]) && this.mask(part) === part && !this.areIn(part);
		const query = url.search.slice(1).split('&').filter(isClean).join('&');
		return this.mask(url.origin + url.pathname) + (query && `?${query}`);
	}

	get #long(): string[] {
		return this.#values.filter(({ length }) => length >= MIN_TRACED_LENGTH);
	}
}

/** A value is public if the origin gives it, in a script or a document, to a fresh request with no cookie and no `--header`. */
export class PublicValues {
	readonly #caller: Caller;
	readonly #known = new LRUCache<string, Promise<boolean>>({ max: MAX_REMEMBERED, ttl: 10 * MINUTE_MS });

	constructor(caller: Caller) {
		this.#caller = { ...caller, hostHeaders: [] };
	}

	async has(value: string, job: Job, exchanges: readonly Exchange[]): Promise<boolean> {
		const sources = exchanges.filter(
			({ kind, answer }) => (kind === 'script' || kind === 'document') && answer?.body?.includes(value),
		);
		// Pages share their scripts, so those are tried before the document.
		for (const { url } of sources.toReversed().slice(0, 3)) {
			const key = digestOf(url, value);
			if (!this.#known.has(key)) this.#known.set(key, this.#isGivenAt(url, value, job));
			if (await this.#known.get(key)) return true;
		}
		return false;
	}

	#isGivenAt(url: string, value: string, job: Job): Promise<boolean> {
		return askAgain(job, { url }, this.#caller, AbortSignal.timeout(TIMEOUT_MS)).then(
			({ statusCode, body }) => statusCode === 200 && body.includes(value),
			() => false,
		);
	}
}

export function withoutScheme(value: string): string {
	return value.replace(/^(?:bearer|basic|token|apikey|api-key|client-id) +/i, '');
}

function cookieValues(header = ''): string[] {
	return header.match(/(?<==)[^;]+/g) ?? [];
}
