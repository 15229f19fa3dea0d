/** Counts the parked and the failing rows from their indexes. */
import { pacer } from '../ports/clock.ts';
import { messageOf } from '../../protocol/errors.ts';
import { SECOND_MS } from '../../protocol/limits.ts';
import { INDEX_BOTTOM, type IndexEntry, type IndexPosition, type SparseIndex } from '../ports/store.ts';
import type { Context } from '../sync/context.ts';

/** As many as a request can count for itself in about a millisecond. */
export const COUNTED_AT_ONCE = 500;
const RECOUNT_SLEEP_MS = 20;
const RECOUNT_GAP_PER_ROW_MS = 0.2;

const INDEXES = { parked: 'parkedUntil', failing: 'failingSince' } as const;

export interface Counted {
	count: number;
	/** Undefined if the count is exact, and null if it is only a lower bound. */
	ageMs?: number | null;
}

/** Exact when there are few. Otherwise it gives the last count, and has another taken for later callers. */
export async function countIndexed(context: Context, kind: keyof typeof INDEXES): Promise<Counted> {
	const { memory, clock, log } = context;
	const countedAt = clock.monotonic();
	const start = kind === 'parked' ? { time: clock.now() } : INDEX_BOTTOM;
	const few = await readOwnEntries(context, INDEXES[kind], start, COUNTED_AT_ONCE + 1);
	if (few.length <= COUNTED_AT_ONCE) return { count: few.length };

	const last = memory.stats.indexedCount(kind, (count) => Math.max(SECOND_MS, count * RECOUNT_GAP_PER_ROW_MS));
	if (last.isStale) {
		countFrom(context, start, (after) => readOwnEntries(context, INDEXES[kind], after, memory.batchSize))
			.then((count) => memory.stats.setIndexedCount(kind, count, countedAt))
			.catch((error: unknown) => log.warn(`could not count the ${kind} rows`, messageOf(error)));
	}
	if (last.count < few.length) return { count: few.length, ageMs: null };
	return { count: last.count, ageMs: Math.max(0, countedAt - last.countedAt) };
}

async function countFrom(
	{ clock }: Context,
	start: IndexPosition,
	readPage: (after: IndexPosition) => Promise<IndexPosition[]>,
): Promise<number> {
	await clock.sleep(RECOUNT_SLEEP_MS);
	const pace = pacer(clock, RECOUNT_SLEEP_MS);
	let count = 0;
	for (let page = await readPage(start); page.length > 0; page = await readPage(page[page.length - 1])) {
		count += page.length;
		await pace();
	}
	return count;
}

/** In a cluster each node answers for the rows that it owns. */
export async function readOwnEntries(
	{ memory, store }: Context,
	index: SparseIndex,
	from: IndexPosition,
	limit: number,
): Promise<IndexEntry[]> {
	const ours: IndexEntry[] = [];
	for (let after = memory.cluster.isOwner ? from : undefined; after && ours.length < limit;) {
		const page = await store.schedule.readSparseIndex(index, after, limit);
		ours.push(...memory.cluster.onlyOwned(page, ({ key }) => key));
		after = page[limit - 1];
	}
	return ours.slice(0, limit);
}
