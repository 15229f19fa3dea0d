import { Readable } from 'node:stream';
import { changedRequest } from '../../protocol/changed.ts';
import { HttpError } from '../../protocol/errors.ts';
import { invalidateRequest, remainingQuery } from '../../protocol/invalidation.ts';
import { closedObject } from '../../protocol/fields.ts';
import { MAX_LISTED_PAGES } from '../../protocol/limits.ts';
import { listCursor, pageCountQuery, pagesQuery, type PageList } from '../../protocol/page-list.ts';
import { api, PAGE_FORMATS } from '../../plugin/api.ts';
import { json, readQuery } from '../http.ts';
import { CSV_TYPE, jsonRoute, typedResponse, validate, type Route } from '../route.ts';

type ListQuery = Parameters<typeof api.listPages>[0];

const DEFAULT_PAGE_SIZE = 100;

const pages: Route = {
	method: 'GET',
	access: 'operator',
	summary:
		'List the scheduled pages; call again with `after` until `next` is null. CSV without a limit is the whole list.',
	input: pagesQuery,
	answerTypes: ['application/json', CSV_TYPE],
	async answer({ request }) {
		const { format = 'json', limit, sort = 'url', order = 'asc', ...filter } = validate(pagesQuery, readQuery(request));
		const isWhole = format !== 'json' && limit === undefined;
		if (isWhole && (sort !== 'url' || order !== 'asc')) {
			throw new HttpError(400, 'sort: the whole list comes in order of url; give a limit to sort a part of it');
		}
		const query = { ...filter, sort, order, limit: limit ?? (isWhole ? MAX_LISTED_PAGES : DEFAULT_PAGE_SIZE) };
		const list = await api.listPages(query);
		if (format === 'json') return json(list);
		const { header, linesOf } = PAGE_FORMATS[format];
		if (isWhole) return typedResponse(CSV_TYPE, Readable.from(wholeCsv(query, list, format), { objectMode: false }));
		return typedResponse(CSV_TYPE, header + linesOf(list.pages), list.next ? { 'x-next': list.next } : {});
	},
};

async function* wholeCsv(query: ListQuery, first: PageList, format: keyof typeof PAGE_FORMATS): AsyncIterable<string> {
	const { header, linesOf } = PAGE_FORMATS[format];
	yield header + linesOf(first.pages);
	for (let list = first; list.next !== null;) {
		list = await api.listPages({ ...query, after: listCursor.parse(list.next) });
		if (list.pages.length > 0) yield linesOf(list.pages);
	}
}

const pageCount = jsonRoute({
	method: 'GET',
	access: 'operator',
	summary: 'Count the scheduled pages; call again with `after` until `next` is null, and add up the counts',
	input: pageCountQuery,
	handle: (query) => api.countPages(query),
});

const invalidate = jsonRoute({
	method: 'POST',
	access: 'operator',
	summary: 'Make every page that matches stale and due; with purge, its old render is never served again',
	input: invalidateRequest,
	handle: ({ match, purge = false }) => api.invalidate(match, purge),
});

const invalidations = jsonRoute({
	method: 'GET',
	access: 'operator',
	summary: 'The recent invalidations, and how far each has come',
	input: closedObject({}),
	handle: () => api.invalidations(),
});

const remaining = jsonRoute({
	method: 'GET',
	access: 'operator',
	summary: 'Count the pages that an invalidation has had rendered again, and those that are left',
	input: remainingQuery,
	handle: ({ id }) => api.countRemaining(id),
});

const changed = jsonRoute({
	method: 'POST',
	access: 'operator',
	summary: 'Have every page that was made from these URLs checked now',
	input: changedRequest,
	handle: ({ inputs }) => api.changed(inputs),
});

export const PATTERN_ROUTES: Record<string, Route> = {
	pages,
	page_count: pageCount,
	invalidate,
	invalidations,
	changed,
	remaining,
};
