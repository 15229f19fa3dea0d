import { isUtf8 } from 'node:buffer';
import type { Job, Rendering } from '../client/index.ts';
import type { HostHeader } from '../protocol/host-headers.ts';
import type { Input } from '../protocol/inputs.ts';
import { conditionalHeaders, confirms } from './checks/fingerprint.ts';
import { deviceOf, userAgentOf } from './devices.ts';
import { request, type Answer, type HeaderMap } from './http.ts';
import { charsetIn, readMetaTags, type MetaTags } from './meta-tags.ts';
import { addedHeaders, assertAllowedHost } from './renderer.ts';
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

export const FETCH_HEADERS = { accept: 'text/html,*/*;q=0.8', 'accept-language': '*' };

interface FetchOptions {
	hostHeaders?: readonly HostHeader[];
	/** With this, the request is conditional. */
	known?: Input;
}

/** The page as its origin sends it, with no script run. `answer` is set if that is a page to store. */
export async function fetchPage(
	job: Job,
	signal: AbortSignal,
	{ hostHeaders = [], known }: FetchOptions = {},
): Promise<Rendering & { answer?: Answer }> {
	assertAllowedHost(job);
	const url = new URL(job.url);
	const asked: HeaderMap = {
		'user-agent': userAgentOf(deviceOf(job.deviceType)),
		...FETCH_HEADERS,
		...addedHeaders(hostHeaders, url, url),
		...conditionalHeaders(known ?? {}),
	};
	let response = await request({ url, headers: asked }, signal);
	for (let redirects = 0; redirects < MAX_COOKIE_REDIRECTS && redirectsToItself(job.url, response); redirects++) {
		response.discard();
		const given = (response.headers['set-cookie'] ?? '').split('\n').map((cookie) => cookie.split(';', 1)[0]);
		asked.cookie = [...given, asked.cookie].filter(Boolean).join('; ');
		response = await request({ url, headers: asked }, signal);
	}
	const { statusCode, headers } = response;
	if (statusCode === 304 && known) {
		await response.read();
		return confirms(response, known) ? { outcome: 'unchanged' } : fetchPage(job, signal, { hostHeaders });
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
	return verdict ? withVerdict(job, page, verdict) : { ...page, answer: { statusCode, headers, body: content } };
}

/** Names the charset in the header too, since a reader of the stored page may take HTML without one for UTF-8. */
function withCharset(headers: HeaderMap, { charset }: MetaTags, content: Buffer): HeaderMap {
	const type = headers['content-type'] ?? 'text/html';
	if (!charset || charsetIn(type) || isUtf8(content)) return headers;
	return { ...headers, 'content-type': `${type}; charset=${charset}` };
}
