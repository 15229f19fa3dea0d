import { z } from 'zod';
import { acceptRequest } from '../../protocol/accidents.ts';
import { pauseRequest } from '../../protocol/pauses.ts';
import { sweepRequest } from '../../protocol/sweep.ts';
import { drainRequest } from '../../protocol/cluster.ts';
import { api } from '../../plugin/api.ts';
import { jsonRoute, type Route } from '../route.ts';

function pauseRoute(isPaused: boolean, summary: string): Route {
	return jsonRoute({
		method: 'POST',
		access: 'operator',
		summary,
		input: pauseRequest,
		handle: (scope) => api.setPaused(scope, isPaused),
	});
}

const pause = pauseRoute(true, 'Stop granting: everything, a node or a host');
const resume = pauseRoute(false, 'Lift the pause that has the same host and node');

const pauses = jsonRoute({
	method: 'GET',
	access: 'operator',
	summary: 'Every pause in force, on any node',
	input: z.object({}),
	handle: async () => ({ pauses: await api.pauses() }),
});

const drain = jsonRoute({
	method: 'POST',
	access: 'operator',
	summary: "Move a node's rows and leases to its peers before it is stopped",
	input: drainRequest,
	handle: (asked) => api.drain(asked),
});

const accept = jsonRoute({
	method: 'POST',
	access: 'operator',
	summary: "End a host's accident, and let what its pages give take effect",
	input: acceptRequest,
	handle: ({ host }) => api.accept(host),
});

const sweep = jsonRoute({
	method: 'POST',
	access: 'operator',
	summary: 'Sweep now, and report on it',
	input: sweepRequest,
	handle: ({ full = false }) => api.sweep(full),
});

export const CONTROL_ROUTES: Record<string, Route> = { pause, resume, pauses, drain, accept, sweep };
