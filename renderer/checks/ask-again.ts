import type { Job } from '../../client/index.ts';
import type { HostHeader } from '../../protocol/host-headers.ts';
import type { Input } from '../../protocol/inputs.ts';
import { deviceOf, userAgentOf } from '../devices.ts';
import type { Answer, Ask, HeaderMap } from '../http.ts';
import { addedHeaders } from '../renderer.ts';
import { withNewCacheBusters } from './cache-busters.ts';

/** What the browser sends unless a page says otherwise. A record leaves these out. */
export const BROWSER_DEFAULTS: HeaderMap = { accept: '*/*', 'accept-language': 'en-US,en;q=0.9' };

/** What a check shares with the browser, so that an origin answers both alike. */
export interface Caller {
	hostHeaders: readonly HostHeader[];
	chromeVersion?: string;
	ask: Ask;
}

export type InputRequest = Pick<Input, 'url' | 'headers' | 'body' | 'method' | 'cacheBusters'>;

/** Asks the origin for an input as the page did, but with no cookie. */
export function askAgain(
	job: Job,
	input: InputRequest,
	{ hostHeaders, chromeVersion, ask }: Caller,
	signal: AbortSignal,
): Promise<Answer> {
	const pageUrl = new URL(job.url);
	const url = input.url === undefined ? pageUrl : new URL(withNewCacheBusters(input.url, input.cacheBusters));
	const headers = {
		'user-agent': userAgentOf(deviceOf(job.deviceType), chromeVersion),
		...BROWSER_DEFAULTS,
		...(input.url !== undefined && { referer: refererOf(pageUrl, url) }),
		...input.headers,
		...addedHeaders(hostHeaders, pageUrl, url),
	};
	return ask({ url, headers, body: input.body, method: input.method }, signal);
}

/** As a browser's default policy has it. */
function refererOf({ origin, pathname, search }: URL, url: URL): string {
	return url.origin === origin ? origin + pathname + search : `${origin}/`;
}
