/** What one render or check teaches about a row, and when the page is to be looked at next. */
import type { PageHits } from '../../../protocol/serving.ts';
import type { Row, SlottedRow } from '../row.ts';
import type { Look } from './history.ts';
import { isAdaptable, withinBounds } from './ladder.ts';
import { encodeLearned, type Learned } from './learned.ts';
import { learn, nextTiming, repeatedTiming, type Model, type Timing } from './policy.ts';
import { FIRST_PRIORS } from './priors.ts';
import {
	firstHistory,
	hitsSinceLook,
	ladderOnceRendered,
	toPage,
	type CadenceOptions,
	type RowPage,
} from './row-page.ts';
import { isAtRest, phaseOf } from '../phase.ts';
import { move } from '../transitions.ts';

export interface Observation {
	isCheck: boolean;
	/** Whether a full render came with a record of its inputs. */
	hasRecord: boolean;
	/** Undefined if no content came. */
	fingerprint: number | undefined;
	/** As the renderer reported it. */
	durationMs: number | undefined;
	hits: PageHits | undefined;
}

export interface Adaptation {
	learned: string;
	/** Undefined if the page keeps its configured slots. */
	timing: Timing | undefined;
	/** In full renders. */
	cost: number;
	/** False for a first render, for one that was asked for, and for a page that keeps its slots. */
	wasPlanned: boolean;
}

/** What one result means for its row, once the fingerprint of its content is known. */
export type Learner = (row: SlottedRow, fingerprint: number | undefined) => Adaptation;

/** However quick a check is, its job still passes through the queue. */
const MIN_CHECK_COST = 0.001;
/** For a renderer that does not say how long it took. */
const USUAL_CHECK_COST = 0.02;

/** `row` is as the result found it. Without `model`, as just after a start, the page keeps the interval that it had. */
export function adapt(
	row: SlottedRow,
	observation: Observation,
	model: Model | undefined,
	options: CadenceOptions,
	now: number,
): Adaptation {
	const page = toPage(row, options, ladderOnceRendered(row, options));
	const { isCheck, fingerprint, durationMs, hits } = observation;
	const before = page.history;
	const look = before && toLook(before, observation, now);
	const history = look ? learn(page, look, model?.priors ?? FIRST_PRIORS) : firstHistory(page, now, hits, now);
	// This runs for every result, and V8 is slow to add fields to a spread.
	const learned = encodeLearned(
		Object.assign(history, {
			fingerprint: fingerprint ?? before?.fingerprint ?? 0,
			hitTotal: hits?.hits ?? 0,
			renderMs: (isCheck ? undefined : durationMs) ?? before?.renderMs ?? 0,
		}),
	);
	let timing: Timing | undefined;
	if (isAdaptable(page.ladder)) timing = model ? nextTiming(page, history, model, now) : keptTiming(page, now);
	return {
		learned,
		timing,
		cost: look?.cost ?? (isCheck ? USUAL_CHECK_COST : 1),
		wasPlanned: before !== undefined && timing !== undefined && !wasAskedFor(row),
	};
}

/** Puts an adapted time in place of the configured slot that the result settled the row on. */
export function withAdaptation(before: Row, settled: Row, { learned, timing }: Adaptation, now: number): Row {
	const row = { ...settled, learned, adaptedInterval: timing?.intervalMs };
	// A row that stays due, or that returns to the time that render-now displaced, is not put off.
	if (!timing || !isAtRest(phaseOf(row, now))) return row;
	const keepsItsTime = row.nextRenderTime === before.resumeAt && row.nextRenderTime <= timing.dueAt;
	return keepsItsTime ? row : move(row, timing.dueAt);
}

function keptTiming(page: RowPage, now: number): Timing | undefined {
	if (page.row.adaptedInterval === undefined) return undefined;
	return repeatedTiming(page, withinBounds(page.ladder, page.intervalMs), now);
}

function wasAskedFor(row: Row): boolean {
	return (row.requestedAt ?? row.invalidatedAt ?? row.owesCheck) !== undefined || row.occurrence !== row.nextRenderTime;
}

function toLook(before: Learned, observation: Observation, now: number): Look {
	const { isCheck, hasRecord, fingerprint, durationMs, hits } = observation;
	const canCompare = fingerprint !== undefined && before.fingerprint !== 0;
	const differs = canCompare ? fingerprint !== before.fingerprint : undefined;
	return {
		at: now,
		hits: hitsSinceLook(before, hits?.hits),
		hasChanged: isCheck ? false : differs,
		cost: isCheck ? checkCost(durationMs, before.renderMs) : 1,
		isCheckable: isCheck || hasRecord,
	};
}

function checkCost(durationMs: number | undefined, renderMs: number): number {
	if (durationMs === undefined || renderMs === 0) return USUAL_CHECK_COST;
	return Math.min(1, Math.max(MIN_CHECK_COST, durationMs / renderMs));
}
