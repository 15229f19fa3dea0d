/** A walk that makes rows due takes the pages that crawlers want most first, and has them granted first. */
import { splitCacheKey } from '../../protocol/cache-key.ts';
import { PatternIndex } from '../domain/pattern-index.ts';
import type { Row, StoredRow } from '../domain/row.ts';
import { headStartFor } from '../domain/score.ts';
import { giveHeadStart } from '../domain/transitions.ts';
import { paced } from '../ports/clock.ts';
import type { IndexEntry } from '../ports/store.ts';
import type { Context } from './context.ts';
import { readRows, ROWS_PER_READ } from './scan-matching.ts';
import { editRows, STEP_MS, walkRows, type WalkStep } from './walk-rows.ts';

/** Every walk reads this much of the index, however few pages it concerns, which takes about a tenth of a second. */
const MOST_HIT_PAGES = 50_000;
/** A place among the most-hit pages starts with this, as no page's key does. */
const MARK = '#';
/** The place of a walk that is done with them. It sorts before every page's key. */
const BEFORE_ALL_KEYS = '$';

export type HitRowEdit = (key: string, stored: StoredRow, wasHit?: boolean) => Row | undefined;

/** As `walkRows`, for an `edit` that makes rows due. It may get a row twice, and has to leave it alone the second time. */
export async function walkMostHitFirst(
	context: Context,
	patterns: readonly string[],
	after: string,
	edit: HitRowEdit,
): Promise<WalkStep> {
	const index = new PatternIndex(patterns.map((match) => ({ match })));
	const changedKeys: string[] = [];
	const next = await visitMostHit(context, after, async (keys, favour) => {
		const matching = keys.filter((key) => index.first(splitCacheKey(key).url));
		// They are one page of rows, so the step ends only after the last.
		const step = await editRows(context, readRows(context.store.schedule, matching), (key, stored) => {
			const row = edit(key, stored, true);
			return row && favour(row);
		});
		changedKeys.push(...step.changedKeys);
	});
	if (isAmongMostHit(next)) return { next, changedKeys };
	const step = await walkRows(context, patterns, next, edit);
	return { next: step.next, changedKeys: [...changedKeys, ...step.changedKeys] };
}

/** Whether a walk at this place has yet to begin on the order of keys. A walk starts at the empty text. */
export function isAmongMostHit(place: string): boolean {
	return place === '' || place.startsWith(MARK);
}

/**
 * One step over the keys of this node's most-hit pages, from the top down. Resolves to the place to go on from, which is
 * `BEFORE_ALL_KEYS` at their end. A place in the order of keys is given back as it is. `favour` gives the due
 * row of one of these keys its head start.
 */
export async function visitMostHit(
	{ store, memory, clock }: Context,
	place: string,
	visit: (keys: string[], favour: (row: Row) => Row) => Promise<void>,
): Promise<string> {
	if (!isAmongMostHit(place)) return place;
	const deadline = clock.monotonic() + STEP_MS;
	const [visited, last] = place === '' ? [0] : (JSON.parse(place.slice(MARK.length)) as [number, IndexEntry]);
	const pages = store.hits.scanMostHit?.(ROWS_PER_READ, last);
	if (!pages) return BEFORE_ALL_KEYS;
	const rows = store.schedule.estimateRows?.() ?? MOST_HIT_PAGES;
	let count = visited;
	for await (const page of paced(clock, pages)) {
		const ranks = new Map(page.map(({ key }) => [key, ++count]));
		await visit(memory.cluster.onlyOwned([...ranks.keys()], String), (row) => {
			const headStart = headStartFor(ranks.get(row.cacheKey)! / Math.max(rows, count));
			return giveHeadStart(row, headStart, memory.leases.view(row.cacheKey) !== undefined);
		});
		if (count >= MOST_HIT_PAGES) break;
		if (clock.monotonic() > deadline) return MARK + JSON.stringify([count, page[page.length - 1]]);
	}
	return BEFORE_ALL_KEYS;
}
