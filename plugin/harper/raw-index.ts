import { toNumber } from '../../protocol/time.ts';
import type { RawIndex } from './api.ts';
import type { IndexEntry, IndexPosition, IndexScan } from '../ports/store.ts';

/** Below every Long, and above the nulls and booleans that an index also holds. */
export const LOWEST_TIME = Number.MIN_SAFE_INTEGER;

/**
 * Reads the index alone, a page at a time. Each page seeks afresh and closes its iterator before it is handed on, so no
 * read transaction stays open while the sweep works or yields.
 */
export async function* scanRawIndex(
	index: RawIndex,
	scan: IndexScan,
	beforePage: () => void,
): AsyncIterable<IndexEntry[]> {
	let { after, limit } = scan;
	while (limit > 0) {
		beforePage();
		const wanted = Math.min(limit, scan.pageSize);
		const page = readPage(index, after, scan.horizon, wanted);
		if (page.length > 0) yield page;
		after = page[page.length - 1];
		if (page.length < wanted || after.time > scan.horizon) return;
		limit -= wanted;
	}
}

function readPage(index: RawIndex, after: IndexPosition, horizon: number, limit: number): IndexEntry[] {
	const page: IndexEntry[] = [];
	const { key: lastKey } = after;
	const lastTime = Math.max(after.time, LOWEST_TIME);
	const holdsDuplicates = index.dupSort === true && index.getValues !== undefined;
	if (lastKey !== undefined && holdsDuplicates) {
		for (const key of index.getValues!(lastTime, { start: lastKey })) {
			if (typeof key === 'string' && key !== lastKey && page.push({ time: lastTime, key }) === limit) return page;
		}
	}
	const range =
		lastKey === undefined || holdsDuplicates
			? { start: lastTime, exclusiveStart: true }
			: { start: [lastTime, lastKey] };
	for (const { key: indexed, value: key } of index.getRange(range)) {
		const time = toNumber(indexed);
		// Text sorts after every number.
		if (time === undefined) break;
		if (typeof key !== 'string' || (time === lastTime && key === lastKey)) continue;
		if (page.push({ time, key }) === limit || time > horizon) break;
	}
	return page;
}

/** The entries of an index of positive whole numbers, from the highest down, or from the one below `after`. */
export async function* scanRawIndexBack(
	index: RawIndex,
	pageSize: number,
	after: IndexEntry | undefined,
	beforePage: () => void,
): AsyncIterable<IndexEntry[]> {
	for (let last = after; ;) {
		beforePage();
		const page: IndexEntry[] = [];
		for (const entry of entriesBelow(index, last)) if (page.push(entry) === pageSize) break;
		if (page.length > 0) yield page;
		if (page.length < pageSize) return;
		last = page[pageSize - 1];
	}
}

function* entriesBelow(index: RawIndex, last: IndexEntry | undefined): Iterable<IndexEntry> {
	let start: unknown = last ? [last.time, last.key] : Number.MAX_SAFE_INTEGER;
	if (last && index.dupSort === true && index.getValues) {
		for (const key of index.getValues(last.time, { start: last.key, reverse: true })) {
			if (typeof key === 'string' && key !== last.key) yield { time: last.time, key };
		}
		start = last.time - 0.5;
	}
	for (const { key: indexed, value: key } of index.getRange({ start, reverse: true })) {
		const time = toNumber(indexed) ?? 0;
		if (time <= 0) return;
		if (typeof key === 'string' && (time !== last?.time || key !== last.key)) yield { time, key };
	}
}
