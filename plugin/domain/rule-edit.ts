/** What an edit of `rules` does to a row that exists. */
import { isDeepStrictEqual } from 'node:util';
import { splitCacheKey } from '../../protocol/cache-key.ts';
import type { Rule } from '../../protocol/rules.ts';
import { phaseOf } from './phase.ts';
import { intervalFieldsOf, normalizeRow, toWhole, type Row, type StoredRow } from './row.ts';
import { intervalUnder, normalHashOf, ruleFor, type IntervalOptions } from './rules.ts';
import { slotAfter } from './slots.ts';
import { move, reschedule, resumeAt } from './transitions.ts';

export interface RuleEdit {
	rules: Rule[];
	/** The lists of rules that a row may still follow. There are several if an edit cut the walk of another short. */
	earlier: Rule[][];
	editedAt: number;
}

/** A page that matches none of these has the same rule as before. */
export function editedPatterns({ rules, earlier }: RuleEdit): string[] {
	return [...new Set(earlier.flatMap((before) => withoutSharedEnds(before, rules)).map(({ match }) => match))];
}

/**
 * A row whose cadence has changed moves to its first new slot, if that is sooner. Any other keeps its time, which its
 * caller may have chosen. Undefined if the row needs no change.
 */
export function followRuleEdit(
	key: string,
	stored: StoredRow,
	{ rules, earlier, editedAt }: RuleEdit,
	{ defaultInterval }: IntervalOptions,
	now: number,
): Row | undefined {
	if (stored.oneOff === true) return undefined;
	const { url } = splitCacheKey(key);
	const fields = intervalFieldsOf(stored);
	const intervalWith = (list: Rule[]): number =>
		intervalUnder(ruleFor({ rules: list }, url), fields, defaultInterval).intervalMs;
	const intervalMs = intervalWith(rules);
	const hasNewCadence = earlier.some((before) => intervalWith(before) !== intervalMs);
	const normalHash = url.includes('?') ? normalHashOf({ rules }, key) : toWhole(stored.normalHash);
	const hasNewHash = normalHash !== toWhole(stored.normalHash);
	const row = hasNewCadence || hasNewHash ? normalizeRow(key, stored) : undefined;
	if (!row) return undefined;

	row.normalHash = normalHash;
	const slot = slotAfter(row.slotAnchor, intervalMs, Math.max(editedAt, row.lastEndedAt ?? editedAt));
	const plannedAt = row.resumeAt ?? row.nextRenderTime;
	// Moving a row that is due already would void its lease.
	const isSooner = hasNewCadence && Math.max(slot, now) < plannedAt && plannedAt !== row.parkedUntil;
	if (!isSooner) return hasNewHash ? row : undefined;
	// Adaptive cadence takes the row up again at its next render.
	row.adaptedInterval = undefined;
	if (row.resumeAt !== undefined) return resumeAt(row, slot);
	return phaseOf(row, now) === 'dormant' ? move(row, slot) : reschedule(row, slot);
}

/** The rules of both lists that lie between their common start and their common end. */
function withoutSharedEnds(one: readonly Rule[], other: readonly Rule[]): Rule[] {
	const shortest = Math.min(one.length, other.length);
	let [start, end] = [0, 0];
	while (start < shortest && isDeepStrictEqual(one[start], other[start])) start++;
	while (start + end < shortest && isDeepStrictEqual(one.at(-1 - end), other.at(-1 - end))) end++;
	return [one, other].flatMap((rules) => rules.slice(start, rules.length - end));
}
