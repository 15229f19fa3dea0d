/** What crawlers were served: the counts in `status`, the crawler log, and the hits and verdict of a page. */
import { z } from 'zod';
import { changedInputs, type Changed } from './changed.ts';
import { CRAWLERS, type Crawler } from './crawlers.ts';
import { closedObject, duration, wholeNumber } from './fields.ts';
import { DAY_MS } from './limits.ts';
import { listCursor } from './page-list.ts';
import { pattern } from './patterns.ts';
import { time } from './time.ts';

/**
 * `hit` and `stale` were answered from the store, and `miss` by a render that the request waited for. `timeout`, `failed`
 * and `overloaded` are misses that got no page. `ignored` is a host that is not listed, or an excluded page. `refused` is a
 * bad token or URL.
 */
export const SERVING_RESULTS = [
	'hit',
	'stale',
	'miss',
	'timeout',
	'failed',
	'overloaded',
	'ignored',
	'refused',
] as const;

export type ServingResult = (typeof SERVING_RESULTS)[number];
export type ServingCounts = Record<ServingResult, number>;

export const RESULT_GROUP_NAMES = ['any-hit', 'any-miss', 'turned-away'] as const;
export type ResultGroup = (typeof RESULT_GROUP_NAMES)[number];

export const RESULT_GROUPS: Record<ResultGroup, readonly ServingResult[]> = {
	'any-hit': ['hit', 'stale'],
	'any-miss': ['miss', 'timeout', 'failed', 'overloaded'],
	'turned-away': ['ignored', 'refused'],
};

export function resultsMeantBy(name: ServingResult | ResultGroup | undefined): readonly ServingResult[] {
	return name === undefined ? SERVING_RESULTS : (RESULT_GROUPS[name as ResultGroup] ?? [name]);
}

/** The quantiles are estimated from a histogram. */
export interface Distribution {
	meanMs: number;
	p50Ms: number;
	p95Ms: number;
}

export interface CrawlerStatus extends ServingCounts {
	crawler: Crawler;
	lastSeenAt: number;
	/** How long its misses waited. Null before the first. */
	missWait: Distribution | null;
	/** How long ago the pages that it got from the store were last rendered or checked. Null before the first. */
	age: Distribution | null;
}

export interface ServingTotals {
	/** When the counts began. */
	since: number;
	requests: ServingCounts;
	missWait: Distribution | null;
	age: Distribution | null;
	/** Those that have been seen, the busiest first. */
	crawlers: CrawlerStatus[];
}

/** Of this node, since it started. */
export interface ServingStatus extends ServingTotals {
	/** The pages that wait for a render because a crawler asked for them. */
	waitingMisses: number;
	/** The pages that only crawlers asked for. Null before the first count. */
	discovered: number | null;
}

export const MAX_CRAWLER_HISTORY_MS = 30 * DAY_MS;

export const crawlerHistoryQuery = closedObject({
	last: duration(0, MAX_CRAWLER_HISTORY_MS).prefault('24h'),
	crawler: z.enum(CRAWLERS).optional(),
});

export type CrawlerHistoryFilter = z.output<typeof crawlerHistoryQuery>;

/** Of all nodes, in whole hours. */
export interface CrawlerHistory extends ServingTotals {
	/** Those that had a request, the earliest first. `at` is when the hour began. */
	hours: (ServingCounts & { at: number })[];
}

/** A node's memory holds this many requests of each crawler, on their way to the table. */
export const LOGGED_PER_CRAWLER = 512;
/** The table holds this many for each node, crawler and group of results. */
export const KEPT_PER_CRAWLER = 10_000;
export const MAX_LISTED_REQUESTS = 5000;

const timeInQuery = z.preprocess((text) => (/^\d+$/.test(String(text)) ? Number(text) : text), time);

export const crawlerLogQuery = closedObject({
	crawler: z.enum(CRAWLERS).optional(),
	result: z.enum([...SERVING_RESULTS, ...RESULT_GROUP_NAMES]).optional(),
	match: pattern.optional(),
	status: z.coerce.number().pipe(wholeNumber(100, 999)).optional(),
	since: timeInQuery.optional(),
	until: timeInQuery.optional(),
	after: listCursor.optional(),
	limit: z.coerce.number().pipe(wholeNumber(1, MAX_LISTED_REQUESTS)).default(100),
});

export type CrawlerLogFilter = z.output<typeof crawlerLogQuery>;
export type CrawlerLogQuery = Partial<Omit<CrawlerLogFilter, 'after'>> & { after?: string | null };

export interface CrawlerRequest {
	/** When it was answered. */
	at: number;
	node: string;
	crawler: Crawler;
	userAgent: string;
	/** As it was asked for. A long one is cut. */
	url: string;
	deviceType: string;
	result: ServingResult;
	status: number;
	/** How long ago the page was last rendered or checked. Null if none was sent. */
	ageMs: number | null;
	waitMs: number;
}

export interface CrawlerLog {
	/** The latest first. */
	requests: CrawlerRequest[];
	/** The `after` of the next part, or null at the end. */
	next: string | null;
	/** The nodes of a cluster that did not answer, so the last seconds of their requests may be missing. */
	unreachable: string[];
}

/** How often crawlers were answered from the store with one page, on all nodes. */
export interface PageHits {
	hits: number;
	firstHitAt: number;
	lastHitAt: number;
}

/** How current a stored page or verdict is. A crawler gets the first as a hit, the next two as stale, and else a miss. */
export type Standing = 'fresh' | 'overdue' | 'invalidated' | 'expired' | 'purged' | 'missing';

/** What the origin said of a page that redirects, is gone or may not be indexed. */
/** Why a verdict has a status that the origin did not give. */
export type VerdictReason = 'soft-404' | 'client-redirect';

export interface PageVerdict {
	statusCode: number;
	reason?: VerdictReason;
	location: string | null;
	at: number;
	/** False while crawlers still get the stored page, because no retry has given the same verdict yet. */
	isConfirmed: boolean;
}

export const MAX_RECACHE_URLS = 1000;

export const recacheRequest = z
	.object({
		prerenderToken: z.string().optional(),
		url: z.string().optional(),
		urls: z
			.array(z.string())
			.max(MAX_RECACHE_URLS, { error: `holds more than the limit of ${MAX_RECACHE_URLS} URLs` })
			.optional(),
		inputs: changedInputs.optional(),
		/** As the hosted service has it. Unset, every device is rendered. */
		adaptiveType: z.enum(['desktop', 'mobile']).optional(),
	})
	.refine(({ url, urls, inputs }) => (url ?? urls ?? inputs) !== undefined, { error: 'give url or urls, or inputs' });

export type RecacheRequest = z.output<typeof recacheRequest>;

/** With `inputs`, it also has the answer of `changed`. */
export interface Recached extends Partial<Changed> {
	/** Rows, one for each device of a URL. */
	queued: number;
	skipped: { url: string; reason: 'url-invalid' | 'ignored-domain' | 'too-many-misses' }[];
}
