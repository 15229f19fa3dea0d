import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { MAX_HISTORY_MS } from '../../protocol/limits.ts';
import { historyQuery } from '../../protocol/history.ts';
import { crawlerHistoryQuery, crawlerLogQuery } from '../../protocol/serving.ts';
import { api, METRICS_TYPE, PACKAGE_DIRECTORY } from '../../plugin/api.ts';
import { describeRoutes } from '../openapi.ts';
import { jsonRoute, typedResponse, type Route } from '../route.ts';
import { pageSchema } from '../../protocol/page-request.ts';

const explain = jsonRoute({
	method: 'GET',
	access: 'operator',
	summary: 'Why a page is, or is not, being rendered',
	input: pageSchema,
	handle: (page) => api.explain(page),
});

const crawlerLog = jsonRoute({
	method: 'GET',
	access: 'operator',
	summary: 'What crawlers asked for lately, and what they got; call again with `after` until `next` is null',
	input: crawlerLogQuery,
	handle: (filter) => api.crawlerLog(filter),
});

const crawlerHistory = jsonRoute({
	method: 'GET',
	access: 'operator',
	summary: 'What crawlers got on all nodes, counted by hour and by crawler',
	input: crawlerHistoryQuery,
	handle: (filter) => api.crawlerHistory(filter),
});

const risks = jsonRoute({
	method: 'GET',
	access: 'operator',
	summary: 'What puts crawlers at risk on any node, and what to do about it',
	input: z.object({}),
	handle: () => api.risks(),
});

const attention = jsonRoute({
	method: 'GET',
	access: 'operator',
	summary: "What is wrong with the site's pages, by cause and in order of hits",
	input: z.object({}),
	handle: () => api.attention(),
});

const accidents = jsonRoute({
	method: 'GET',
	access: 'operator',
	summary: 'The accidents of the last month, and how each ended',
	input: z.object({}),
	handle: () => api.accidents(),
});

const history = jsonRoute({
	method: 'GET',
	access: 'operator',
	summary: 'Backlog, throughput and lateness, second by second',
	input: historyQuery,
	handle: ({ last = MAX_HISTORY_MS }) => api.history(last),
});

const metrics: Route = {
	method: 'GET',
	access: 'metrics',
	summary: 'Prometheus metrics, summed over all threads',
	answerTypes: [METRICS_TYPE],
	answer: async ({ routes }) => typedResponse(METRICS_TYPE, await api.metrics([...routes.keys()])),
};

const openapi = jsonRoute({
	method: 'GET',
	access: 'renderer',
	summary: 'This description',
	input: z.object({}),
	handle(_query, { routes }) {
		const { version } = JSON.parse(readFileSync(join(PACKAGE_DIRECTORY, 'package.json'), 'utf8')) as {
			version: string;
		};
		return describeRoutes(routes, version);
	},
});

export const INSIGHT_ROUTES: Record<string, Route> = {
	explain,
	crawler_log: crawlerLog,
	crawler_history: crawlerHistory,
	risks,
	attention,
	accidents,
	history,
	metrics,
	openapi,
};
