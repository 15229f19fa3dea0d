import { HttpError, Unavailable } from '../../protocol/errors.ts';
import { MAX_STORED_KEY_BYTES } from '../../protocol/limits.ts';
import { exportQuery, removeRequest, rowSchema, scheduleRequest } from '../../protocol/schedule.ts';
import { api } from '../../plugin/api.ts';
import { jsonRoute, type Route } from '../route.ts';
import { importRoute } from './import.ts';
import { pageSchema, sortRows } from '../../protocol/page-request.ts';

const schedule = jsonRoute({
	method: 'POST',
	access: 'operator',
	summary: 'Add pages to the schedule, or change them',
	input: scheduleRequest,
	async handle({ rows, source: sourceId }) {
		const { pages, indexes, rejected } = sortRows(rows, rowSchema, api.options());
		const { failures, ...counts } = await api.schedule(pages.map((page) => Object.assign(page, { sourceId })));
		const unstored = failures.map(({ index, cause }) => ({
			index: indexes[index],
			reason: `could not be stored: ${cause}`,
		}));
		if (unstored.length > 1 && unstored.length === pages.length) throw new Unavailable(`rows ${unstored[0].reason}`);
		return { ...counts, rejected: [...rejected, ...unstored].toSorted((one, other) => one.index - other.index) };
	},
});

const remove = jsonRoute({
	method: 'POST',
	access: 'operator',
	summary: 'Take pages off the schedule',
	input: removeRequest,
	async handle({ rows, source: sourceId }) {
		const { pages, rejected } = sortRows(rows, pageSchema, api.options());
		const counts = await api.remove(pages, sourceId);
		return rejected.length > 0 ? { ...counts, rejected } : counts;
	},
});

const renderNowRoute = jsonRoute({
	method: 'POST',
	access: 'operator',
	summary: 'Render a page ahead of all others, without moving its slots',
	input: pageSchema,
	handle: (page) => api.renderNow(page),
});

const checkNow = jsonRoute({
	method: 'POST',
	access: 'operator',
	summary: "Check a page's inputs now, and render it only if one has changed",
	input: pageSchema,
	handle: (page) => api.checkNow(page),
});

const exportRoute = jsonRoute({
	method: 'GET',
	access: 'operator',
	summary: 'Read the schedule, a page at a time',
	input: exportQuery,
	handle({ after, source: sourceId, owned }) {
		if (Buffer.byteLength(after) > MAX_STORED_KEY_BYTES) throw new HttpError(400, 'after: longer than any key');
		return api.exportRows({ after, sourceId, owned });
	},
});

export const SCHEDULE_ROUTES: Record<string, Route> = {
	schedule,
	import: importRoute,
	remove,
	render_now: renderNowRoute,
	check_now: checkNow,
	export: exportRoute,
};
