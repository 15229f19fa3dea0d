import { withSource } from '../../protocol/listed-by.ts';
import type { RowState } from '../../protocol/row-state.ts';
import {
	anchorFor,
	impliedIntervalSource,
	intervalSourceOf,
	type IntervalFields,
	type IntervalSource,
	type Row,
	type SlottedRow,
} from './row.ts';
import { configuredInterval, normalHashOf, type IntervalOptions } from './rules.ts';
import { offsetOf, slotAfter } from './slots.ts';
import { adopt, followUp, reschedule, restore, resumeAt } from './transitions.ts';

type Cadence = IntervalFields & Pick<Row, 'sitemapInterval'>;

/** What a caller asks of one row. A field left out stays as it is. */
export interface Plan {
	interval?: number;
	/** Forgets the row's cadence, so that a rule, a sitemap or the default decides again. */
	clearInterval?: boolean;
	/** Whose `interval` it is. Unset, it is a sitemap's if the plan says `fromSitemap`. */
	intervalSource?: IntervalSource;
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
	change: 'created' | 'updated' | 'unchanged';
	row: Row;
}

/** The lease that is out on a row. */
export interface LiveGrant {
	token: number;
	grantedAt: number;
}

export function planRow(
	cacheKey: string,
	existing: SlottedRow | undefined,
	plan: Plan,
	options: IntervalOptions,
	now: number,
	liveGrant?: LiveGrant,
): Planned {
	let row = plannedRow(cacheKey, existing, plan, options, now);
	if (liveGrant && hasChangedSince(liveGrant.grantedAt, plan, now)) row = followUp(row, liveGrant.token);
	const change = changeOf(row, existing);
	if (plan.sourceId !== undefined && !plan.state) row.listedBy = withSource(row.listedBy, plan.sourceId);
	return { change, row };
}

function changeOf(row: Row, existing: Row | undefined): Planned['change'] {
	if (existing === undefined || (existing.oneOff && !row.oneOff)) return 'created';
	return isSameRow(row, existing) ? 'unchanged' : 'updated';
}

export function isSameRow(row: Row, existing: Row): boolean {
	return (Object.keys(row) as (keyof Row)[]).every((field) => row[field] === existing[field]);
}

function plannedRow(
	cacheKey: string,
	existing: SlottedRow | undefined,
	plan: Plan,
	options: IntervalOptions,
	now: number,
): SlottedRow {
	if (plan.state) return restore(existing, newRow(cacheKey, plan, options, now), plan.state);
	if (existing?.oneOff) {
		// The render that was asked for still happens, and the row then lives on.
		const { nextRenderTime, ...recurring } = newRow(cacheKey, plan, options, now);
		return resumeAt(
			{ ...existing, ...recurring, oneOff: undefined },
			nextRenderTime > now ? nextRenderTime : undefined,
		);
	}
	const row = existing ? replan(existing, plan, options, now) : newRow(cacheKey, plan, options, now);
	return isOutdated(row, plan, options, now) ? reschedule(row, now) : row;
}

/** Whether a page that is not due has changed since it was last tried. */
function isOutdated(row: Row, plan: Plan, options: IntervalOptions, now: number): boolean {
	// Attempts that were given up count, or each import would start them over. An adopted row has no history, and was
	// presumably rendered one interval before it is due.
	const triedAt = lastTriedAt(row) ?? row.nextRenderTime - configuredInterval(options, row).intervalMs;
	return row.nextRenderTime > now && hasChangedSince(triedAt, plan, now);
}

/** A row of format 1 knows only when its jobs ended. */
function lastTriedAt(row: Row): number | undefined {
	if (row.failingSince === undefined) return row.renderGrantedAt ?? row.lastRenderedAt;
	return row.attemptGrantedAt ?? row.lastEndedAt;
}

function hasChangedSince(time: number, { lastModified, nextRenderTime }: Plan, now: number): boolean {
	return lastModified !== undefined && nextRenderTime === undefined && lastModified > time && lastModified <= now;
}

function newRow(cacheKey: string, plan: Plan, options: IntervalOptions, now: number): SlottedRow {
	const { offset, nextRenderTime } = plan;
	const fields = { cacheKey, ...planInterval({}, plan) };
	const firstSlot =
		offset === undefined ? now : slotAfter(offset, configuredInterval(options, fields).intervalMs, now - 1);
	return {
		...fields,
		nextRenderTime: nextRenderTime ?? firstSlot,
		slotAnchor: offset ?? anchorFor(cacheKey, nextRenderTime),
		normalHash: normalHashOf(options, cacheKey),
	};
}

/** A sitemap's cadence does not replace a row's own. It is kept behind that, and holds again once that is cleared. */
function planInterval(existing: Cadence, plan: Plan): Cadence {
	const fromSitemap = plan.fromSitemap ?? existing.fromSitemap ?? false;
	const cleared: Cadence = { effectiveInterval: existing.sitemapInterval, intervalSource: 'sitemap' };
	const kept = plan.clearInterval ? cleared : existing;
	const oldSource = intervalSourceOf(kept);
	const newSource = plan.intervalSource ?? impliedIntervalSource(plan.fromSitemap);
	const isReplaced = plan.interval !== undefined && (newSource === 'row' || oldSource !== 'row');
	const source = isReplaced ? newSource : oldSource;
	const oldOfSitemap = oldSource === 'sitemap' ? kept.effectiveInterval : kept.sitemapInterval;
	const ofSitemap = (newSource === 'sitemap' ? plan.interval : undefined) ?? oldOfSitemap;
	return {
		fromSitemap,
		effectiveInterval: isReplaced ? plan.interval : kept.effectiveInterval,
		intervalSource: source === impliedIntervalSource(fromSitemap) ? undefined : source,
		sitemapInterval: source === 'row' ? ofSitemap : undefined,
	};
}

function replan(existing: SlottedRow, plan: Plan, options: IntervalOptions, now: number): SlottedRow {
	const row: SlottedRow = adopt({ ...existing, ...planInterval(existing, plan) });
	const { intervalMs } = configuredInterval(options, row);
	if (plan.offset !== undefined && offsetOf(plan.offset, intervalMs) !== offsetOf(row.slotAnchor, intervalMs)) {
		row.slotAnchor = plan.offset;
	}

	if (intervalSourceOf(row) === 'row') row.adaptedInterval = undefined;

	const haveSlotsMoved =
		row.slotAnchor !== existing.slotAnchor ||
		row.adaptedInterval !== existing.adaptedInterval ||
		intervalMs !== configuredInterval(options, existing).intervalMs;
	const plannedAt = row.resumeAt ?? row.nextRenderTime;
	const firstNewSlot = haveSlotsMoved ? slotAfter(row.slotAnchor, intervalMs, now) : Infinity;
	const dueAt = plan.nextRenderTime ?? Math.min(plannedAt, firstNewSlot);
	if (dueAt === plannedAt) return row;
	return plan.nextRenderTime === undefined && row.resumeAt !== undefined
		? resumeAt(row, dueAt)
		: reschedule(row, dueAt);
}
