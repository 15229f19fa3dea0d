/** Which transition the end of a grant makes, and to what time. */
import { MINUTE_MS } from '../../protocol/limits.ts';
import type { Options } from '../../protocol/options.ts';
import { isMarkedSince } from './invalidation.ts';
import type { JobOutcome } from './result.ts';
import type { Row, SlottedRow } from './row.ts';
import { configuredInterval } from './rules.ts';
import { slotAfter } from './slots.ts';
import { close, endGrant, retry } from './transitions.ts';
import { DEAD_AFTER_MS } from './endpoint.ts';
import { isUnnamed } from './miss.ts';

export type SettleRules = Pick<Options, 'defaultInterval' | 'rules' | 'maxAttempts' | 'retryDelay' | 'recheckInterval'>;

export interface Settlement extends JobOutcome {
	token: number;
	grantedAt: number;
	/** The failure says nothing about this row, as when its host is down. */
	isForgiven: boolean;
	/** The verdict takes the place of a good page. */
	isDisplacing?: boolean;
	/** From 0 up to 1. */
	jitter: number;
}

const MAX_JITTER = 0.25;
/** A good page that was displaced is looked at again this soon, and then after this many times as long as it has been. */
const FIRST_RECHECK_MS = 3 * MINUTE_MS;
const RECHECK_GROWTH = 3;
/** By then an endpoint that is down is dead. */
const LONGEST_OWED_MS = DEAD_AFTER_MS;

/** A late result has no lease, but the end of its lease recorded when it was granted. */
export function grantTimeOf(row: Row, token: number, leaseGrantedAt: number): number {
	return (row.lastGrant === token ? row.attemptGrantedAt : undefined) ?? leaseGrantedAt;
}

export function retryDelayMs(firstDelayMs: number, attempts: number, jitter: number): number {
	return Math.ceil(firstDelayMs * 2 ** Math.max(0, attempts - 1) * (1 + MAX_JITTER * jitter));
}

/** The row after one of its grants has ended, or null if it is to be deleted. */
export function settleRow(before: SlottedRow, settlement: Settlement, rules: SettleRules, now: number): Row | null {
	const { token, outcome, jitter, retryAfterMs = 0 } = settlement;
	const row = withHistory(before, settlement, now);
	const isLate = before.lastGrant === token;
	// The occurrence was given up, or render-now came, after this grant lapsed. What is due now is not its business.
	if (isLate && before.retryAt === undefined) return row;

	if (outcome === 'released') return retry(row, row.attempts, now);
	if (outcome === 'failed' || outcome === 'expired') {
		if (row.followUpOf === token) return retry(row, row.attempts, row.retryAt);
		const isCharged = !settlement.isForgiven && !(isLate && before.lastOutcome === 'expired');
		const attempts = (row.attempts ?? 0) + (isCharged ? 1 : 0);
		if (!isCharged || attempts < rules.maxAttempts) {
			const waitMs = Math.max(retryDelayMs(rules.retryDelay, attempts, jitter), retryAfterMs);
			return retry(row, attempts, Math.min(now + waitMs, nextSlot(row, rules, now)));
		}
		// The host is well, so no breaker keeps the page's turn for it. Each wait is as long as all before it.
		const owedMs = settlement.isPageFault ? now - (owedSince(row) ?? -Infinity) : Infinity;
		if (owedMs < LONGEST_OWED_MS) {
			return retry(row, row.attempts, Math.min(now + Math.max(rules.retryDelay, owedMs), nextSlot(row, rules, now)));
		}
	}
	return closeOccurrence(row, settlement, rules, now);
}

/** When somebody asked for a render of a scheduled page, or said that its data had changed. */
function owedSince({ oneOff, isMiss, requestedAt, owesCheck, changedAt }: Row): number | undefined {
	if (oneOff) return undefined;
	return (isMiss ? undefined : requestedAt) ?? (owesCheck && changedAt);
}

function withHistory(before: SlottedRow, settlement: Settlement, now: number): SlottedRow {
	const { token, outcome, error } = settlement;
	const grantedAt = grantTimeOf(before, token, settlement.grantedAt);
	const row = endGrant(before, token);
	row.lastOutcome = outcome;
	row.lastEndedAt = now;
	row.attemptGrantedAt = grantedAt;
	if (outcome === 'released') return row;
	const hasFailed = outcome === 'failed' || outcome === 'expired';
	row.lastError = error;
	row.lastStatusCode = settlement.statusCode;
	row.redirectedTo = settlement.redirectedTo;
	row.failingSince = hasFailed ? (row.failingSince ?? now) : undefined;
	if (hasFailed) return row;
	row.lastRenderedAt = now;
	row.renderGrantedAt = grantedAt;
	row.attemptGrantedAt = undefined;
	if (!isMarkedSince(row.invalidatedAt, grantedAt, now)) row.invalidatedAt = row.purgedAt = undefined;
	const isUpToDate = outcome !== 'unchanged' || settlement.keptMaxAge;
	if (isUpToDate && !isMarkedSince(row.changedAt, grantedAt, now)) row.owesCheck = undefined;
	if (outcome === 'rendered') row.redirectHops = row.displacedAt = undefined;
	if (settlement.isDisplacing) row.displacedAt = now;
	return row;
}

function closeOccurrence(row: SlottedRow, settlement: Settlement, rules: SettleRules, now: number): Row | null {
	const { token, outcome, grantedAt } = settlement;
	const { resumeAt, parkedUntil, failingSince, displacedAt } = row;
	const isParking = outcome === 'moved' || outcome === 'non-indexable';
	const isUnparked = resumeAt === parkedUntil && failingSince === undefined;
	let dueAt = resumeAt !== undefined && resumeAt > grantedAt && !isUnparked ? resumeAt : nextSlot(row, rules, now);
	if (isParking) dueAt = now + rules.recheckInterval;
	if (displacedAt !== undefined) {
		dueAt = Math.min(dueAt, now + Math.max(FIRST_RECHECK_MS, RECHECK_GROWTH * (now - displacedAt)));
	}

	if (row.oneOff && row.isMiss && outcome === 'rendered') [row.oneOff, row.crawledAt] = [undefined, now];
	// An adapted interval goes with an adapted time. Adaptive cadence sets both anew after a good result.
	if (dueAt !== resumeAt) row.adaptedInterval = undefined;
	const lastGrantedAt = row.attemptGrantedAt ?? row.renderGrantedAt!;
	// A page whose attempts are used up owes its check at its next slot.
	const owesCheck = row.owesCheck && (failingSince === undefined || isMarkedSince(row.changedAt, lastGrantedAt, now));
	const isOwedRender = row.followUpOf === token || owesCheck || isMarkedSince(row.invalidatedAt, lastGrantedAt, now);
	const isLeaving = row.oneOff || (settlement.isSoft404 && outcome === 'non-indexable' && isUnnamed(row));
	if (isLeaving && !isOwedRender) return null;
	return close(row, { dueAt, isParked: isParking || dueAt === parkedUntil, isOwedRender });
}

function nextSlot(row: SlottedRow, rules: SettleRules, now: number): number {
	const { intervalMs } = configuredInterval(rules, row);
	return slotAfter(row.slotAnchor, intervalMs, Math.max(now, row.nextRenderTime));
}
