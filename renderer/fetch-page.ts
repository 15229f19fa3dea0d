import { isUtf8 } from 'node:buffer';
import type { Job } from '../client/index.ts';
import type { HostHeader } from '../protocol/host-headers.ts';
import { fingerprint, isNotModified } from './checks/fingerprint.ts';
import { deviceOf, userAgentOf } from './devices.ts';
import { request, type HeaderMap } from './http.ts';
import { charsetIn, readMetaTags, type MetaTags } from './meta-tags.ts';
import { addedHeaders, assertAllowedHost, type RecordedRendering } from './renderer.ts';
import {
	isHtml,
	MAX_COOKIE_REDIRECTS,
	needsContent,
	redirectsToItself,
	verdictOfHead,
	verdictOfRefresh,
	verdictOfRobots,
	withVerdict,
} from './verdict.ts';

const ACCEPTED = { accept: 'text/html,*/*;q=0.8', 'accept-language': '*' };

interface FetchOptions {
	hostHeaders?: readonly HostHeader[];
	/** The headers of a conditional request. */
	conditions?: HeaderMap;
}

/** The page as its origin sends it, with no script run. */
export async function fetchPage(
	job: Job,
	signal: AbortSignal,
	{ hostHeaders = [], conditions = {} }: FetchOptions = {},
): Promise<RecordedRendering> {
	assertAllowedHost(job);
	const url = new URL(job.url);
	const asked: HeaderMap = {
		'user-agent': userAgentOf(deviceOf(job.deviceType)),
		...ACCEPTED,
		...addedHeaders(hostHeaders, url, url),
		...conditions,
	};
	let response = await request({ url, headers: asked }, signal);
	for (let redirects = 0; redirects < MAX_COOKIE_REDIRECTS && redirectsToItself(job.url, response); redirects++) {
		response.discard();
		const given = (response.headers['set-cookie'] ?? '').split('\n').map((cookie) => cookie.split(';', 1)[0]);
		asked.cookie = [...given, asked.cookie].filter(Boolean).join('; ');
		response = await request({ url, headers: asked }, signal);
	}
	const { statusCode, headers } = response;
	if (isNotModified(response, conditions)) {
		await response.read();
		// A 304 can still bring a new `noindex`.
		return verdictOfHead(job.url, 200, headers) ? fetchPage(job, signal, { hostHeaders }) : { outcome: 'unchanged' };
	}
	const headVerdict = verdictOfHead(job.url, statusCode, headers);
	if (headVerdict && !needsContent(job, headVerdict)) {
		response.discard();
		return headVerdict;
	}
	const content = await response.read();
	const tags = isHtml(headers) ? readMetaTags(content) : { robots: [] };
	const verdict =
		headVerdict ?? verdictOfRefresh(job.url, statusCode, tags) ?? verdictOfRobots(statusCode, tags.robots);
	const page = { statusCode, headers: withCharset(headers, tags, content), content };
	if (verdict || !job.check) return withVerdict(job, page, verdict);
	return { ...page, inputs: [{ kind: 'document', ...fingerprint(response, content) }] };
}

/** Names the charset in the header too, since a reader of the stored page may take HTML without one for UTF-8. */
function withCharset(headers: HeaderMap, { charset }: MetaTags, content: Buffer): HeaderMap {
	const type = headers['content-type'] ?? 'text/html';
	if (!charset || charsetIn(type) || isUtf8(content)) return headers;
	return { ...headers, 'content-type': `${type}; charset=${charset}` };
}
