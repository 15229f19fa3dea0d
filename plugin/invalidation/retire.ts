/** Before an invalidation is forgotten, what is stored of the pages that it still concerns is brought in line with it. */
import { splitCacheKey } from '../../protocol/cache-key.ts';
import type { InvalidationSet } from '../domain/invalidation-set.ts';
import { grantTimeOfPage } from '../domain/page.ts';
import { pacer } from '../ports/clock.ts';
import type { Context } from '../sync/context.ts';
import type { Writer } from '../sync/writer.ts';

const KEYS_PER_READ = 500;

/**
 * Deletes this node's purged pages and verdicts, and marks its invalidated pages, for about `durationMs`. Resolves to the
 * key to go on after, or to null at the end.
 */
export async function markStalePages(
	context: Context,
	writer: Writer,
	set: InvalidationSet,
	after: string,
	durationMs: number,
): Promise<string | null> {
	const { memory, store, clock } = context;
	const deadline = clock.monotonic() + durationMs;
	const pace = pacer(clock);
	const mark = async (key: string): Promise<void> => {
		const page = await store.pages.read(key);
		const validity = page && set.validityOf(splitCacheKey(key).url, grantTimeOfPage(page));
		if (validity === 'purged') await store.pages.drop([key]);
		else if (validity === 'invalidated' && !page!.isInvalidated) await page!.amend({ isInvalidated: true });
	};
	for await (const keys of store.pages.scanKeys(KEYS_PER_READ, after)) {
		const matching = keys.filter((key) => set.latest(splitCacheKey(key).url));
		await underKeyLocks(writer, memory.cluster.onlyOwned(matching, String), mark);
		if (clock.monotonic() > deadline) return keys[keys.length - 1];
		await pace();
	}
	if (set.all.some(({ purge }) => purge)) await dropPurgedVerdicts(context, writer, set);
	return null;
}

/** A verdict can hold content, such as that of a page which says `noindex`. */
async function dropPurgedVerdicts(
	{ memory, store, clock }: Context,
	writer: Writer,
	set: InvalidationSet,
): Promise<void> {
	const pace = pacer(clock);
	const drop = async (key: string): Promise<void> => {
		const [verdict] = await store.verdicts.read([key]);
		if (verdict && set.validityOf(splitCacheKey(key).url, verdict.grantedAt) === 'purged')
			await store.verdicts.drop([key]);
	};
	for await (const verdicts of store.verdicts.scan(KEYS_PER_READ)) {
		const matching = verdicts.map(([key]) => key).filter((key) => set.latestPurge(splitCacheKey(key).url));
		await underKeyLocks(writer, memory.cluster.onlyOwned(matching, String), drop);
		await pace();
	}
}

/** The lock keeps `work` from touching a render that is stored between its read and its write. */
function underKeyLocks(writer: Writer, keys: readonly string[], work: (key: string) => Promise<void>): Promise<void> {
	return writer.write(keys.map((key) => ({ key, prepare: () => work(key), change: () => undefined })));
}
