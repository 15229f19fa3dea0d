/** Counts the parked and the failing rows from their indexes. */
import { paced } from '../ports/clock.ts';
import { messageOf } from '../../protocol/errors.ts';
import { SECOND_MS } from '../../protocol/limits.ts';
import { sayDuration } from '../../protocol/words.ts';
import { ruleForKey } from '../domain/rules.ts';
import { INDEX_BOTTOM, type IndexEntry, type IndexPosition, type SparseIndex } from '../ports/store.ts';
import type { Context } from '../sync/context.ts';

/** As many as a request can count for itself in about a millisecond. */
export const COUNTED_AT_ONCE = 500;
const RECOUNT_SLEEP_MS = 20;
const RECOUNT_GAP_PER_ROW_MS = 0.2;

const INDEXES = { parked: 'parkedUntil', failing: 'failingSince' } as const;

/** Exact, and with no note, when there are few. Otherwise it gives the last count, and has another taken for later callers. */
export async function countIndexed(
	context: Context,
	kind: keyof typeof INDEXES,
): Promise<{ count: number; note?: string }> {
	const { memory, clock, log } = context;
	const countedAt = clock.monotonic();
	const start = kind === 'parked' ? { time: clock.now() } : INDEX_BOTTOM;
	const few = await readOwnEntries(context, INDEXES[kind], start, COUNTED_AT_ONCE + 1);
	if (few.length <= COUNTED_AT_ONCE) return { count: few.length };

	const last = memory.stats.indexedCount(kind, (count) => Math.max(SECOND_MS, count * RECOUNT_GAP_PER_ROW_MS));
	if (last.isStale) {
		const pages = paced(clock, scanOwnEntries(context, INDEXES[kind], start, memory.batchSize), RECOUNT_SLEEP_MS);
		clock
			.sleep(RECOUNT_SLEEP_MS)
			.then(() => countEntries(pages))
			.then((count) => memory.stats.setIndexedCount(kind, count, countedAt))
			.catch((error: unknown) => log.warn(`could not count the ${kind} rows`, messageOf(error)));
	}
	if (last.count < few.length) return { count: few.length, note: 'a lower bound: the count is under way' };
	return { count: last.count, note: `counted ${sayDuration(Math.max(0, countedAt - last.countedAt))} ago` };
}

export async function countEntries(pages: AsyncIterable<IndexEntry[]>): Promise<number> {
	let count = 0;
	for await (const page of pages) count += page.length;
	return count;
}

export async function* scanOwnEntries(
	context: Context,
	index: SparseIndex,
	from: IndexPosition,
	pageSize: number,
): AsyncIterable<IndexEntry[]> {
	let page = await readOwnEntries(context, index, from, pageSize);
	for (; page.length > 0; page = await readOwnEntries(context, index, page[page.length - 1], pageSize)) yield page;
}

/** In a cluster each node answers for the rows that it owns. */
export async function readOwnEntries(
	{ memory, store, options }: Context,
	index: SparseIndex,
	from: IndexPosition,
	limit: number,
): Promise<IndexEntry[]> {
	const ours: IndexEntry[] = [];
	for (let after = memory.cluster.isOwner ? from : undefined; after && ours.length < limit;) {
		const page = await store.schedule.readSparseIndex(index, after, limit);
		// An excluded page is never tried again, so it would be failing for good.
		const current = index === 'failingSince' ? page.filter(({ key }) => !ruleForKey(options(), key)?.exclude) : page;
		ours.push(...memory.cluster.onlyOwned(current, ({ key }) => key));
		after = page[limit - 1];
	}
	return ours.slice(0, limit);
}
