import { api, servingOptions } from '../../plugin/api.ts';
import { SECOND_MS } from '../../protocol/limits.ts';
import { toErrorResponse } from '../errors.ts';
import { forHarper, json, type HarperRequest, type HttpResponse } from '../http.ts';
import { PREFIX as QUEUE_PREFIX } from '../router.ts';
import { answerCrawler } from './page.ts';
import { unavailable } from './protocol.ts';
import { answerRecache } from './recache.ts';

const DEFAULT_PATH = '/prerender';
const URL_AT_ROOT = /^\/+https?(:|%3a)/i;

/** Harper's middleware for everything under `serving.path`. It runs before Harper's authentication: a token is all it asks for. */
export function routeCrawler(request: HarperRequest, next: (request: HarperRequest) => unknown): unknown {
	const serving = servingOptions();
	const hasToken = request.headers.get('x-prerender-token') !== undefined;
	// Prerender's nginx recipes can name another host, but no path on it.
	const path = hasToken && URL_AT_ROOT.test(request.url) ? '/' : (serving?.path ?? DEFAULT_PATH);
	// A crawler would take Harper's 404 at its word, so a token gets a 503 while serving is off or cannot start.
	const tail = serving || hasToken ? tailOf(request.url, path) : undefined;
	if (tail === undefined) return next(request);
	return answer(request, tail).then(forHarper, (error: unknown) => {
		const response = toErrorResponse(error);
		// A middleware passes the body on to whoever asked, so the cause of a 503 is for the log alone.
		return forHarper(response.status === 503 ? unavailable(SECOND_MS) : response);
	});
}

/** What follows the path and its slash. Undefined if the URL is not under it. */
function tailOf(url: string, path: string): string | undefined {
	if (path === '/') return url.startsWith(QUEUE_PREFIX) ? undefined : url.slice(1);
	const isUnder = url.startsWith(path) && (url.length === path.length || url[path.length] === '/');
	return isUnder ? url.slice(path.length + 1) : undefined;
}

async function answer(request: HarperRequest, tail: string): Promise<HttpResponse> {
	const options = api.options();
	if (!options.serving) return unavailable(SECOND_MS);
	const { method } = request;
	if (method === 'GET' || method === 'HEAD') return answerCrawler(request, tail, options);
	const isRecache = /^\/*recache\/?(\?|$)/.test(tail);
	if (isRecache && method === 'POST') return answerRecache(request, options.serving);
	const allow = isRecache ? 'POST' : 'GET, HEAD';
	const refusal = json({ error: `this path takes ${allow}` }, 405);
	return { ...refusal, headers: { ...refusal.headers, allow } };
}
