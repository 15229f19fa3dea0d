/** A verdict is what the origin said in place of a page: a redirect, a 404, a `noindex`. Crawlers get it as they would a page. */
import { splitCacheKey } from '../../protocol/cache-key.ts';
import { MINUTE_MS } from '../../protocol/limits.ts';
import type { RenderResult } from '../../protocol/results.ts';
import type { StoredVerdict, Verdict } from './page.ts';
import type { Row } from './row.ts';

/** How long a verdict that may soon change, or has no row, is remembered. */
export const PASSING_MS = 5 * MINUTE_MS;
const PERMANENT_REDIRECTS: ReadonlySet<number> = new Set([301, 308]);
const TEMPORARY_REDIRECTS: ReadonlySet<number> = new Set([302, 303, 307]);

export function isRedirectCode(statusCode = 200): boolean {
	return isPermanentRedirect(statusCode) || TEMPORARY_REDIRECTS.has(statusCode);
}

export function isPermanentRedirect(statusCode = 200): boolean {
	return PERMANENT_REDIRECTS.has(statusCode);
}

/** A script's redirect is a 302, but only where there are crawlers to tell, and only to a web page. */
export function toRedirect(key: string, result: RenderResult, isForCrawlers: boolean): Verdict | undefined {
	const { statusCode = 200, redirectedTo } = result;
	const target = redirectedTo ? URL.parse(redirectedTo, splitCacheKey(key).url) : null;
	if (!target) return undefined;
	const headers = { location: target.href };
	if (isRedirectCode(statusCode)) return { statusCode, headers };
	const isVerdict = isForCrawlers && /^https?:$/.test(target.protocol);
	return isVerdict ? { statusCode: 302, headers, reason: 'client-redirect' } : undefined;
}

/** Whether a caller that follows this location would ask for the same URL again. */
export function leadsBackTo(url: string, location: string | undefined): boolean {
	return location !== undefined && location.split('#', 1)[0] === URL.parse(url)?.href.split('#', 1)[0];
}

export function toUnindexable(reportedCode = 200, page?: Omit<Verdict, 'statusCode'>): Verdict {
	const statusCode = reportedCode >= 400 ? reportedCode : 200;
	const headers = { ...page?.headers };
	// A page's own `noindex` may be in a tag that was not sent, or in a header that was not kept.
	if (statusCode === 200 && !/\bnoindex\b/i.test(headers['x-robots-tag'] ?? '')) {
		headers['x-robots-tag'] = [headers['x-robots-tag'], 'noindex'].filter(Boolean).join(', ');
	}
	return { statusCode, ...page, headers };
}

/** When a verdict is forgotten. That of a row's last render lasts until the next, unless it is temporary. */
export function endOfVerdict(verdict: StoredVerdict, row: Row | undefined): number {
	const lastRenderGrantedAt = row?.renderGrantedAt ?? -Infinity;
	if (lastRenderGrantedAt > verdict.grantedAt) return 0;
	const isLasting = lastRenderGrantedAt === verdict.grantedAt && !TEMPORARY_REDIRECTS.has(verdict.statusCode);
	return isLasting ? Infinity : verdict.at + PASSING_MS;
}
