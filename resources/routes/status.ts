import { z } from 'zod';
import { readOverview } from '../../plugin/insight/overview.ts';
import { readSitemapOutcomes } from '../../plugin/sitemaps/outcomes.ts';
import { harperSitemaps } from '../../plugin/store/harper-sitemaps.ts';
import { jsonRoute, marksOf, type Route } from '../route.ts';
import { DASHBOARD_ROUTES } from './dashboard.ts';
import { FAILURE_ROUTES } from './failures.ts';
import { INSIGHT_ROUTES } from './insight.ts';

const status = jsonRoute({
	method: 'GET',
	access: 'renderer',
	summary: 'The state of this node',
	input: z.object({}),
	handle: async (_query, call) => ({
		...(await readOverview(call.scheduler.context, marksOf(call))),
		sitemaps: await readSitemapOutcomes(call.settings.options, harperSitemaps),
		optionsProblem: call.settings.problem,
	}),
});

export const STATUS_ROUTES: Record<string, Route> = {
	status,
	...INSIGHT_ROUTES,
	...FAILURE_ROUTES,
	...DASHBOARD_ROUTES,
};
