import type { Job } from '../../client/index.ts';
import type { HostHeader } from '../../protocol/host-headers.ts';
import type { Input } from '../../protocol/inputs.ts';
import { deviceOf, userAgentOf } from '../devices.ts';
import { request, type HeaderMap } from '../http.ts';
import { addedHeaders } from '../renderer.ts';
import { verdictOfHead } from '../verdict.ts';
import { withNewCacheBusters } from './cache-busters.ts';
import { conditionalHeaders, fingerprint, isNotModified } from './fingerprint.ts';

/** What the browser sends unless a page says otherwise. A record leaves these out. */
export const BROWSER_DEFAULTS: HeaderMap = { accept: '*/*', 'accept-language': 'en-US,en;q=0.9' };

/** What a check shares with the browser, so that an origin answers both alike. */
export interface Caller {
	hostHeaders: readonly HostHeader[];
	chromeVersion: string;
}

/** Asks the origin for an input again, with no cookie, and says whether it is as recorded. */
export async function isUnchanged(
	job: Job,
	input: Input,
	{ hostHeaders, chromeVersion }: Caller,
	signal: AbortSignal,
): Promise<boolean> {
	const pageUrl = new URL(job.url);
	const url = input.url === undefined ? pageUrl : new URL(withNewCacheBusters(input.url, input.cacheBusters));
	const conditions = conditionalHeaders(input);
	const headers = {
		'user-agent': userAgentOf(deviceOf(job.deviceType), chromeVersion),
		...BROWSER_DEFAULTS,
		...(input.url !== undefined && { referer: refererOf(pageUrl, url) }),
		...input.headers,
		...addedHeaders(hostHeaders, pageUrl, url),
		...conditions,
	};
	const response = await request({ url, headers, body: input.body }, signal);
	const body = await response.read();
	// A 304 can still bring a new `noindex`.
	if (isNotModified(response, conditions))
		return input.kind !== 'document' || !verdictOfHead(job.url, 200, response.headers);
	return fingerprint(response, body).digest === input.digest;
}

/** As a browser's default policy has it. */
function refererOf({ origin, pathname, search }: URL, url: URL): string {
	return url.origin === origin ? origin + pathname + search : `${origin}/`;
}
