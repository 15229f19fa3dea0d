/** The routes that list and count the scheduled pages: pages and page_count. */
import { z } from 'zod';
import type { Explanation } from './explain.ts';
import { closedObject, optional, wholeNumber } from './fields.ts';
import { MAX_LISTED_PAGES, MAX_STORED_KEY_BYTES } from './limits.ts';
import { pattern } from './patterns.ts';

/** A page is in exactly one of these, as in `explain`. */
export const PAGE_STATES = [
	'waiting',
	'ready',
	'leased',
	'retrying',
	'blocked',
	'parked',
	'excluded',
	'invalid',
] as const;

/** A page may have any number of these. */
export const PAGE_FLAGS = [
	'failing',
	'stale',
	'invalidated',
	'never-rendered',
	'discovered',
	'suspect',
	'diminished',
	'partial',
] as const;

export const SORT_FIELDS = ['url', 'nextRenderTime', 'interval', 'renderedAt', 'hits'] as const;

export type PageState = (typeof PAGE_STATES)[number];
export type PageFlag = (typeof PAGE_FLAGS)[number];
export type SortField = (typeof SORT_FIELDS)[number];

export interface PageFilter {
	match?: string;
	state?: PageState | PageFlag;
}

/** Where a list goes on: after this key and, in a sorted list, this value. */
export interface ListPosition {
	key: string;
	value: number;
}

export function toListCursor({ value, key }: ListPosition): string {
	return Buffer.from(`${value} ${key}`).toString('base64url');
}

export const listCursor = z.string().transform((text, context): ListPosition => {
	const [, value, key] = /^(-?\d{1,16}) (.+)$/s.exec(Buffer.from(text, 'base64url').toString()) ?? [];
	if (key !== undefined && Buffer.byteLength(key) <= MAX_STORED_KEY_BYTES) return { value: Number(value), key };
	context.addIssue({ code: 'custom', message: 'must be the `next` of an earlier answer' });
	return z.NEVER;
});

const filter = {
	match: optional(pattern),
	state: optional(z.enum([...PAGE_STATES, ...PAGE_FLAGS])),
	after: optional(listCursor),
};

export const pageCountQuery = closedObject(filter);

export const pagesQuery = closedObject({
	...filter,
	limit: optional(z.string().transform(Number).pipe(wholeNumber(1, MAX_LISTED_PAGES))),
	sort: optional(z.enum(SORT_FIELDS)),
	order: optional(z.enum(['asc', 'desc'])),
	format: optional(z.enum(['json', 'csv', 'spreadsheet'])),
});

/** What a caller may ask of `pages`. */
export type PagesInput = Omit<z.input<typeof pagesQuery>, 'limit' | 'format' | 'after'> & {
	limit?: number;
	after?: string | null;
};

export interface ListedPage extends Pick<
	Explanation,
	| 'cacheKey'
	| 'url'
	| 'deviceType'
	| 'state'
	| 'nextRenderTime'
	| 'interval'
	| 'intervalSource'
	| 'lastOutcome'
	| 'lastError'
> {
	/** The URL with its password masked. */
	displayUrl: string;
	flags: PageFlag[];
	renderedAt: number | null;
	hits: number;
}

export interface PageList {
	/** One request reads a bounded part of the table, so this may be short, or empty, while `next` is set. */
	pages: ListedPage[];
	next: string | null;
}

export interface PageTally {
	/** In the part of the table that this request read. The total is the sum until `next` is null. */
	count: number;
	next: string | null;
}
