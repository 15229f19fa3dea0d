/** A row of the schedule as the adaptive policy sees it, and the moves that the policy may make of a waiting row. */
import type { Options } from '../../../protocol/options.ts';
import type { PageHits } from '../../../protocol/serving.ts';
import type { Row, SlottedRow } from '../row.ts';
import { intervalUnder, ruleForKey } from '../rules.ts';
import { slotAfter, spreadAnchor } from '../slots.ts';
import { countHits, newHistory, type History, type Priors } from './history.ts';
import { ladderOf, type Ladder } from './ladder.ts';
import { decodeLearned, type Learned } from './learned.ts';
import type { AdaptivePage, Timing } from './policy.ts';
import { isAtRest, phaseOf } from '../phase.ts';
import { move, resumeAt } from '../transitions.ts';

export type CadenceOptions = Pick<
	Options,
	'adaptive' | 'minInterval' | 'maxInterval' | 'defaultInterval' | 'recheckInterval' | 'rules'
>;

export interface RowPage extends AdaptivePage {
	row: SlottedRow;
	history: Learned | undefined;
}

export function toPage(row: SlottedRow, options: CadenceOptions, ladder = ladderFor(row, options)): RowPage {
	return {
		row,
		ladder,
		history: decodeLearned(row.learned),
		spreadAnchor: spreadAnchor(row.cacheKey),
		intervalMs: row.adaptedInterval ?? ladder.configuredMs,
		dueAt: row.nextRenderTime,
	};
}

/** A page that does not adapt has a ladder of one step. */
function ladderFor(row: Row, options: CadenceOptions): Ladder {
	if (row.parkedUntil === row.nextRenderTime) return fixedLadder(options.recheckInterval);
	const ladder = ladderOnceRendered(row, options);
	return row.lastOutcome === 'redirected' ? fixedLadder(ladder.configuredMs) : ladder;
}

/** A good result ends a parking or a redirect. */
export function ladderOnceRendered(row: Row, options: CadenceOptions): Ladder {
	const rule = ruleForKey(options, row.cacheKey);
	const { intervalMs, source } = intervalUnder(rule, row, options.defaultInterval);
	if (options.adaptive === false || source === 'row') return fixedLadder(intervalMs);
	return ladderOf(intervalMs, rule?.minInterval ?? options.minInterval, rule?.maxInterval ?? options.maxInterval);
}

function fixedLadder(intervalMs: number): Ladder {
	return ladderOf(intervalMs, intervalMs, intervalMs);
}

/** A total that has fallen was started again. */
export function hitsSinceLook({ hitTotal }: Learned, total = 0): number {
	return total >= hitTotal ? total - hitTotal : total;
}

/** For a page that has no history yet. Its hits may have been counted long before adaptive cadence was turned on. */
export function firstHistory({ ladder }: RowPage, lookedAt: number, hits: PageHits | undefined, now: number): History {
	const history = newHistory(lookedAt);
	return hits
		? { ...history, hits: hits.hits, countedMs: Math.max(ladder.configuredMs, now - hits.firstHitAt) }
		: history;
}

/** The page's history with the hits that have come since its last look. */
export function historyWithHits(page: RowPage, total: PageHits, priors: Priors, now: number): History {
	const { history, row, ladder } = page;
	if (!history) return firstHistory(page, row.lastRenderedAt ?? now, total, now);
	return { ...history, ...countHits(history, hitsSinceLook(history, total.hits), now, priors, ladder.configuredMs) };
}

/** Whether the row waits for a time that its last good result gave it. A time that somebody else chose stays. */
export function isMovable(row: Row, now: number): boolean {
	const isOurTime = row.occurrence === row.nextRenderTime && row.parkedUntil === undefined;
	return isOurTime && row.nextRenderTime > now && row.failingSince === undefined && isAtRest(phaseOf(row, now));
}

export function withTiming(row: Row, { intervalMs, dueAt }: Timing): Row {
	return move({ ...row, adaptedInterval: intervalMs }, dueAt);
}

/** The row back on its configured slots. What was learned stays. */
export function withConfiguredCadence({ row, ladder }: RowPage, now: number): Row {
	const restored = { ...row, adaptedInterval: undefined };
	const slot = slotAfter(row.slotAnchor, ladder.configuredMs, now);
	if (isMovable(row, now)) return move(restored, slot);
	return row.resumeAt !== undefined && row.resumeAt !== row.parkedUntil ? resumeAt(restored, slot) : restored;
}
