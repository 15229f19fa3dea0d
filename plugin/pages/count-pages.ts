import { isSuspectError } from '../../protocol/checks.ts';
import { MINUTE_MS, SECOND_MS } from '../../protocol/limits.ts';
import { emptyPageCount } from '../../protocol/pages.ts';
import { PageSurvey } from '../attention/stored-pages.ts';
import { hasKnownInputs } from '../changes/page-inputs.ts';
import { saveUnknown } from '../changes/unknown.ts';
import { normalizeRow } from '../domain/row.ts';
import { answerFor, pageInForce, standingOf } from '../domain/standing.ts';
import { paced, SLOW_REST_MS } from '../ports/clock.ts';
import type { Context } from '../sync/context.ts';
import { UncheckedRequests } from '../checks/unchecked-requests.ts';

/** Reading this many heads takes about one time budget of the pacer. */
const KEYS_PER_READ = 50;
const GAP_PER_PAGE_MS = 5;
const MIN_GAP_MS = 2 * SECOND_MS;
const MAX_GAP_MS = 30 * MINUTE_MS;

/** Counts this node's pages for `status`. Returns how long to rest before the next count. */
export async function countPages(context: Context, signal?: AbortSignal): Promise<number> {
	const { memory, store, clock, invalidations, options } = context;
	const count = emptyPageCount(clock.now());
	const requests = new UncheckedRequests();
	const survey = new PageSurvey(context);
	let unknown = 0;
	for await (const keys of paced(clock, store.pages.scanKeys(KEYS_PER_READ), SLOW_REST_MS, signal)) {
		const owned = memory.cluster.onlyOwned(keys, (key) => key);
		const rows = await store.schedule.read(owned);
		const pages = await Promise.all(owned.map((key) => store.pages.read(key)));
		for (const [index, page] of pages.entries()) {
			if (!page) continue;
			const holdings = { key: owned[index], row: normalizeRow(owned[index], rows[index]), page };
			await survey.add(holdings);
			count.stored++;
			count.bytes += page.byteLength + (page.inputs?.length ?? 0);
			if (rows[index] === undefined) count.orphaned++;
			if (isSuspectError(rows[index]?.lastError)) count.suspect++;
			if (page.inputs !== undefined) count.checkable++;
			if (!hasKnownInputs(page)) unknown++;
			if (pageInForce(holdings)?.partial) count.partial++;
			requests.add(owned[index], page);
			if (page.uncheckable) count.uncheckable[page.uncheckable]++;
			if (answerFor(standingOf(holdings, invalidations.current, options(), clock.now())) === 'stale') count.stale++;
		}
	}
	memory.stats.setPageCount({ ...count, uncheckedBy: requests.most() });
	await survey.save();
	await saveUnknown(context, count.stored, unknown);
	return Math.min(MAX_GAP_MS, Math.max(MIN_GAP_MS, count.stored * GAP_PER_PAGE_MS));
}
