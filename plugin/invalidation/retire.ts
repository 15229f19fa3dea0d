/** Before an invalidation is forgotten, what is stored of the pages that it still concerns is brought in line with it. */
import { splitCacheKey } from '../../protocol/cache-key.ts';
import type { InvalidationSet } from '../domain/invalidation-set.ts';
import { grantTimeOfPage, type StoredVerdict } from '../domain/page.ts';
import { paced } from '../ports/clock.ts';
import { dropVerdicts } from '../serving/cleanup.ts';
import type { Context } from '../sync/context.ts';
import { STEP_MS } from '../sync/walk-rows.ts';

const KEYS_PER_READ = 500;

/**
 * Deletes this node's purged pages and verdicts, and marks its invalidated pages, for one step. Resolves to the
 * key to go on after, or to null at the end.
 */
export async function markStalePages(context: Context, set: InvalidationSet, after: string): Promise<string | null> {
	const { memory, store, clock } = context;
	const deadline = clock.monotonic() + STEP_MS;
	const mark = async (key: string): Promise<void> => {
		const page = await store.pages.read(key);
		const validity = page && set.validityOf(splitCacheKey(key).url, grantTimeOfPage(page));
		if (validity === 'purged') await store.pages.drop([key]);
		else if (validity === 'invalidated' && !page!.isInvalidated) await page!.amend({ isInvalidated: true });
	};
	for await (const keys of paced(clock, store.pages.scanKeys(KEYS_PER_READ, after))) {
		const matching = keys.filter((key) => set.latest(splitCacheKey(key).url));
		await context.writer.underLocks(memory.cluster.onlyOwned(matching, String), mark);
		if (clock.monotonic() > deadline) return keys[keys.length - 1];
	}
	// A verdict can hold content, such as that of a page which says `noindex`.
	const isPurged = (key: string, { grantedAt }: StoredVerdict): boolean =>
		set.validityOf(splitCacheKey(key).url, grantedAt) === 'purged';
	if (set.all.some(({ purge }) => purge)) await dropVerdicts(context, isPurged);
	return null;
}
