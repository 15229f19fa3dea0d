/** This node's part of a list or a count of pages, over one stretch of the table. */
import type { ListedPage, ListPosition, PageFilter, SortField } from '../../protocol/page-list.ts';
import { toDueTime } from '../../protocol/time.ts';
import { inTableOrder } from '../domain/key-ranges.ts';
import { toWhole } from '../domain/row.ts';
import { intervalInForce } from '../domain/standing.ts';
import type { Context } from '../sync/context.ts';
import type { KeyedRow } from '../sync/scan-matching.ts';
import { findPages, mostHitPages, soonestPages, type KeyRange, type PlacedRow } from './find-pages.ts';
import { describePage } from './page-facts.ts';

export interface ListOrder {
	sort: SortField;
	order: 'asc' | 'desc';
}

export interface StretchQuery extends ListOrder {
	filter: PageFilter;
	range: KeyRange;
	/** Only the pages that the order puts after this. */
	position?: ListPosition;
	limit: number;
}

export interface Entry extends ListPosition {
	page: ListedPage;
}

export interface Stretch {
	/** The first `limit` of the stretch, in the order that was asked for. */
	entries: Entry[];
	/** The key at which the stretch ends, or null if that is the end of the range. */
	next: string | null;
}

export function isTableOrder({ sort, order }: ListOrder): boolean {
	return sort === 'url' && order === 'asc';
}

export function comparerOf({ order }: ListOrder): (one: ListPosition, other: ListPosition) => number {
	const sign = order === 'asc' ? 1 : -1;
	return (one, other) => sign * (one.value - other.value || inTableOrder(one.key, other.key));
}

export async function listStretch(context: Context, query: StretchQuery): Promise<Stretch> {
	if (context.invalidations.isBehind) await context.invalidations.refresh();
	const indexed = await firstByIndex(context, query);
	const { rows, next } = indexed ? { rows: indexed, next: null } : await scanForFirst(context, query);
	const entries = rows.map(async ({ key, value, row }) => ({
		key,
		value,
		page: await describePage(context, key, row),
	}));
	return { entries: await Promise.all(entries), next };
}

/** Undefined if no index gives them. */
async function firstByIndex(context: Context, query: StretchQuery): Promise<PlacedRow[] | undefined> {
	const { filter, sort, order, range, position, limit } = query;
	if (sort === 'hits' && order === 'desc' && range.after === '') return mostHitPages(context, filter, position, limit);
	const isSoonest = sort === 'nextRenderTime' && order === 'asc' && filter.state === undefined;
	return isSoonest ? soonestPages(context, filter, position, limit) : undefined;
}

async function scanForFirst(
	context: Context,
	query: StretchQuery,
): Promise<{ rows: PlacedRow[]; next: string | null }> {
	const { filter, range, position, limit, sort } = query;
	const compare = comparerOf(query);
	let best: PlacedRow[] = [];
	/** Once `limit` rows are known to go before this one, no later row needs keeping. */
	let bound: PlacedRow | undefined;
	const next = await findPages(context, filter, range, async (rows) => {
		const values = await sortValuesOf(context, sort, rows);
		for (const [index, [key, row]] of rows.entries()) {
			const candidate = { key, value: values[index], row };
			if ((!position || compare(candidate, position) > 0) && (!bound || compare(candidate, bound) < 0)) {
				best.push(candidate);
			}
		}
		if (isTableOrder(query)) return best.length < limit;
		if (best.length >= 2 * limit) {
			best = best.toSorted(compare).slice(0, limit);
			bound = best[limit - 1];
		}
		return true;
	});
	const first = best.toSorted(compare).slice(0, limit);
	return { rows: first, next: isTableOrder(query) && best.length > limit ? first[limit - 1].key : next };
}

export async function countStretch(
	context: Context,
	{ filter, range }: Pick<StretchQuery, 'filter' | 'range'>,
): Promise<{ count: number; next: string | null }> {
	if (context.invalidations.isBehind) await context.invalidations.refresh();
	let count = 0;
	const add = (rows: KeyedRow[]): boolean => {
		count += rows.length;
		return true;
	};
	const next = await findPages(context, filter, range, add, true);
	return { count, next };
}

/** A missing time sorts as the earliest. */
async function sortValuesOf(context: Context, sort: SortField, rows: readonly KeyedRow[]): Promise<number[]> {
	switch (sort) {
		case 'url':
			return rows.map(() => 0);
		case 'nextRenderTime':
			return rows.map(([, row]) => toDueTime(row.nextRenderTime) ?? 0);
		case 'renderedAt':
			return rows.map(([, row]) => toWhole(row.lastRenderedAt) ?? 0);
		case 'interval':
			return rows.map(([key, row]) => intervalInForce(context.options(), key, row));
		case 'hits':
			return (await context.store.hits.read(rows.map(([key]) => key))).map((total) => total?.hits ?? 0);
	}
}
