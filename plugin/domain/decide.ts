/** The one decision on the end of a grant: whether it counts, what becomes of the page, and what the row is then. */
import type { ResultStatus } from '../../protocol/results.ts';
import { withAdaptation, type Adaptation, type Learner } from './cadence/adapt.ts';
import { isMarkedSince, mayBeRetiredSince } from './invalidation.ts';
import type { LeaseView } from './job-id.ts';
import type { JobOutcome } from './result.ts';
import { hasLapsed, type Outcome, type Row, type SlottedRow } from './row.ts';
import { ruleOn, type Findings, type PageAction, type Ruling } from './ruling.ts';
import type { Options } from '../../protocol/options.ts';
import { grantTimeOf, settleRow } from './settle.ts';
import { intervalInForce } from './standing.ts';
import { givenUp } from './miss.ts';

/** The end of one grant, by a result, a release or its expiry, with all that it is judged by but its row and lease. */
export interface Completion {
	token: number;
	outcome: JobOutcome;
	/** Undefined if it cannot concern the stored page. */
	findings?: Findings;
	/** Set while adaptive cadence is on. */
	learner?: Learner;
	/** False once the row has moved to a peer, which adopts the lease and sees to its expiry. */
	isOwnRow: boolean;
	options: Options;
	now: number;
	/** From 0 up to 1. */
	jitter: number;
}

export interface Decision {
	status: ResultStatus;
	/** The token of the lease that ends with this decision. */
	leaseToEnd?: number;
	/** The result is late, and counts only if the row can be kept from another grant until it is committed. */
	needsReservation?: boolean;
	/** What it counts as. This and the fields below are set only if it is accepted. */
	outcome?: JobOutcome;
	pageAction?: PageAction;
	/** Null deletes the row. */
	nextRow?: Row | null;
	adaptation?: Adaptation;
}

export function decide(completion: Completion, row: SlottedRow | undefined, lease: LeaseView | undefined): Decision {
	const { token, findings, options, now, jitter } = completion;
	const decision = judgeGrant(completion, row, lease);
	if (decision.status !== 'accepted' || !row) return decision;
	const leasedAt = lease?.grantedAt ?? now;
	const grantedAt = grantTimeOf(row, token, leasedAt);
	if (row.lastGrant === token && isOvertaken(completion, row, grantedAt)) {
		return { status: 'stale', leaseToEnd: decision.leaseToEnd };
	}

	const ruling: Ruling = findings ? ruleOn({ ...completion, grantedAt }, findings) : { outcome: completion.outcome };
	const { outcome, isDisplacing, fingerprint } = ruling;
	const isForgiven = ruling.isForgiven ?? lease?.isHostDown ?? false;
	let nextRow = settleRow(
		row,
		{ ...outcome, token, grantedAt: leasedAt, isForgiven, isDisplacing, jitter },
		options,
		now,
	);
	const adaptation = outcome.outcome === 'failed' ? undefined : completion.learner?.(row, fingerprint);
	if (nextRow && adaptation) nextRow = withAdaptation(row, nextRow, adaptation, now);

	let { pageAction } = ruling;
	if (pageAction?.head?.confirmedAt !== undefined) {
		const plannedAt = nextRow?.resumeAt ?? nextRow?.nextRenderTime ?? now;
		pageAction.head.dueAt = plannedAt > now ? plannedAt : now + intervalInForce(options, row.cacheKey, row);
	}
	const isGivenUp = nextRow === null && row.isMiss && outcome.error !== undefined;
	if (isGivenUp) pageAction = { ...pageAction, verdict: givenUp(grantedAt, now) };
	return Object.assign(decision, { outcome, pageAction, nextRow, adaptation });
}

/**
 * Whether a late result may be older than what is known of its page. A crash or an outside put can make the row forget a
 * later grant or an invalidation, and an invalidation is retired without waiting for late results.
 */
function isOvertaken({ findings, now }: Completion, row: Row, grantedAt: number): boolean {
	if (isMarkedSince(row.invalidatedAt, grantedAt, now)) return true;
	if (!findings) return false;
	const { page, verdict, invalidations } = findings;
	const lastGrantedAt = Math.max(page?.grantedAt ?? 0, verdict?.grantedAt ?? 0);
	return lastGrantedAt > grantedAt || mayBeRetiredSince(grantedAt, invalidations.all, now);
}

/** Whether the grant still has a say in its row. */
export function judgeGrant(
	{ token, outcome: { outcome }, isOwnRow }: Pick<Completion, 'token' | 'outcome' | 'isOwnRow'>,
	row: Row | undefined,
	lease: LeaseView | undefined,
): Decision {
	if (row?.lastGrant === token) return judgeLate(row, outcome, lease);
	if (lease?.token !== token || (outcome === 'expired' && lease.remainingMs > 0)) return { status: 'stale' };
	const isSameOccurrence = row?.nextRenderTime === lease.dueAt && !lease.isOrphaned && !lease.isReservation;
	const isPeersExpiry = outcome === 'expired' && !isOwnRow;
	return { status: isSameOccurrence && !isPeersExpiry ? 'accepted' : 'stale', leaseToEnd: token };
}

/** The row already records an end of this grant. */
function judgeLate(row: Row, outcome: Outcome, lease: LeaseView | undefined): Decision {
	if (!hasLapsed(row) || (outcome === 'released' && row.lastOutcome === 'released')) return { status: 'duplicate' };
	if (outcome === 'expired' || outcome === 'released' || row.occurrence === undefined) return { status: 'stale' };
	if (lease?.isReservation) return { status: 'accepted', leaseToEnd: lease.token };
	return { status: 'accepted', needsReservation: true };
}
