import { anchorFor, clearProgress, type Row, type SlottedRow } from './row.ts';
import { offsetOf, slotAfter, spreadAnchor } from './slots.ts';

/** What a caller asks of one row. A field left out stays as it is. */
export interface Plan {
	interval?: number;
	nextRenderTime?: number;
	offset?: number;
	fromSitemap?: boolean;
}

export interface Planned {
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
	if (existing === undefined) return { verdict: 'created', row: newRow(cacheKey, plan, defaultInterval, now) };
	if (existing.oneOff) {
		// The render that was asked for still happens, and the row then lives on.
		const { nextRenderTime, ...recurring } = newRow(cacheKey, plan, defaultInterval, now);
		const resumeAt = nextRenderTime > now ? nextRenderTime : undefined;
		return { verdict: 'created', row: { ...existing, ...recurring, oneOff: undefined, resumeAt } };
	}
	const row = replan(existing, plan, defaultInterval, now);
	const isSame = (Object.keys(row) as (keyof Row)[]).every((field) => row[field] === existing[field]);
	return { verdict: isSame ? 'unchanged' : 'updated', row };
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
	const row = existing ?? { cacheKey, nextRenderTime: now, slotAnchor: spreadAnchor(cacheKey), oneOff: true };
	const nextRenderTime = Math.min(row.nextRenderTime, now);
	const isAlreadyQueued = row.requestedAt !== undefined && row.followUpOf === liveGrant;
	return {
		...row,
		nextRenderTime,
		occurrence: nextRenderTime,
		attempts: undefined,
		retryAt: undefined,
		requestedAt: isAlreadyQueued ? row.requestedAt : now,
		resumeAt: row.nextRenderTime > now ? (row.resumeAt ?? row.nextRenderTime) : row.resumeAt,
		followUpOf: liveGrant,
	};
}
