/** The moves of a row between its phases. Nothing else writes `occurrence`, or the fields that speak of it. */
import assert from 'node:assert/strict';
import { stateOf, type RowState } from '../../protocol/row-state.ts';
import { phaseOf } from './phase.ts';
import { clearProgress, hasLapsed, type Row, type SlottedRow } from './row.ts';
import { spreadAnchor } from './slots.ts';

/** Any phase to `waiting` or `due`, at a time that a caller chose. It starts a new occurrence, which voids any lease. */
export function reschedule<Kind extends Row>(row: Kind, dueAt: number): Kind {
	return clearProgress({ ...row, nextRenderTime: dueAt });
}

/** A row at rest keeps its phase, at another time of our own choosing. */
export function move<Kind extends Row>(row: Kind, dueAt: number): Kind {
	assert.ok(row.requestedAt === undefined, 'a row is moved that somebody is waiting for');
	return dueFrom(row, dueAt);
}

/** A row that was made due early stays so, and returns to this time afterwards. */
export function resumeAt<Kind extends Row>(row: Kind, dueAt: number | undefined): Kind {
	return { ...row, resumeAt: dueAt };
}

/** A row at rest to `due`. It remembers its time. */
export function bringForward(row: Row, dueAt: number, isLeased: boolean): Row {
	assert.ok(row.awaitsHit || row.nextRenderTime > dueAt, 'a row is brought forward to a later time');
	const early = dueFrom(row, Math.min(dueAt, row.nextRenderTime));
	early.lastGrant = lastGrantOf(row, isLeased);
	early.resumeAt ??= row.nextRenderTime > dueAt ? row.nextRenderTime : undefined;
	early.awaitsHit = undefined;
	return early;
}

/** A row that is due keeps its phase. Its time moves by a millisecond, which voids a grant that is made before the commit. */
export function fence(row: Row): Row {
	return { ...dueFrom(row, row.nextRenderTime + 1), lastGrant: lastGrantOf(row, false) };
}

/** A row that is due keeps its phase, and goes before rows that crawlers want less. */
export function giveHeadStart(row: Row, headStart: number, isLeased: boolean): Row {
	const lastGrant = lastGrantOf(row, isLeased);
	return { ...dueFrom(row, row.nextRenderTime), lastGrant, headStart };
}

/** Any phase, or no row, to `requested`. It remembers its time. `liveGrant` is the token of its lease, if one is out. */
export function requestRender(
	cacheKey: string,
	existing: SlottedRow | undefined,
	liveGrant: number | undefined,
	now: number,
): Row {
	const row = existing ?? { cacheKey, nextRenderTime: now, slotAnchor: spreadAnchor(cacheKey), oneOff: true };
	// A row that has had its turn goes to the back, or pages that keep failing would stay ahead of every later request.
	const isAlreadyQueued = row.requestedAt !== undefined && row.retryAt === undefined && row.followUpOf === liveGrant;
	return {
		...dueFrom(row, Math.min(row.nextRenderTime, now)),
		lastGrant: lastGrantOf(row, liveGrant !== undefined && liveGrant !== row.lastGrant),
		attempts: undefined,
		retryAt: undefined,
		requestedAt: isAlreadyQueued ? row.requestedAt : now,
		resumeAt: row.nextRenderTime > now ? (row.resumeAt ?? row.nextRenderTime) : row.resumeAt,
		followUpOf: liveGrant,
	};
}

/** As `requestRender`, for a crawler that found no page. It gains the row no attempts. */
export function requestMiss(cacheKey: string, existing: SlottedRow | undefined, now: number): Row {
	assert.ok(existing?.requestedAt === undefined, 'a miss takes the place of a request');
	return { ...requestRender(cacheKey, existing, undefined, now), attempts: existing?.attempts, isMiss: true };
}

/** The render that is out may have missed a change, so the row will stay due after it. */
export function followUp<Kind extends Row>(row: Kind, liveGrant: number): Kind {
	return { ...dueFrom(row, row.nextRenderTime), followUpOf: liveGrant };
}

/** `dormant` to `waiting` or `due`. The time in which nobody asked for the page is not lateness. */
export function wake(row: Row, now: number): Row {
	assert.ok(row.awaitsHit, 'a row is woken that awaits no hit');
	// A row that is due already may be out, and another time would void its lease.
	const dueAt = phaseOf(row, now) === 'dormant' ? Math.max(row.nextRenderTime, now) : row.nextRenderTime;
	return { ...dueFrom(row, dueAt), awaitsHit: undefined };
}

/** A page that somebody schedules is no longer one that only crawlers asked for, and so is never `dormant`. */
export function adopt<Kind extends Row>(row: Kind): Kind {
	return { ...row, crawledAt: undefined, awaitsHit: undefined };
}

/** Records that a grant has ended. Unless it is late, `retry` or `close` follows. */
export function endGrant(row: SlottedRow, token: number): SlottedRow {
	return { ...row, occurrence: row.nextRenderTime, lastGrant: token };
}

/** The occurrence stays open. Its next grant is the follow-up, if one was owed. */
export function retry(row: SlottedRow, attempts: number | undefined, retryAt: number | undefined): Row {
	assert.ok(row.occurrence === row.nextRenderTime, 'an occurrence is retried that had no grant');
	return { ...row, attempts, retryAt, followUpOf: undefined };
}

/** How an occurrence ends. */
export interface Closing {
	dueAt: number;
	isParked: boolean;
	/** A request or an invalidation came during the render, so the row goes to `dueAt` only after another. */
	isOwedRender: boolean;
}

/** To `waiting`, `parked` or `dormant`. */
export function close(row: SlottedRow, { dueAt, isParked, isOwedRender }: Closing): Row {
	assert.ok(row.occurrence === row.nextRenderTime, 'an occurrence is closed that had no grant');
	const closed = clearProgress({ ...row });
	if (isParked) closed.parkedUntil = dueAt;
	const { occurrence, requestedAt, headStart } = row;
	if (isOwedRender) return { ...closed, occurrence, requestedAt, headStart, resumeAt: dueAt };
	if (row.crawledAt !== undefined && row.failingSince === undefined) closed.awaitsHit = true;
	closed.nextRenderTime = closed.occurrence = dueAt;
	return closed;
}

/** To the phase that an export recorded. What ties the row to a lease that is out stays, if its due time does. */
export function restore(existing: SlottedRow | undefined, planned: SlottedRow, state: RowState): SlottedRow {
	const row = { ...existing, ...planned };
	if (existing?.nextRenderTime !== row.nextRenderTime) clearProgress(row);
	const { attempts, retryAt, requestedAt, resumeAt, parkedUntil, awaitsHit, adaptedInterval } = state;
	if ((attempts ?? retryAt ?? requestedAt ?? resumeAt ?? parkedUntil ?? awaitsHit ?? adaptedInterval) !== undefined)
		row.occurrence = row.nextRenderTime;
	return { ...row, ...stateOf(state) };
}

function dueFrom<Kind extends Row>(row: Kind, dueAt: number): Kind {
	return { ...row, nextRenderTime: dueAt, occurrence: dueAt };
}

/** Setting `occurrence` again must not revive the claim of a grant that lapsed before the row was moved or granted again. */
function lastGrantOf(row: Row, isGrantedAgain: boolean): number | undefined {
	return hasLapsed(row) && (row.occurrence === undefined || isGrantedAgain) ? undefined : row.lastGrant;
}
