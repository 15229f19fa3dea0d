import { isSuspectError } from '../../protocol/checks.ts';
import { MINUTE_MS, SECOND_MS } from '../../protocol/limits.ts';
import { emptyPageCount, type PageCount } from '../../protocol/pages.ts';
import { normalizeRow, type StoredRow } from '../domain/row.ts';
import { answerFor, standingOf } from '../domain/standing.ts';
import { pacer } from '../ports/clock.ts';
import type { StoredPage } from '../ports/page-store.ts';
import type { Context } from '../sync/context.ts';
import { SLEEP_MS } from './orphans.ts';

/** Reading this many heads takes about one time budget of the pacer. */
const KEYS_PER_READ = 50;
const GAP_PER_PAGE_MS = 5;
const MIN_GAP_MS = 2 * SECOND_MS;
const MAX_GAP_MS = 30 * MINUTE_MS;

/** Counts this node's pages for `status`. Returns how long to rest before the next count. */
export async function countPages(context: Context, signal?: AbortSignal): Promise<number> {
	const { memory, store, clock, invalidations, options } = context;
	const pace = pacer(clock, SLEEP_MS);
	const count = emptyPageCount(clock.now());
	for await (const keys of store.pages.scanKeys(KEYS_PER_READ)) {
		const owned = memory.cluster.onlyOwned(keys, (key) => key);
		const rows = await store.schedule.read(owned);
		const pages = await Promise.all(owned.map((key) => store.pages.read(key)));
		for (const [index, page] of pages.entries()) {
			if (!page) continue;
			const holdings = { key: owned[index], row: normalizeRow(owned[index], rows[index]), page };
			addPage(count, page, rows[index]);
			if (answerFor(standingOf(holdings, invalidations.current, options(), clock.now())) === 'stale') count.stale++;
		}
		await pace();
		signal?.throwIfAborted();
	}
	memory.stats.setPageCount(count);
	return Math.min(MAX_GAP_MS, Math.max(MIN_GAP_MS, count.stored * GAP_PER_PAGE_MS));
}

function addPage(count: PageCount, { byteLength, inputs, uncheckable }: StoredPage, row: StoredRow | undefined): void {
	count.stored++;
	count.bytes += byteLength + (inputs?.length ?? 0);
	if (row === undefined) count.orphaned++;
	if (isSuspectError(row?.lastError)) count.suspect++;
	if (inputs !== undefined) count.checkable++;
	if (uncheckable) count.uncheckable[uncheckable]++;
}
