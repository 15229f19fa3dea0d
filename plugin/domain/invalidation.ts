/** What an invalidation does to one row. */
import type { Invalidation } from '../../protocol/invalidation.ts';
import { DAY_MS, MAX_INVALIDATIONS } from '../../protocol/limits.ts';
import type { Row } from './row.ts';
import { bringForward } from './transitions.ts';

const TIME_DIGITS = 15;
const KEPT_FOR_MS = DAY_MS;
const MOST_KEPT = MAX_INVALIDATIONS / 4;

/** Ids sort by time. `token` tells apart those of one millisecond. */
export function invalidationId(at: number, token: number): string {
	return `${idBefore(at)}-${token.toString(36)}`;
}

/** Sorts before the id of every invalidation from `time` on. */
export function idBefore(time: number): string {
	return String(time).padStart(TIME_DIGITS, '0');
}

/**
 * The row once it has been invalidated: it is due, and remembers where it was. Undefined if it needs no change. It may be
 * applied again, since a walk that is resumed repeats its last step.
 */
export function invalidateRow(
	row: Row,
	{ at, purge }: Invalidation,
	isLeased: () => boolean,
	now: number,
	wasHit = false,
): Row | undefined {
	const isRenderedSince = (row.renderGrantedAt ?? -Infinity) > at;
	const isMarked = ((purge ? row.purgedAt : row.invalidatedAt) ?? -Infinity) >= at;
	const isDue = row.nextRenderTime <= now;
	const awaitsFirstGrant = isDue && row.lastGrant === undefined && row.lastRenderedAt === undefined && !isLeased();
	// A hit shows that there is a page, though an outside put may have taken its history from the row.
	if (isRenderedSince || isMarked || (awaitsFirstGrant && !wasHit)) return undefined;

	const marked = { ...row, invalidatedAt: Math.max(at, row.invalidatedAt ?? at), purgedAt: purge ? at : row.purgedAt };
	return isDue ? marked : bringForward(marked, Math.min(at, now), isLeased());
}

/**
 * Whether a mark was made while a job was out. One that lies in the future means the clock has stepped back, which must
 * not keep the row due until it has caught up.
 */
export function isMarkedSince(markedAt: number | undefined, grantedAt: number, now: number): boolean {
	return markedAt !== undefined && markedAt >= grantedAt && markedAt <= now;
}

/** Retiring reads the key of every page, so it waits until twice as much as is kept has gathered. `all` is oldest first. */
export function dueForRetirement(all: readonly Invalidation[], now: number): Invalidation[] {
	const isTime = all.length > 2 * MOST_KEPT || now - (all[0]?.at ?? now) > 2 * KEPT_FOR_MS;
	return isTime ? all.filter(({ at }, index) => index < all.length - MOST_KEPT || now - at > KEPT_FOR_MS) : [];
}

/** Whether an invalidation made at this time or later could be retired by now. */
export function mayBeRetiredSince(time: number, all: readonly Invalidation[], now: number): boolean {
	return now - time > KEPT_FOR_MS || time <= (all.at(-MOST_KEPT)?.at ?? -Infinity);
}
