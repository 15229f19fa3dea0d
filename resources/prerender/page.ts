/** `GET /prerender/<url>`. */
import { LRUCache } from 'lru-cache';
import { api, isUnmodified, type Servable } from '../../plugin/api.ts';
import { crawlerOf, isPhone, type Crawler } from '../../protocol/crawlers.ts';
import { SECOND_MS } from '../../protocol/limits.ts';
import type { Options } from '../../protocol/options.ts';
import type { ServingResult } from '../../protocol/serving.ts';
import type { HarperRequest, HttpResponse } from '../http.ts';
import { bodyFor } from '../page-content.ts';
import { embeddedUrl, passableHeaders } from './integrations.ts';
import { identify, rejection, requestIdOf, unavailable, withRetryAfter } from './protocol.ts';

interface Answer {
	response: HttpResponse;
	result: ServingResult;
	/** Null if no page was sent. */
	ageMs: number | null;
}

/** Few user agents make most requests, so each is matched once. */
const agents = new LRUCache<string, { crawler: Crawler; isMobile: boolean }>({
	max: 256,
	memoMethod: (userAgent) => ({ crawler: crawlerOf(userAgent), isMobile: isPhone(userAgent) }),
});

export async function answerCrawler(request: HarperRequest, tail: string, options: Options): Promise<HttpResponse> {
	const startedAt = Date.now();
	const url = embeddedUrl(tail, request.headers);
	const userAgent = request.headers.get('user-agent') ?? '';
	const { crawler, isMobile } = agents.get(userAgent) ?? agents.memo(userAgent);
	const deviceType = isMobile && options.deviceTypes.includes('mobile') ? 'mobile' : options.deviceTypes[0];
	const caller = identify(request.headers.get('x-prerender-token'), options.serving!);
	const isKnown = typeof caller !== 'string';
	const { response, result, ageMs } = isKnown
		? await answerFor(request, url, deviceType)
		: withoutPage('refused', rejection(caller));
	response.headers['x-prerender-requestid'] = requestIdOf(request);
	if (isKnown) response.headers['x-prerender-user-id'] = caller.userId;

	const at = Date.now();
	const waitMs = Math.max(0, at - startedAt);
	api.recordCrawlerRequest({ at, crawler, userAgent, url, deviceType, result, status: response.status, ageMs, waitMs });
	return response;
}

async function answerFor(request: HarperRequest, url: string, deviceType: string): Promise<Answer> {
	const served = await api.serve(url, deviceType);
	switch (served.result) {
		case 'rejected':
			return withoutPage(served.rejection === 'ignored-domain' ? 'ignored' : 'refused', rejection(served.rejection));
		case 'overloaded':
			return withoutPage(served.result, unavailable(served.retryAfterMs));
		case 'timeout':
		case 'failed':
			return withoutPage(served.result, withRetryAfter(rejection('rendering-error'), served.retryAfterMs));
		default:
			return withPage(request, served.result, served.servable);
	}
}

function withoutPage(result: ServingResult, response: HttpResponse): Answer {
	return { response, result, ageMs: null };
}

function withPage(request: HarperRequest, result: ServingResult, page: Servable): Answer {
	const asked = request.headers;
	const passable = passableHeaders(page.headers, asked);
	if (!passable) return withoutPage('ignored', rejection('ignored-domain'));
	const ageMs = Math.max(0, Date.now() - page.renderedAt);
	const headers: HttpResponse['headers'] = {
		...passable,
		'x-render-sweep': result,
		age: String(Math.floor(ageMs / SECOND_MS)),
		// A CDN in front of the site must not give a crawler's page to a visitor.
		vary: 'User-Agent, Accept-Encoding',
		'cache-control': 'private',
	};
	if (page.statusCode < 300 && isUnmodified(page, asked.get('if-none-match'), asked.get('if-modified-since'))) {
		return { response: { status: 304, headers }, result, ageMs };
	}
	const body = bodyFor(request, headers, page.content, page.encoding);
	return { response: { status: page.statusCode, headers, body }, result, ageMs };
}
