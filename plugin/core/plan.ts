import { withSource } from './listed-by.ts';
import { stateOf, type RowState } from './row-state.ts';
import { anchorFor, clearProgress, type Row, type SlottedRow } from './row.ts';
import { hasLapsed } from './settle.ts';
import { offsetOf, slotAfter, spreadAnchor } from './slots.ts';

/** What a caller asks of one row. A field left out stays as it is. */
export interface Plan {
	interval?: number;
	nextRenderTime?: number;
	offset?: number;
	fromSitemap?: boolean;
	/** When the page last changed. It is ignored beside a `nextRenderTime`. */
	lastModified?: number;
	/** A source that lists the page. */
	sourceId?: string;
	/** From an export. The row then becomes exactly what the plan says, and a field left out is unset. */
	state?: RowState;
}

export interface Planned {
	/** Of the schedule. An `unchanged` row may still have a new `listedBy`. */
	verdict: 'created' | 'updated' | 'unchanged';
	row: Row;
}

export function planRow(
	cacheKey: string,
	existing: SlottedRow | undefined,
	plan: Plan,
	defaultInterval: number,
	now: number,
): Planned {
	const row = plannedRow(cacheKey, existing, plan, defaultInterval, now);
	const verdict = verdictOn(row, existing);
	if (plan.sourceId !== undefined && !plan.state) row.listedBy = withSource(row.listedBy, plan.sourceId);
	return { verdict, row };
}

function verdictOn(row: Row, existing: Row | undefined): Planned['verdict'] {
	if (existing === undefined || (existing.oneOff && !row.oneOff)) return 'created';
	return (Object.keys(row) as (keyof Row)[]).every((field) => row[field] === existing[field]) ? 'unchanged' : 'updated';
}

function plannedRow(
	cacheKey: string,
	existing: SlottedRow | undefined,
	plan: Plan,
	defaultInterval: number,
	now: number,
): SlottedRow {
	if (plan.state) return restore(existing, newRow(cacheKey, plan, defaultInterval, now), plan.state);
	if (existing?.oneOff) {
		// The render that was asked for still happens, and the row then lives on.
		const { nextRenderTime, ...recurring } = newRow(cacheKey, plan, defaultInterval, now);
		const resumeAt = nextRenderTime > now ? nextRenderTime : undefined;
		return { ...existing, ...recurring, oneOff: undefined, resumeAt };
	}
	const row = existing ? replan(existing, plan, defaultInterval, now) : newRow(cacheKey, plan, defaultInterval, now);
	if (isOutdated(row, plan, defaultInterval, now)) {
		clearProgress(row);
		row.nextRenderTime = now;
	}
	return row;
}

/** Whether a page that is not due has changed since it was last tried. */
function isOutdated(row: Row, { lastModified, nextRenderTime }: Plan, defaultInterval: number, now: number): boolean {
	if (lastModified === undefined || lastModified > now || nextRenderTime !== undefined) return false;
	// Attempts that were given up count, or each import would start them over. An adopted row has no history, and was
	// presumably rendered one interval before it is due.
	const triedAt =
		(row.failingSince === undefined ? row.lastRenderedAt : row.lastEndedAt) ??
		row.nextRenderTime - (row.effectiveInterval ?? defaultInterval);
	return row.nextRenderTime > now && lastModified > triedAt;
}

/** What ties the row to a lease that is out stays, if its due time does. */
function restore(existing: SlottedRow | undefined, planned: SlottedRow, state: RowState): SlottedRow {
	const row = { ...existing, ...planned };
	if (existing?.nextRenderTime !== row.nextRenderTime) clearProgress(row);
	const { attempts, retryAt, requestedAt, resumeAt, parkedUntil } = state;
	if ((attempts ?? retryAt ?? requestedAt ?? resumeAt ?? parkedUntil) !== undefined)
		row.occurrence = row.nextRenderTime;
	return { ...row, ...stateOf(state) };
}

function newRow(cacheKey: string, plan: Plan, defaultInterval: number, now: number): SlottedRow {
	const { offset, interval, nextRenderTime } = plan;
	const firstSlot = offset === undefined ? now : slotAfter(offset, interval ?? defaultInterval, now - 1);
	return {
		cacheKey,
		nextRenderTime: nextRenderTime ?? firstSlot,
		fromSitemap: plan.fromSitemap ?? false,
		effectiveInterval: interval,
		slotAnchor: offset ?? anchorFor(cacheKey, nextRenderTime),
	};
}

function replan(existing: SlottedRow, plan: Plan, defaultInterval: number, now: number): SlottedRow {
	const row = { ...existing };
	row.fromSitemap = plan.fromSitemap ?? row.fromSitemap;
	row.effectiveInterval = plan.interval ?? row.effectiveInterval;
	const intervalMs = row.effectiveInterval ?? defaultInterval;
	if (plan.offset !== undefined && offsetOf(plan.offset, intervalMs) !== offsetOf(row.slotAnchor, intervalMs)) {
		row.slotAnchor = plan.offset;
	}

	const haveSlotsMoved =
		row.slotAnchor !== existing.slotAnchor || intervalMs !== (existing.effectiveInterval ?? defaultInterval);
	const plannedAt = row.resumeAt ?? row.nextRenderTime;
	const firstNewSlot = haveSlotsMoved ? slotAfter(row.slotAnchor, intervalMs, now) : Infinity;
	const dueAt = plan.nextRenderTime ?? Math.min(plannedAt, firstNewSlot);
	if (dueAt === plannedAt) return row;
	if (plan.nextRenderTime === undefined && row.resumeAt !== undefined) return { ...row, resumeAt: dueAt };
	clearProgress(row);
	row.nextRenderTime = dueAt;
	return row;
}

/**
 * The row once render-now has been asked for. It is made due, so that any sweep finds it, and remembers where it was.
 * `liveGrant` is the token of its lease, if one is out.
 */
export function requestRender(
	cacheKey: string,
	existing: SlottedRow | undefined,
	liveGrant: number | undefined,
	now: number,
): Row {
	const row: SlottedRow = existing ?? {
		cacheKey,
		nextRenderTime: now,
		slotAnchor: spreadAnchor(cacheKey),
		oneOff: true,
	};
	const nextRenderTime = Math.min(row.nextRenderTime, now);
	const isAlreadyQueued = row.requestedAt !== undefined && row.followUpOf === liveGrant;
	// Setting `occurrence` again must not revive the claim of a grant that lapsed before the row was moved.
	const wasMoved = row.occurrence === undefined && hasLapsed(row);
	return {
		...row,
		lastGrant: wasMoved ? undefined : row.lastGrant,
		nextRenderTime,
		occurrence: nextRenderTime,
		attempts: undefined,
		retryAt: undefined,
		requestedAt: isAlreadyQueued ? row.requestedAt : now,
		resumeAt: row.nextRenderTime > now ? (row.resumeAt ?? row.nextRenderTime) : row.resumeAt,
		followUpOf: liveGrant,
	};
}
