/** No program can tell a review widget from a price API, but time can: an outage gets mended, and a forgotten widget does not. */
import { DAY_MS, HOUR_MS } from '../../protocol/limits.ts';
import type { FailingEndpoint } from '../../protocol/page-history.ts';

/** An endpoint's last run of failures. Its answers are stored apart, so that neither write can undo the other. */
export interface FailureRun extends Omit<FailingEndpoint, 'state'> {
	/** Where the count towards its death begins. A refusal unsets it. */
	brokenSince?: number;
}

export interface EndpointHistory extends FailureRun {
	hash: string;
	answeredAt?: number;
	/** Its host has more endpoints than are kept, so an answer may have gone unrecorded. */
	mayHaveAnswered?: boolean;
}

export const DEAD_AFTER_MS = DAY_MS;
const DEAD_FOR_NEW_PAGES_AFTER_MS = HOUR_MS;

export function isFailing({ failingSince, answeredAt = -Infinity }: EndpointHistory): boolean {
	return answeredAt < failingSince;
}

/** When it dies, or died, for a page with or without a whole copy. */
export function deathOf(history: EndpointHistory, hasWholeCopy: boolean): number {
	const { brokenSince = Infinity, answeredAt, mayHaveAnswered } = history;
	if (!isFailing(history)) return Infinity;
	const needsDay = hasWholeCopy || answeredAt !== undefined || mayHaveAnswered;
	return brokenSince + (needsDay ? DEAD_AFTER_MS : DEAD_FOR_NEW_PAGES_AFTER_MS);
}

export function stateOfEndpoint(history: EndpointHistory, now: number): FailingEndpoint['state'] {
	if (deathOf(history, true) <= now) return 'dead';
	return deathOf(history, false) <= now ? 'dead-for-new-pages' : 'failing';
}

export function afterFailure(
	last: EndpointHistory | undefined,
	failure: Pick<FailureRun, 'host' | 'endpoint' | 'isRefusal'>,
	now: number,
): FailureRun {
	const run = last && isFailing(last) ? last : undefined;
	// A run begins after the answer before it, also within one millisecond.
	const failingSince = run?.failingSince ?? Math.max(now, (last?.answeredAt ?? 0) + 1);
	const wasSeenDead = run !== undefined && deathOf(run, true) <= run.lastFailedAt;
	const brokenSince = failure.isRefusal && !wasSeenDead ? undefined : (run?.brokenSince ?? now);
	return { ...failure, failingSince, lastFailedAt: now, brokenSince };
}
