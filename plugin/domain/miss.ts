/** When a crawler's request may cause a render. */
import type { StoredVerdict } from './page.ts';
import type { Row } from './row.ts';
import { wake } from './transitions.ts';
import { PASSING_MS } from './verdict.ts';

/** No origin's verdict has this status. */
const GIVEN_UP = 504;

/** A miss that was given up leaves no row, so this stands in its place. It is never served. */
export function givenUp(grantedAt: number, now: number): StoredVerdict {
	return { statusCode: GIVEN_UP, headers: {}, at: now, grantedAt, isConfirmed: false };
}

/** Only crawlers asked for the page, so it may be junk. */
export function isUnnamed({ oneOff, isMiss, crawledAt }: Row): boolean {
	return crawledAt !== undefined || (oneOff === true && isMiss === true);
}

/** How long a failing page is left alone, since a miss must not cut a wait short. 0 if it may be tried now. */
export function backoffOf(row: Row | undefined, now: number, verdict?: StoredVerdict): number {
	if (!row) return verdict?.statusCode === GIVEN_UP ? Math.max(0, verdict.at + PASSING_MS - now) : 0;
	if (row.failingSince === undefined) return 0;
	const isGivenUp = row.nextRenderTime > now;
	const until = isGivenUp ? Math.min(row.nextRenderTime, (row.lastEndedAt ?? 0) + PASSING_MS) : row.retryAt;
	return Math.max(0, (until ?? now) - now);
}

/** A discovered page after a hit. Undefined if it was not waiting for one, or was rendered since. */
export function wakeOnHit(row: Row, hitAt: number, now: number): Row | undefined {
	return row.awaitsHit && hitAt >= (row.lastRenderedAt ?? 0) ? wake(row, now) : undefined;
}
