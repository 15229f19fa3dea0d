import { toNumber } from '../../protocol/time.ts';
import { freshContext, type HarperTable } from './api.ts';
import { LOWEST_TIME } from './raw-index.ts';
import type { IndexEntry, IndexScan } from '../ports/store.ts';

/**
 * Reads the index through Harper's documented `search`. It has one condition, since Harper would run an upper bound as a
 * filter over the rest of the table. It cannot seek into a tie, and so passes over the part already read.
 */
export async function* scanIndexBySearch(
	table: HarperTable,
	field: string,
	scan: IndexScan,
): AsyncIterable<IndexEntry[]> {
	const { after, horizon, pageSize } = scan;
	const lastKey = after.key === undefined ? undefined : Buffer.from(after.key);
	const condition = {
		attribute: field,
		comparator: lastKey ? 'greater_than_equal' : 'greater_than',
		value: Math.max(after.time, LOWEST_TIME),
	};
	const query = { conditions: [condition], select: ['cacheKey', field] };
	let page: IndexEntry[] = [];
	let left = scan.limit;
	// Leaving a `for await` releases the read transaction.
	for await (const { cacheKey: key, [field]: indexed } of table.search(query, freshContext(table))) {
		const time = toNumber(indexed);
		if (time === undefined || typeof key !== 'string') continue;
		if (lastKey && time === after.time && Buffer.from(key).compare(lastKey) <= 0) continue;
		page.push({ time, key });
		if (--left === 0 || time > horizon) break;
		if (page.length < pageSize) continue;
		yield page;
		page = [];
	}
	if (page.length > 0) yield page;
}
