import { MAX_INTERVAL_MS, MIN_INTERVAL_MS } from '../../protocol/limits.ts';
import { SECONDS_FROM, toDueTime, toNumber } from '../../protocol/time.ts';
import { spreadAnchor } from './slots.ts';

/** How a grant ended. `moved` is a permanent redirect. */
export type Outcome =
	| 'rendered'
	| 'unchanged'
	| 'redirected'
	| 'moved'
	| 'non-indexable'
	| 'failed'
	| 'expired'
	| 'released';

/** Who gave a row its `effectiveInterval`. The row's own comes before its sitemap's. */
export type IntervalSource = 'row' | 'sitemap';

/**
 * Every field of a row but its key and due time, with the function that reads a stored value. A new field goes here and
 * into schema/schema.graphql. Stored records keep this order.
 */
export const ROW_FIELDS = {
	fromSitemap: (stored: unknown): boolean => stored === true,
	effectiveInterval: toInterval,
	/** Any one of the row's slots. */
	slotAnchor: toWhole,
	/** Made by render-now, and deleted when that is done. */
	oneOff: toFlag,
	/** The `nextRenderTime` that the `PROGRESS_FIELDS` speak of. */
	occurrence: toWhole,
	attempts: toWhole,
	/** Set once a grant has ended without closing the occurrence. */
	retryAt: toWhole,
	/** When render-now was asked for. */
	requestedAt: toWhole,
	/** The due time that render-now displaced. */
	resumeAt: toWhole,
	/** The grant that was out when render-now was asked for, and so cannot satisfy it. */
	followUpOf: toWhole,
	lastGrant: toWhole,
	lastOutcome: toText<Outcome>,
	lastEndedAt: toWhole,
	lastRenderedAt: toWhole,
	lastError: toText<string>,
	/** What the origin said, if the last result was a redirect or a page that may not be indexed. */
	lastStatusCode: toWhole,
	redirectedTo: toText<string>,
	/** The sources that list it, for pruning. */
	listedBy: toText<string>,
	/** Stored only where `fromSitemap` would suggest the other. Read it with `intervalSourceOf`. */
	intervalSource: toIntervalSource,
	/** Its sitemap's cadence, while it has one of its own. */
	sitemapInterval: toInterval,
	/** The URL whose permanent redirect added the row. */
	redirectedFrom: toText<string>,
	/** How many permanent redirects led to this row. It is unset once the page has rendered. */
	redirectHops: toWhole,
	/** When the job of `lastRenderedAt` was granted. The render may have missed any change after that. */
	renderGrantedAt: toWhole,
	/** When `lastGrant` was granted, if it ended without a render. */
	attemptGrantedAt: toWhole,
	/** The cadence in force, if adaptive cadence has replaced the configured one. */
	adaptedInterval: toInterval,
	/** The page's hits and changes so far. Read it with `decodeLearned`. */
	learned: toText<string>,
	parkedUntil: toWhole,
	failingSince: toWhole,
	/** Finds the row by the normal form of its URL, if that is spelled otherwise. */
	normalHash: toWhole,
	/** The time of the last invalidation. It is unset by a render that was granted later. */
	invalidatedAt: toWhole,
	/** The same, for invalidations with `purge`. */
	purgedAt: toWhole,
	/** When an input was last said to have changed. It stays, so that one change is applied once. */
	changedAt: toWhole,
	/** Set until a good result has gone by no answer from before `changedAt`. */
	owesCheck: toFlag,
	/** The render was asked for by a crawler that found no page. */
	isMiss: toFlag,
	/** Set only while the page is a discovered one: when a crawler asked for it. Later hits may not show here yet. */
	crawledAt: toWhole,
	/** A discovered page has had no hit since its last render, so it is not granted. */
	awaitsHit: toFlag,
	/** When a verdict took the place of its good page. It is unset once the page has rendered again. */
	displacedAt: toWhole,
	/** What is added to the row's score, in hundredths, because crawlers want a page that is out of date. */
	headStart: toWhole,
};

type Fields = typeof ROW_FIELDS;

/** A row of RenderSchedule. Anything may write that table, so `normalizeRow` comes before trusting a field. */
export type Row = { cacheKey: string; nextRenderTime: number } & { [Name in keyof Fields]?: ReturnType<Fields[Name]> };
export type StoredRow = Readonly<{ [Field in keyof Row]?: unknown }>;
export type SlottedRow = Row & { slotAnchor: number };
export type IntervalFields = Pick<Row, 'effectiveInterval' | 'intervalSource' | 'fromSitemap'>;

