/** Reads this node's rows in order of their due time, which spares a sorted list the scan of the table. */
import { splitCacheKey } from '../../protocol/cache-key.ts';
import type { ListPosition } from '../../protocol/page-list.ts';
import { compilePattern } from '../../protocol/patterns.ts';
import type { StoredRow } from '../domain/row.ts';
import { pacer } from '../ports/clock.ts';
import { INDEX_BOTTOM } from '../ports/store.ts';
import type { Context } from '../sync/context.ts';

export interface PlacedRow extends ListPosition {
	row: StoredRow;
}

const KEYS_PER_READ = 1000;

/** The first `limit` after `position`. A row with no usable time is not in the index, and so is left out. */
export async function soonestPages(
	{ memory, store, clock }: Context,
	match: string | undefined,
	position: ListPosition | undefined,
	limit: number,
): Promise<PlacedRow[]> {
	const matches = match === undefined ? undefined : compilePattern(match);
	const after = position ? { time: position.value, key: position.key } : INDEX_BOTTOM;
	const pace = pacer(clock);
	const found: PlacedRow[] = [];
	const scan = { after, horizon: Infinity, limit: Infinity, pageSize: KEYS_PER_READ };
	for await (const page of store.schedule.scanIndex(scan)) {
		const matching = matches ? page.filter(({ key }) => matches(splitCacheKey(key).url)) : page;
		const entries = memory.cluster.onlyOwned(matching, ({ key }) => key);
		const rows = await store.schedule.read(entries.map(({ key }) => key));
		for (const [index, { key, time }] of entries.entries()) {
			const row = rows[index];
			if (row && found.push({ key, value: time, row }) === limit) return found;
		}
		await pace();
	}
	return found;
}
