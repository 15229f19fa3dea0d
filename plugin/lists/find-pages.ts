/** Finds the rows of this node that a filter of `pages` selects. */
import { splitCacheKey } from '../../protocol/cache-key.ts';
import type { ListPosition, PageFilter } from '../../protocol/page-list.ts';
import { compilePattern } from '../../protocol/patterns.ts';
import { inTableOrder } from '../domain/key-ranges.ts';
import type { StoredRow } from '../domain/row.ts';
import { paced } from '../ports/clock.ts';
import { INDEX_BOTTOM, type IndexEntry } from '../ports/store.ts';
import type { Context } from '../sync/context.ts';
import { readRows, ROWS_PER_READ, scanMatching, type KeyedRow } from '../sync/scan-matching.ts';
import { selectRows } from './page-facts.ts';

/** The keys after `after`, up to and including `until`. */
export interface KeyRange {
	after: string;
	until?: string;
}

export interface PlacedRow extends ListPosition {
	row: StoredRow;
}

/** One call reads for about this long, so that no request and no call to a peer waits for a whole table. */
const READ_BUDGET_MS = 500;
/** An index is in order of time, so its keys have to be sorted. With more than this, a scan finds them soon enough. */
const MAX_INDEXED_KEYS = 20_000;
const KEYS_PER_READ = 500;
const DUE_STATES: readonly PageFilter['state'][] = ['ready', 'leased', 'retrying', 'blocked'];

/**
 * Passes the selected rows to `take` in order of key, until it returns false or the time is up. Resolves to the key to go
 * on after, or to null at the end of the range. With `keysOnly`, the rows may come empty.
 */
export async function findPages(
	context: Context,
	{ match = '*', state }: PageFilter,
	{ after, until }: KeyRange,
	take: (rows: KeyedRow[]) => boolean | Promise<boolean>,
	keysOnly = false,
): Promise<string | null> {
	const { store, clock } = context;
	const deadline = clock.monotonic() + READ_BUDGET_MS;
	const selectOwn = selectorOf(context, match);
	const indexed = await indexedKeys(context, state, after);
	const isBare = keysOnly && !state;
	const scanRows = (pageSize: number, afterKey?: string): AsyncIterable<KeyedRow[]> =>
		store.schedule.scanRows(isBare ? KEYS_PER_READ : pageSize, afterKey, '', isBare);
	const pages = indexed ? readRows(store.schedule, indexed) : scanMatching({ scanRows }, [match], after);
	for await (const page of paced(clock, pages)) {
		const [last] = page[page.length - 1];
		const isLast = until !== undefined && inTableOrder(last, until) >= 0;
		const inRange = isLast ? page.filter(([key]) => inTableOrder(key, until) <= 0) : page;
		const owned = selectOwn(inRange, ([key]) => key);
		const wantsMore = await take(state ? await selectRows(context, owned, state) : owned);
		if (isLast) return null;
		if (!wantsMore || clock.monotonic() > deadline) return last;
	}
	return null;
}

/**
 * The first `limit` rows after `position` in order of due time, which spares a sorted list the scan of the table. A row
 * with no usable time is not in the index, and so is left out.
 */
export async function soonestPages(
	context: Context,
	{ match = '*' }: PageFilter,
	position: ListPosition | undefined,
	limit: number,
): Promise<PlacedRow[]> {
	const { schedule } = context.store;
	const selectOwn = selectorOf(context, match);
	const after = position ? { time: position.value, key: position.key } : INDEX_BOTTOM;
	const found: PlacedRow[] = [];
	const pages = schedule.scanIndex({ after, horizon: Infinity, limit: Infinity, pageSize: 1000 });
	for await (const page of paced(context.clock, pages)) {
		const entries = selectOwn(page, ({ key }) => key);
		const rows = await schedule.read(entries.map(({ key }) => key));
		for (const [index, { key, time }] of entries.entries()) {
			const row = rows[index];
			if (row && found.push({ key, value: time, row }) === limit) return found;
		}
	}
	return found;
}

/**
 * The first `limit` rows after `position` in falling order of hits. Undefined if they are not among the first few that
 * the index lists, as with a narrow filter, for which a scan is quicker.
 */
export async function mostHitPages(
	context: Context,
	{ match = '*', state }: PageFilter,
	position: ListPosition | undefined,
	limit: number,
): Promise<PlacedRow[] | undefined> {
	const { schedule, hits } = context.store;
	const isAmongHit = position === undefined || position.value > 0;
	const hit = hits.scanMostHit?.(ROWS_PER_READ, position && { time: position.value, key: position.key });
	const all = schedule.scanRowsBack?.(ROWS_PER_READ, isAmongHit ? undefined : position.key);
	if (!hit || !all) return undefined;
	const selectOwn = selectorOf(context, match);
	const found: PlacedRow[] = [];
	let left = MAX_INDEXED_KEYS;
	const add = async (rows: KeyedRow[], hitsOf: (key: string) => number): Promise<void> => {
		const selected = state ? await selectRows(context, rows, state) : rows;
		found.push(...selected.map(([key, row]) => ({ key, value: hitsOf(key), row })));
	};
	for await (const page of paced(context.clock, hit)) {
		const totals = new Map(selectOwn(page, ({ key }) => key).map(({ key, time }) => [key, time]));
		for await (const rows of readRows(schedule, [...totals.keys()])) await add(rows, (key) => totals.get(key)!);
		if (found.length >= limit) return found.slice(0, limit);
		if ((left -= page.length) <= 0) return undefined;
	}
	for await (const page of paced(context.clock, all)) {
		const rows = selectOwn(page, ([key]) => key);
		const totals = await hits.read(rows.map(([key]) => key));
		await add(
			rows.filter((_, index) => !totals[index]?.hits),
			() => 0,
		);
		if (found.length >= limit) break;
		if ((left -= page.length) <= 0) return undefined;
	}
	return found.slice(0, limit);
}

/** Keeps the items that match, and that this node owns. */
function selectorOf({ memory }: Context, match: string): typeof memory.cluster.onlyOwned {
	const matches = compilePattern(match);
	return (items, keyOf) => {
		const matching = match === '*' ? items : items.filter((item) => matches(splitCacheKey(keyOf(item)).url));
		return memory.cluster.onlyOwned(matching, keyOf);
	};
}

/** The keys that can be in this state, in order. Undefined if no index lists them, or it lists too many. */
async function indexedKeys(context: Context, state: PageFilter['state'], after: string): Promise<string[] | undefined> {
	const entries = await readIndex(context, state, MAX_INDEXED_KEYS + 1);
	if (entries === undefined || entries.length > MAX_INDEXED_KEYS) return undefined;
	const keys = new Set(entries.map(({ key }) => key));
	return [...keys].filter((key) => inTableOrder(key, after) > 0).toSorted(inTableOrder);
}

async function readIndex(
	{ store: { schedule }, clock }: Context,
	state: PageFilter['state'],
	limit: number,
): Promise<IndexEntry[] | undefined> {
	if (state === 'failing') return schedule.readSparseIndex('failingSince', INDEX_BOTTOM, limit);
	if (state === 'parked') return schedule.readSparseIndex('parkedUntil', { time: clock.now() }, limit);
	if (!DUE_STATES.includes(state)) return undefined;
	const entries: IndexEntry[] = [];
	const pages = schedule.scanIndex({ after: INDEX_BOTTOM, horizon: clock.now(), limit, pageSize: 2000 });
	for await (const page of paced(clock, pages)) entries.push(...page);
	return entries;
}
