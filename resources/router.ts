import { systemClock } from '../plugin/core/clock.ts';
import { messageOf, quote, Refusal } from '../plugin/core/errors.ts';
import { quietLog } from '../plugin/core/log.ts';
import { harper } from '../plugin/harper-host.ts';
import { currentRuntime } from '../plugin/runtime.ts';
import { authorize, refuseOtherSites } from './access.ts';
import { json, type Answer, type HarperRequest } from './http.ts';
import { ROUTES } from './routes/index.ts';

const PREFIX = '/render_queue/';
const ROUTE_NAMES = [...ROUTES.keys()];
const log = quietLog((line) => harper.logger.error(line), systemClock);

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
	const reply = await route.answer({ request, settings, scheduler, routes: ROUTES, file }).catch(toRefusal);
	scheduler.context.memory.meters.countRequest(ROUTE_NAMES.indexOf(name), reply.status);
	return reply;
}

function parsePath(pathname: string): { name: string; file?: string } {
	const path = pathname.slice(PREFIX.length).replace(/\/$/, '');
	const slash = path.indexOf('/');
	const name = path.slice(0, slash);
	return slash > 0 && ROUTES.get(name)?.hasFiles ? { name, file: path.slice(slash + 1) } : { name: path };
}

/** Anything unforeseen is a failure of the store. A 503 makes renderers send their results again. */
function toRefusal(error: unknown): Answer {
	if (!(error instanceof Refusal))
		log.warn('a request failed', (error as Error | undefined)?.stack ?? messageOf(error));
	const refusal = json({ error: messageOf(error) }, error instanceof Refusal ? error.status : 503);
	if (refusal.status === 429 || refusal.status === 503) refusal.headers['retry-after'] = '1';
	return refusal;
}