/** What we know about a row's present occurrence. They are void unless `occurrence` equals `nextRenderTime`. */
const PROGRESS_FIELDS = [
	'occurrence',
	'attempts',
	'retryAt',
	'requestedAt',
	'resumeAt',
	'followUpOf',
	'parkedUntil',
	'isMiss',
	'awaitsHit',
	'headStart',
] as const;

const FIELD_READERS = Object.entries(ROW_FIELDS) as [keyof Fields, (stored: unknown) => unknown][];
/** An object that gains this many fields one by one becomes a dictionary, which is slow to read and to copy. */
const BLANK_ROW = Object.fromEntries([
	...FIELD_READERS.map(([name, read]) => [name, read(undefined)] as const),
	['cacheKey', undefined],
	['nextRenderTime', undefined],
]);
const OWN_FIELDS = new Set(Object.keys(BLANK_ROW));

export function toWhole(value: unknown): number | undefined {
	const number = toNumber(value);
	return Number.isSafeInteger(number) ? number : undefined;
}

function toFlag(value: unknown): true | undefined {
	return value === true || undefined;
}

function toText<Text extends string>(value: unknown): Text | undefined {
	return typeof value === 'string' ? (value as Text) : undefined;
}

/** A stored cadence within bounds, or undefined if the row carries none. */
export function toInterval(stored: unknown): number | undefined {
	const interval = toNumber(stored);
	if (interval === undefined || interval <= 0) return undefined;
	return Math.min(MAX_INTERVAL_MS, Math.max(MIN_INTERVAL_MS, Math.round(interval)));
}

function toIntervalSource(stored: unknown): IntervalSource | undefined {
	return stored === 'row' || stored === 'sitemap' ? stored : undefined;
}

/** For a caller that needs only the cadence, and so not all of `normalizeRow`. */
export function intervalFieldsOf(stored: StoredRow): IntervalFields {
	return {
		effectiveInterval: toInterval(stored.effectiveInterval),
		intervalSource: toIntervalSource(stored.intervalSource),
		fromSitemap: stored.fromSitemap === true,
	};
}

/** Undefined if the row carries no cadence. */
export function intervalSourceOf(row: Partial<Row>): IntervalSource | undefined {
	if (row.effectiveInterval === undefined) return undefined;
	return row.intervalSource ?? impliedIntervalSource(row.fromSitemap);
}

export function impliedIntervalSource(fromSitemap: boolean | undefined): IntervalSource {
	return fromSitemap ? 'sitemap' : 'row';
}

export function anchorFor(cacheKey: string, dueAt: number | undefined): number {
	return dueAt === undefined || dueAt < SECONDS_FROM ? spreadAnchor(cacheKey) : dueAt;
}

/**
 * A copy that is safe to reason about and to write back: our fields are well typed, the slots are pinned, void progress
 * is gone, and other people's fields are kept. Undefined if there is no row, or it has no usable time.
 */
export function normalizeRow(cacheKey: string, stored: StoredRow | undefined): SlottedRow | undefined {
	const nextRenderTime = toDueTime(stored?.nextRenderTime);
	if (stored === undefined || nextRenderTime === undefined) return undefined;
	// V8 clones one object quickly, but would spread a second over it field by field.
	const fields: Record<string, unknown> = { ...BLANK_ROW };
	for (const [name, read] of FIELD_READERS) {
		const value = stored[name];
		if (value !== undefined && value !== null) fields[name] = read(value);
	}
	for (const name of Object.keys(stored)) if (!OWN_FIELDS.has(name)) fields[name] = stored[name as keyof Row];
	const row = fields as SlottedRow;
	row.cacheKey = cacheKey;
	row.nextRenderTime = nextRenderTime;
	row.slotAnchor ??= anchorFor(cacheKey, nextRenderTime);
	if (row.occurrence !== nextRenderTime) clearProgress(row);
	return row;
}

/** It changes the row that it is given. */
export function clearProgress<Kind extends Row>(row: Kind): Kind {
	for (const field of PROGRESS_FIELDS) if (row[field] !== undefined) row[field] = undefined;
	return row;
}

/** Whether the row's last grant ended with no result. */
export function hasLapsed(row: Row): boolean {
	return row.lastOutcome === 'expired' || row.lastOutcome === 'released';
}
