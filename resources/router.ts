import { quote, Refusal } from '../plugin/core/errors.ts';
import { currentRuntime } from '../plugin/runtime.ts';
import { authorize, refuseOtherSites } from './access.ts';
import { forward, isForwarded } from './cluster/forwarding.ts';
import { json, type Answer, type HarperRequest } from './http.ts';
import { toRefusal } from './refusals.ts';
import { ROUTES } from './routes/index.ts';

const PREFIX = '/render_queue/';
const ROUTE_NAMES = [...ROUTES.keys()];

/** Harper's middleware for everything under /render_queue/. Harper has authenticated the request by now. */
export function routeRequest(request: HarperRequest, next: (request: HarperRequest) => unknown): unknown {
	if (!request.url.startsWith(PREFIX)) return next(request);
	// Harper's authentication calls `set` on the headers of an answer.
	return answer(request)
		.catch(toRefusal)
		.then((reply) => ({ ...reply, headers: new Map(Object.entries(reply.headers)) }));
}

async function answer(request: HarperRequest): Promise<Answer> {
	if (!request.user) throw new Refusal(401, 'give the credentials of a Harper user');
	const { settings, service } = currentRuntime();
	const { name, file } = parsePath(request.pathname);
	const route = ROUTES.get(name);
	if (!route) throw new Refusal(404, `there is no route ${quote(name)}; there are ${ROUTE_NAMES.join(', ')}`);
	authorize(request, route.access, settings.options);
	if (request.method !== route.method) {
		const refusal = json({ error: `${name} takes ${route.method}` }, 405);
		return { ...refusal, headers: { ...refusal.headers, allow: route.method } };
	}
	if (route.method === 'POST') refuseOtherSites(request, settings.options);
	const scheduler = service.scheduler ?? (await service.whenReady());
	const call = { request, settings, scheduler, routes: ROUTES, file };
	const reply = await (isForwarded(name, call) ? forward(name, call) : route.answer(call)).catch(toRefusal);
	scheduler.context.memory.meters.countRequest(ROUTE_NAMES.indexOf(name), reply.status);
	return reply;
}

function parsePath(pathname: string): { name: string; file?: string } {
	const path = pathname.slice(PREFIX.length).replace(/\/$/, '');
	const slash = path.indexOf('/');
	const name = path.slice(0, slash);
	return slash > 0 && ROUTES.get(name)?.hasFiles ? { name, file: path.slice(slash + 1) } : { name: path };
}
