/**
 * The index from an input's URL to the pages that were made from it. An entry is committed before its page, and may outlive
 * it, so a reader compares it with the page.
 */
import { LRUCache } from 'lru-cache';
import { splitCacheKey } from '../../protocol/cache-key.ts';
import { digestOf } from '../../protocol/content-digest.ts';
import { DAY_MS } from '../../protocol/limits.ts';
import { inputForm } from '../domain/input-urls.ts';
import type { InputEntry } from '../ports/change-store.ts';
import type { Store } from '../ports/store.ts';
import type { Context } from '../sync/context.ts';

/** Past this many from one thread, a URL gets one entry for all its pages. Else a deploy would write several for each page. */
export const MAX_ENTRIES_PER_URL = 500;
/** Such an entry is written again after this long, for as long as a page has its URL. */
const RENEWAL_MS = DAY_MS;
const MAX_URL_LENGTH_IN_KEY = 1500;
const MAX_REMEMBERED_URLS = 20_000;

/** What one thread knows of a URL. */
interface Usage {
	entries: number;
	/** Of its entry for many pages. */
	writtenAt?: number;
}

const usagesByStore = new WeakMap<Store, LRUCache<string, Usage>>();

/** Resolves once a change of any of these URLs would find its page. It writes only what the index lacks. */
export async function indexInputs(
	{ store, clock }: Context,
	pages: readonly (readonly [cacheKey: string, urls: readonly string[]])[],
): Promise<void> {
	if (!usagesByStore.has(store)) usagesByStore.set(store, new LRUCache({ max: MAX_REMEMBERED_URLS }));
	const usages = usagesByStore.get(store)!;
	const now = clock.now();
	const isRecent = (writtenAt = -Infinity): boolean => Math.abs(now - writtenAt) < RENEWAL_MS;
	const wanted = pages.flatMap(([cacheKey, urls]) =>
		urls
			.filter((url) => !isFoundByKey(cacheKey, url))
			.map((url) => ({ url, cacheKey, manyKey: entryPrefix(inputForm(url)) + '*' }))
			.filter(({ manyKey }) => !isRecent(usages.get(manyKey)?.writtenAt)),
	);
	if (wanted.length === 0) return;
	const keys = wanted.flatMap(({ cacheKey, manyKey }) => [manyKey, manyKey.slice(0, -1) + digestOf(cacheKey)]);
	const found = await store.inputIndex.read(keys);
	const writes = new Map<string, InputEntry>();
	for (const [index, { url, cacheKey, manyKey }] of wanted.entries()) {
		const [many, own] = found.slice(2 * index, 2 * index + 2);
		if (own) continue;
		const usage = usages.get(manyKey) ?? { entries: 0 };
		usages.set(manyKey, usage);
		if (isRecent(many?.writtenAt)) usage.writtenAt = many!.writtenAt;
		else if (many || ++usage.entries > MAX_ENTRIES_PER_URL) writes.set(manyKey, { url, writtenAt: now });
		else writes.set(keys[2 * index + 1], { url, cacheKey, writtenAt: now });
	}
	if (writes.size > 0) await store.inputIndex.write([...writes]);
}

/** How the keys of one URL's entries start. */
export function entryPrefix(form: string): string {
	return form.length > MAX_URL_LENGTH_IN_KEY ? `${cutToKey(form)}#${digestOf(form)} ` : `${form} `;
}

/** As much of the start of a URL as a key holds. */
export function cutToKey(start: string): string {
	return start.slice(0, MAX_URL_LENGTH_IN_KEY);
}

/** A page's own URL needs no entry, unless its `inputForm` is spelled otherwise. */
function isFoundByKey(cacheKey: string, url: string): boolean {
	return url === splitCacheKey(cacheKey).url && inputForm(url) === url;
}
