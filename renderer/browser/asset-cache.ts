import { LRUCache } from 'lru-cache';
import type { Job } from '../../client/index.ts';
import { MINUTE_MS } from '../../protocol/limits.ts';
import type { Fingerprint } from '../checks/fingerprint.ts';
import { isRecentEnough } from '../checks/recency.ts';
import type { Answer, HeaderMap, ResponseHead } from '../http.ts';
import type { Freshness } from '../renderer.ts';

export interface Asset extends Answer {
	fingerprint: Fingerprint;
	/** When the request went out that brought it, and the one that last showed it to be current. */
	fetchedAt: number;
	askedAt: number;
}

const MAX_CACHE_BYTES = 128 * 1024 * 1024;
/** A validator can lie, so an asset comes whole at least this often. */
const MAX_REVALIDATED_MS = 5 * MINUTE_MS;
/** The body is kept decoded. */
const TRANSFER_HEADERS: ReadonlySet<string> = new Set(['content-encoding', 'content-length', 'transfer-encoding']);
/** The key of an asset stands for these request headers. */
const KEYED_VARY = /^(?:\s*(?:accept|accept-encoding|accept-language|user-agent|origin)\s*(?:[,\n]|$))*$/i;

/** Scripts and styles that pages share, across tabs and browsers. It holds only what any visitor would be sent. */
export class AssetCache {
	readonly #assets = new LRUCache<string, Asset>({
		maxSize: MAX_CACHE_BYTES,
		sizeCalculation: ({ body, headers }, key) => body.length + key.length + JSON.stringify(headers).length,
	});

	get(key: string): Asset | undefined {
		return this.#assets.get(key);
	}

	/** Keeps the answer if it may be shared, and forgets any older one. */
	update(key: string, answer: Answer, fingerprint: Fingerprint, askedAt: number): void {
		if (!isShareable(answer)) return void this.#assets.delete(key);
		const headers = Object.fromEntries(Object.entries(answer.headers).filter(([name]) => !TRANSFER_HEADERS.has(name)));
		this.#assets.set(key, { ...answer, headers, fingerprint, fetchedAt: askedAt, askedAt });
	}
}

export function assetKey(job: Job, url: string, requestHeaders: HeaderMap): string {
	return JSON.stringify([job.deviceType, url, requestHeaders.origin, requestHeaders.accept]);
}

/** Whether the asset may be used with no request. A long `max-age` is trusted briefly, since sites do replace such files. */
export function isFresh(asset: Asset, freshness: Freshness): boolean {
	const { headers, askedAt } = asset;
	const cacheControl = headers['cache-control'] ?? '';
	const maxAgeSeconds = /no-cache/i.test(cacheControl) ? 0 : Number(/\bmax-age=(\d+)/i.exec(cacheControl)?.[1] ?? 0);
	const isYoung = Date.now() - askedAt < maxAgeSeconds * 1000;
	return isYoung && isRecentEnough(askedAt, freshness.notBefore) && mayRevalidate(asset, freshness);
}

export function mayRevalidate({ fetchedAt }: Asset, { notBefore, trustsValidators }: Freshness): boolean {
	return Date.now() - fetchedAt < MAX_REVALIDATED_MS && (trustsValidators || fetchedAt > notBefore);
}

function isShareable({ statusCode, headers }: ResponseHead): boolean {
	const isPrivate = /no-store|private/i.test(headers['cache-control'] ?? '') || 'set-cookie' in headers;
	return statusCode === 200 && !isPrivate && KEYED_VARY.test(headers.vary ?? '');
}
