/** Before an invalidation is forgotten, what is stored of the pages that it still concerns is brought in line with it. */
import { splitCacheKey } from '../../protocol/cache-key.ts';
import type { InvalidationSet, Validity } from '../domain/invalidation-set.ts';
import { grantTimeOfPage, type StoredVerdict } from '../domain/page.ts';
import { paced } from '../ports/clock.ts';
import { visitVerdicts } from '../serving/cleanup.ts';
import type { Context } from '../sync/context.ts';
import { STEP_MS } from '../sync/walk-rows.ts';

const KEYS_PER_READ = 500;

/**
 * Deletes this node's purged pages and verdicts, and marks the invalidated ones, for one step. Resolves to the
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
	await markStaleVerdicts(context, set);
	return null;
}

/** A purged verdict goes as a page does, since it can hold content, such as that of a page which says `noindex`. */
async function markStaleVerdicts(context: Context, set: InvalidationSet): Promise<void> {
	const { verdicts } = context.store;
	const validityOf = (key: string, { grantedAt }: StoredVerdict): Validity =>
		set.validityOf(splitCacheKey(key).url, grantedAt);
	await visitVerdicts(
		context,
		(key, verdict) => validityOf(key, verdict) !== 'current',
		async (key, verdict) => {
			if (validityOf(key, verdict) === 'purged') await verdicts.drop([key]);
			else if (!verdict.isInvalidated) await verdicts.write([[key, { ...verdict, isInvalidated: true }]]);
		},
	);
}
