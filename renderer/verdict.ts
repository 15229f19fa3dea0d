/** What an origin's answer says about a page, however it was fetched. */
import type { Job, Rendering } from '../client/index.ts';
import { resolveLocation } from '../protocol/location.ts';
import type { HeaderMap, ResponseHead } from './http.ts';
import type { MetaTags } from './meta-tags.ts';

const REDIRECT_CODES: ReadonlySet<number> = new Set([301, 302, 303, 307, 308]);
/** A crawler's name and a colon. A directive with a value looks alike, and the rest of a date does not. */
const CRAWLER_PREFIX = /^(?!max-|unavailable_after)[a-z][\w.-]*\s*:/;
/** A delay of under a second, and then a URL that may be labelled and quoted. */
const INSTANT_REFRESH = /^\s*(?:0+(?:\.[\d.]*)?|\.[\d.]*)[\s;,]+(?:url\s*=\s*)?(?:'([^']*)|"([^"]*)|(.*))/is;

/** The result, if the status and headers settle it. The queue turns a refusing origin's status into a failure. */
export function verdictOfHead(url: string, statusCode: number, headers: HeaderMap): Rendering | undefined {
	const location = resolveLocation(headers.location?.split('\n')[0], url);
	if (REDIRECT_CODES.has(statusCode) && location) {
		return { outcome: 'redirected', statusCode, redirectedTo: location.href };
	}
	if (statusCode >= 400) return { outcome: 'non-indexable', statusCode, headers, reason: 'http-error' };
	if (statusCode >= 300) return { outcome: 'error', statusCode, error: 'a redirect with no usable location' };
	return (
		redirectFrom(url, statusCode, resolveLocation(refreshTarget(headers.refresh), url)) ??
		verdictOfRobots(statusCode, headers['x-robots-tag']?.split('\n') ?? [])
	);
}

/** Past this many, the redirects are taken for a loop. */
export const MAX_COOKIE_REDIRECTS = 3;

/** Such a redirect sets a cookie, and the page comes once that is sent. Chromium does not show us a redirect's cookies. */
export function redirectsToItself(url: string, { statusCode, headers }: ResponseHead): boolean {
	const target = REDIRECT_CODES.has(statusCode) ? verdictOfHead(url, statusCode, headers)?.redirectedTo : undefined;
	return target !== undefined && withoutFragment(target) === withoutFragment(url);
}

/** A refresh tag is a redirect if it leaves for another page at once. */
export function verdictOfRefresh(url: string, statusCode: number, tags: MetaTags): Rendering | undefined {
	const target = refreshTarget(tags.refresh);
	const base = URL.parse(tags.base ?? '', url)?.href ?? url;
	return target ? redirectFrom(url, statusCode, URL.parse(target, base)) : undefined;
}

function refreshTarget(refresh = ''): string | undefined {
	const [, singleQuoted, doubleQuoted, bare] = INSTANT_REFRESH.exec(refresh) ?? [];
	return singleQuoted ?? doubleQuoted ?? bare;
}

function redirectFrom(url: string, statusCode: number, target: URL | null | undefined): Rendering | undefined {
	if (!target?.protocol.startsWith('http') || withoutFragment(target.href) === withoutFragment(url)) return undefined;
	return clientRedirect(statusCode, target.href);
}

/** A redirect by a script or a refresh. Unlike one by HTTP, it has the document's own status, which is no 3xx. */
export function clientRedirect(statusCode: number, redirectedTo: string): Rendering {
	return { outcome: 'redirected', statusCode, redirectedTo, reason: 'client-redirect' };
}

export function withoutFragment(url: string): string {
	return new URL(url).href.split('#')[0];
}

/** Takes the values of `x-robots-tag` headers or robots meta tags. Rules for one named crawler do not count. */
export function verdictOfRobots(statusCode: number, rules: readonly string[]): Rendering | undefined {
	return rules.some(forbidsIndexing) ? { outcome: 'non-indexable', statusCode, reason: 'noindex' } : undefined;
}

function forbidsIndexing(rule: string): boolean {
	for (const part of rule.toLowerCase().split(',')) {
		const directive = part.trim();
		if (CRAWLER_PREFIX.test(directive)) return false;
		if (directive === 'none' || directive.split(/[\s;]+/).includes('noindex')) return true;
	}
	return false;
}

/** Whether the body is needed although there is a verdict: a crawler is shown a page that is gone or says `noindex`. */
export function needsContent({ render }: Job, { outcome, statusCode = 200 }: Rendering): boolean {
	const isShown = outcome === 'non-indexable' && (statusCode < 300 || statusCode === 404 || statusCode === 410);
	return isShown && render?.forCrawlers === true;
}

/** The result for a page that was read in full. */
export function withVerdict(job: Job, page: Rendering, verdict: Rendering | undefined): Rendering {
	if (!verdict) return page;
	return needsContent(job, verdict) ? { ...verdict, ...page } : verdict;
}

export function isHtml(headers: HeaderMap): boolean {
	return /html/i.test(headers['content-type'] ?? 'text/html');
}
