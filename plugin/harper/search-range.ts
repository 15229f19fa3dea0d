import { endOfPrefix, inTableOrder } from '../domain/key-ranges.ts';
import { unguarded, type HarperRecord, type HarperTable } from './api.ts';

/** Harper moves a longer bound past every key that starts like it. */
const MAX_BOUND_LENGTH = 256;

/**
 * The first records after `start`, through Harper's documented `search`. Some may lie past `end`. It has one condition, since
 * Harper would run a second as a filter over the rest of the table.
 */
export function searchRange(
	table: HarperTable,
	{ start, end }: { start: string; end?: string },
	limit: number,
): Promise<[key: string, record: HarperRecord][]> {
	const attribute = table.primaryKey;
	const low = start.slice(0, MAX_BOUND_LENGTH);
	const high = end !== undefined && end.length > MAX_BOUND_LENGTH ? endOfPrefix(end.slice(0, MAX_BOUND_LENGTH)) : end;
	const range =
		high === undefined
			? { comparator: 'greater_than_equal', value: low }
			: { comparator: 'between', value: [low, high] };
	return unguarded(table, async (context) => {
		const found: [string, HarperRecord][] = [];
		for await (const record of table.search({ conditions: [{ attribute, ...range }] }, context)) {
			const key = String(record[attribute]);
			if (inTableOrder(key, start) > 0 && found.push([key, record]) === limit) break;
		}
		return found;
	});
}
