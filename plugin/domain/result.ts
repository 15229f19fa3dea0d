import { splitCacheKey } from '../../protocol/cache-key.ts';
import { parseJobId } from './job-id.ts';
import { MAX_KEY_BYTES, MAX_RETRY_AFTER_MS, MAX_STORED_ERROR_LENGTH, SECOND_MS } from '../../protocol/limits.ts';
import { normalUrl } from '../../protocol/normal-url.ts';
import type { Outcome } from './row.ts';
import { maskPasswords } from '../../protocol/secrets.ts';
import type { RenderResult } from '../../protocol/results.ts';
import { isFailureCode } from '../../protocol/status-codes.ts';
import { isPermanentRedirect } from './verdict.ts';

export interface JobOutcome {
	outcome: Outcome;
	error?: string;
	/** How long the origin asked to be left alone. */
	retryAfterMs?: number;
	/** A 429, which speaks of the caller and not of the page. */
	isThrottled?: boolean;
	/** What the origin said in place of a page that may be indexed. */
	statusCode?: number;
	redirectedTo?: string;
	/** The check went by no answer from before the row's `changedAt`. */
	keptMaxAge?: boolean;
	hadNoise?: boolean;
	/** The document came, but the page was not whole. That says nothing against its host. */
	isPageFault?: boolean;
	isSoft404?: boolean;
}

export function classifyResult(result: RenderResult, now: number): JobOutcome {
	const { outcome, statusCode } = result;
	if (isFailureCode(statusCode) || outcome === 'error') {
		const mayHold = statusCode === 429 || statusCode === 503;
		return {
			outcome: 'failed',
			error: maskPasswords(describeFailure(result)).slice(0, MAX_STORED_ERROR_LENGTH).toWellFormed(),
			retryAfterMs: mayHold ? parseRetryAfter(result.headers?.['retry-after'], now) : undefined,
			isThrottled: statusCode === 429,
			...(result.endpoints && !isFailureCode(statusCode) && { isPageFault: true }),
		};
	}
	if (outcome !== 'redirected' && !hasLeftPage(result)) {
		if (outcome === 'unchanged') return { outcome, keptMaxAge: result.keptMaxAge, hadNoise: result.hadNoise };
		return outcome === 'rendered' ? { outcome } : { outcome, statusCode, isSoft404: result.reason === 'soft-404' };
	}
	const redirectedTo = result.redirectedTo && maskPasswords(result.redirectedTo).slice(0, MAX_KEY_BYTES).toWellFormed();
	return { outcome: isPermanentRedirect(statusCode) ? 'moved' : 'redirected', statusCode, redirectedTo };
}

/**
 * The stock renderer reports a script's redirect as a render, or a `noindex`, of the page that it ended on. A change of
 * the query or the fragment alone is no redirect.
 */
function hasLeftPage({ id, redirectedTo }: RenderResult): boolean {
	const grant = redirectedTo ? parseJobId(id) : undefined;
	if (!grant || !redirectedTo) return false;
	const { url } = splitCacheKey(grant.key);
	if (!URL.canParse(redirectedTo, url)) return true;
	return normalUrl(new URL(redirectedTo, url).href, []) !== normalUrl(url, []);
}

function describeFailure({ error, reason, statusCode }: RenderResult): string {
	const thrown = typeof error === 'object' ? [error.phase, error.name, error.message] : [error];
	const parts = [statusCode === undefined ? undefined : `HTTP ${statusCode}`, ...thrown].filter(Boolean);
	return parts.join(': ') || reason || 'the renderer gave no cause';
}

/** The header is a count of seconds or an HTTP date. */
function parseRetryAfter(header: string | undefined, now: number): number | undefined {
	if (header === undefined) return undefined;
	const waitMs = /^\s*\d+(\.\d+)?\s*$/.test(header) ? Number(header) * SECOND_MS : parseHttpDate(header) - now;
	return waitMs > 0 ? Math.min(Math.ceil(waitMs), MAX_RETRY_AFTER_MS) : undefined;
}

/** An HTTP date is in GMT, even in the asctime form, which names no zone. */
function parseHttpDate(text: string): number {
	const lacksZone = / \d\d:\d\d:\d\d( \d{4})?$/.test(text.trim());
	return Date.parse(lacksZone ? `${text} GMT` : text);
}
