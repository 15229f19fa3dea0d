import { z } from 'zod';
import { messageOf, Unavailable } from '../../plugin/core/errors.ts';
import { closedObject, duration, interval } from '../../plugin/core/fields.ts';
import { MAX_TIME_MS } from '../../plugin/core/limits.ts';
import { removePages, renderNow, schedulePages } from '../../plugin/queue/schedule.ts';
import { jsonRoute, type Route } from '../route.ts';
import { optional, pageFields, pageSchema, pagesOf, rowsOf, sortRows, time } from '../schemas.ts';

const rowSchema = closedObject({
	...pageFields,
	interval: optional(interval),
	nextRenderTime: optional(time),
	offset: optional(duration(0, MAX_TIME_MS)),
	fromSitemap: optional(z.boolean()),
});

const schedule = jsonRoute({
	method: 'POST',
	access: 'operator',
	summary: 'Add pages to the schedule, or change them',
	input: closedObject({ rows: rowsOf(rowSchema) }),
	async handle({ rows }, { scheduler: { context, writer } }) {
		const { pages, indexes, rejected } = sortRows(rows, rowSchema, context.options());
		const { counts, failures } = await schedulePages(context, writer, pages);
		const unstored = [...failures].map(([page, error]) => ({
			index: indexes[page],
			reason: `could not be stored: ${messageOf(error)}`,
		}));
		if (unstored.length > 1 && unstored.length === pages.length) throw new Unavailable(`rows ${unstored[0].reason}`);
		return { ...counts, rejected: [...rejected, ...unstored].toSorted((one, other) => one.index - other.index) };
	},
});

const remove = jsonRoute({
	method: 'POST',
	access: 'operator',
	summary: 'Take pages off the schedule',
	input: closedObject({ rows: rowsOf(pageSchema) }),
	async handle({ rows }, { scheduler: { context, writer } }) {
		const { pages, rejected } = sortRows(rows, pageSchema, context.options());
		const removed = await removePages(writer, pages);
		return rejected.length > 0 ? { removed, rejected } : { removed };
	},
});

const renderNowRoute = jsonRoute({
	method: 'POST',
	access: 'operator',
	summary: 'Render a page ahead of all others, without moving its slots',
	input: pageSchema,
	async handle(page, { scheduler: { context, writer } }) {
		const pages = pagesOf(page, context.options());
		await renderNow(context, writer, pages);
		return { queued: pages.length };
	},
});

export const SCHEDULE_ROUTES: Record<string, Route> = { schedule, remove, render_now: renderNowRoute };
