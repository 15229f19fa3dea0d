import { z } from 'zod';
import { readStatus } from '../../plugin/fleet/status.ts';
import { jsonRoute, type Route } from '../route.ts';

const status = jsonRoute({
	method: 'GET',
	access: 'renderer',
	summary: 'The state of this node',
	input: z.object({}),
	handle: (_query, { scheduler, settings }) => ({ ...readStatus(scheduler.context), optionsProblem: settings.problem }),
});

export const STATUS_ROUTES: Record<string, Route> = { status };
