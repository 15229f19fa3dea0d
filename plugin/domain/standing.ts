/** The one judgement of how current a page is. Crawlers, lists, `explain`, counts and checks all go by it. */
import { splitCacheKey } from '../../protocol/cache-key.ts';
import type { Options } from '../../protocol/options.ts';
import type { Standing } from '../../protocol/serving.ts';
import { SECONDS_FROM } from '../../protocol/time.ts';
import type { InvalidationSet } from './invalidation-set.ts';
import { grantTimeOfPage, type PageTimes, type StoredVerdict } from './page.ts';
import { intervalFieldsOf, toInterval, type Row, type StoredRow } from './row.ts';
import { configuredInterval } from './rules.ts';
import { endOfVerdict, isRedirectCode } from './verdict.ts';

/** What a node has stored under one key. */
export interface Holdings<Page extends PageTimes = PageTimes> {
	key: string;
	row: Row | undefined;
	page: Page | undefined;
	verdict?: StoredVerdict;
}

/** The part of a standing that only a write can change, so that it can be cached or sent to a peer. */
export interface Terms {
	url: string;
	/** When it was last rendered, or found unchanged. */
	renderedAt: number;
	grantedAt: number;
	staleAt: number;
	/** From this time on it is a miss. */
	expiresAt: number;
}

/** As `staleAt`, it stands for an invalidation that the row or the page remembers, and as `expiresAt` for a purge. */
const MARKED = 0;

export function standingOf(
	holdings: Holdings,
	invalidations: InvalidationSet,
	options: Options,
	now: number,
): Standing {
	return standingUnder(termsOf(holdings, options), invalidations, now);
}

export function standingUnder(terms: Terms | undefined, invalidations: InvalidationSet, now: number): Standing {
	if (!terms) return 'missing';
	const validity = invalidations.validityOf(terms.url, terms.grantedAt);
	if (validity === 'purged' || terms.expiresAt === MARKED) return 'purged';
	if (now >= terms.expiresAt) return 'expired';
	if (validity === 'invalidated' || terms.staleAt === MARKED) return 'invalidated';
	return now > terms.staleAt ? 'overdue' : 'fresh';
}

/** The terms with what these invalidations say of them, which then holds even once those are retired. */
export function markedBy(invalidations: InvalidationSet, terms: Terms): Terms {
	const validity = invalidations.validityOf(terms.url, terms.grantedAt);
	if (validity === 'current') return terms;
	return validity === 'purged' ? { ...terms, expiresAt: MARKED } : { ...terms, staleAt: MARKED };
}

/** What a crawler is told. Undefined if it has to wait for a render. */
export function answerFor(standing: Standing): 'hit' | 'stale' | undefined {
	if (standing === 'fresh') return 'hit';
	return standing === 'overdue' || standing === 'invalidated' ? 'stale' : undefined;
}

/** Whether the stored page is purged, in force or not. */
export function isPurged({ key, row, page }: Holdings, invalidations: InvalidationSet): boolean {
	const purgedAt = Math.max(row?.purgedAt ?? 0, invalidations.latestPurge(splitCacheKey(key).url)?.at ?? 0);
	return page !== undefined && grantTimeOfPage(page) <= purgedAt;
}

/** The stored page, unless the origin has since given a verdict in its place. */
export function pageInForce<Page extends PageTimes>({ row, page }: Holdings<Page>): Page | undefined {
	if (!page || page.isDisplaced) return undefined;
	// A page that was stored before redirects always marked it has only its row to tell.
	const hasRedirected = row?.failingSince === undefined && isRedirectCode(row?.lastStatusCode);
	return hasRedirected && !isLastRender(row, confirmationOf(page)) ? undefined : page;
}

/** Of the page in force, or else of the verdict. Undefined if there is neither. */
export function termsOf(holdings: Holdings, options: Options): Terms | undefined {
	const { key, row, verdict } = holdings;
	const page = pageInForce(holdings);
	const endsAt = page ? Infinity : verdict?.isConfirmed && endOfVerdict(verdict, row);
	if (!endsAt) return undefined;
	const [renderedAt, grantedAt] = page
		? [confirmationOf(page), grantTimeOfPage(page)]
		: [verdict!.at, verdict!.grantedAt];
	const intervalMs = intervalInForce(options, key, row ?? {});
	const dueAt = dueTimeOf(row, renderedAt, page?.dueAt ?? renderedAt + intervalMs);
	const isInvalidated = (page ?? verdict!).isInvalidated || grantedAt <= (row?.invalidatedAt ?? -Infinity);
	const isPurged = grantedAt <= (row?.purgedAt ?? -Infinity);
	return {
		url: splitCacheKey(key).url,
		renderedAt,
		grantedAt,
		staleAt: isInvalidated ? MARKED : dueAt + intervalMs,
		expiresAt: isPurged ? MARKED : Math.min(endsAt, dueAt + (options.serving?.maxStale ?? Infinity)),
	};
}

/** Whether what was confirmed at this time is no older than the row's last result that was no failure. */
export function isLastRender(row: Row | undefined, confirmedAt: number): boolean {
	return row !== undefined && (row.renderGrantedAt ?? 0) <= confirmedAt;
}

/** The cadence in force, which adaptive cadence may have set. */
export function intervalInForce(options: Options, cacheKey: string, row: StoredRow): number {
	return (
		toInterval(row.adaptedInterval) ?? configuredInterval(options, { cacheKey, ...intervalFieldsOf(row) }).intervalMs
	);
}

function confirmationOf({ confirmedAt, renderedAt }: PageTimes): number {
	return confirmedAt ?? renderedAt;
}

/** A row also moves on without a page: after failures, a hit, a request or a result with no content. That is no render. */
function dueTimeOf(row: Row | undefined, confirmedAt: number, ownDueAt: number): number {
	if (!row || row.nextRenderTime < SECONDS_FROM) return ownDueAt;
	const mayHaveMovedOn =
		(row.failingSince ?? row.crawledAt ?? row.requestedAt) !== undefined ||
		row.lastRenderedAt === undefined ||
		!isLastRender(row, confirmedAt);
	return mayHaveMovedOn ? Math.min(row.nextRenderTime, ownDueAt) : row.nextRenderTime;
}
