/** What a change of one of its inputs does to a row. */
import type { PageHits } from '../../protocol/serving.ts';
import { DAY_MS } from '../../protocol/limits.ts';
import { isAtRest, phaseOf } from './phase.ts';
import type { Row } from './row.ts';
import { spreadAnchor } from './slots.ts';
import { bringForward, fence, giveHeadStart } from './transitions.ts';

/** A page that is known to be out of date goes before one that is up to half an interval late. */
const HEAD_START = 50;

export interface Marking {
	/** When the input changed. */
	at: number;
	/** From `headStartOf`. */
	headStart?: number;
	/** When the job that is out was granted. */
	leasedAt?: number;
	now: number;
}

/** The row once it owes a check: it is due, and remembers where it was. Undefined if it has had this change already. */
export function markChanged(row: Row, { at, headStart = HEAD_START, leasedAt, now }: Marking): Row | undefined {
	if (row.changedAt !== undefined && row.changedAt >= at && row.changedAt <= now) return undefined;
	// A job that was granted before the mark knew nothing of the change, even if it was granted after that.
	const changedAt = Math.min(now, Math.max(at, leasedAt ?? 0, row.attemptGrantedAt ?? 0, row.renderGrantedAt ?? 0));
	const marked: Row = { ...row, changedAt, owesCheck: true };
	const isLeased = leasedAt !== undefined;
	let due = marked;
	if (isAtRest(phaseOf(row, now))) due = bringForward(marked, Math.min(at, now), isLeased);
	else if (!isLeased) due = fence(marked);
	return giveHeadStart(due, Math.max(headStart, due.headStart ?? 0), isLeased);
}

/** For a stored page that has no row, as render-now leaves one. Crawlers get it all the same. */
export function oneOffRow(cacheKey: string, now: number): Row {
	return { cacheKey, nextRenderTime: now, slotAnchor: spreadAnchor(cacheKey), oneOff: true };
}

/** Each doubling of a page's hits a day is worth a tenth of an interval. */
export function headStartOf(hits: PageHits | undefined, now: number): number {
	const perDay = hits ? hits.hits / Math.max(1, (now - hits.firstHitAt) / DAY_MS) : 0;
	return HEAD_START + Math.ceil(10 * Math.log2(1 + perDay));
}
