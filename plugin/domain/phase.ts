import { toDueTime } from '../../protocol/time.ts';
import { toWhole, type StoredRow } from './row.ts';

/** Where a row is in its cycle. A lease is kept in memory, and changes no phase. transitions.ts moves a row between these. */
export type Phase =
	/** It has no usable due time. */
	| 'invalid'
	/** Its time is still to come. */
	| 'waiting'
	/** The origin gave a lasting verdict, and its recheck is still to come. */
	| 'parked'
	/** Only crawlers asked for it, and none has since its last render. */
	| 'dormant'
	/** It goes by its score. */
	| 'due'
	/** Somebody is waiting for it, so it goes before any score. */
	| 'requested'
	/** It is due or requested, and waits after a failure. */
	| 'retrying';

export function phaseOf(row: StoredRow, now: number): Phase {
	const dueAt = toDueTime(row.nextRenderTime);
	if (dueAt === undefined) return 'invalid';
	if (toWhole(row.occurrence) !== dueAt) return dueAt > now ? 'waiting' : 'due';
	const isRequested = toWhole(row.requestedAt) !== undefined;
	if (!isRequested) {
		if (dueAt > now && toWhole(row.parkedUntil) === dueAt) return 'parked';
		if (row.awaitsHit === true && toWhole(row.invalidatedAt) === undefined) return 'dormant';
		if (dueAt > now) return 'waiting';
	}
	// A failure that lies in the future means the clock has stepped back, which must not lengthen the wait.
	if ((toWhole(row.retryAt) ?? now) > now && (toWhole(row.lastEndedAt) ?? now) <= now) return 'retrying';
	return isRequested ? 'requested' : 'due';
}

/** Whether a row in this phase has no render owing. */
export function isAtRest(phase: Phase): boolean {
	return phase === 'waiting' || phase === 'parked' || phase === 'dormant';
}
