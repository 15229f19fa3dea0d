/**
 * The adaptive policy. A page that gets h hits and λ changes serves about hλT/2 stale hits at an interval of T. For a
 * fixed budget, their sum is least when each page is looked at in proportion to the root of hλ over the cost of a look.
 */
import { slotAfter } from '../slots.ts';
import {
	changeRateOf,
	costOf,
	hitRateOf,
	isAlwaysChanging,
	newHistory,
	withLook,
	type History,
	type Look,
	type Priors,
} from './history.ts';
import { stepNear, type Ladder } from './ladder.ts';

export interface Timing {
	intervalMs: number;
	dueAt: number;
}

/** What the policy knows of a row. */
export interface AdaptivePage extends Timing {
	ladder: Ladder;
	/** Undefined until its first look. */
	history: History | undefined;
	/** Differs between pages. It spreads them over an interval, and over the steps of the ladder. */
	spreadAnchor: number;
}

/** What the policy knows of all pages together. */
export interface Model {
	priors: Priors;
	/** Looks a configured interval at an average page. The budget sets it. */
	pace: number;
}

/** Counts a configured interval, and the page's claim on the budget, which is 1 for an average page. */
export interface Estimate {
	hits: number;
	changes: number;
	cost: number;
	weight: number;
}

const NO_HISTORY = newHistory(0);
/**
 * No interval keeps a page current that differs at every render, and a few such pages could take the whole budget. They
 * count as changing at most this many times as often as the average.
 */
const MOST_FUTILE_CHANGES = 16;
const DITHER_LEVELS = 997;
/** Pages whose interval grows by this factor take a new place in it, or they would all fall silent together. */
const RESPREAD_FACTOR = 1.5;
/** A page is pulled forward only if its interval shrinks by this factor, since that takes a write of its own. */
const PULL_FACTOR = 2;

export function estimate(page: AdaptivePage, priors: Priors, history = page.history ?? NO_HISTORY): Estimate {
	const hits = hitRateOf(history, priors, page.ladder.configuredMs);
	const changes = changeRateOf(history, priors, page.ladder.configuredMs);
	const cost = costOf(history);
	const relativeChanges = Math.min(
		changes / priors.changes,
		isAlwaysChanging(history) ? MOST_FUTILE_CHANGES : Infinity,
	);
	return { hits, changes, cost, weight: Math.sqrt(((hits / priors.hits) * relativeChanges) / cost) };
}

export function learn({ history, ladder }: AdaptivePage, look: Look, priors: Priors): History {
	return history ? withLook(history, look, priors, ladder.configuredMs) : newHistory(look.at);
}

/** When to look again at a page that has just been looked at, and now has this history. */
export function nextTiming(page: AdaptivePage, history: History, model: Model, now: number): Timing {
	const intervalMs = intervalFor(page, history, model);
	const needsNewPlace = page.history === undefined || intervalMs > page.intervalMs * RESPREAD_FACTOR;
	return needsNewPlace ? spreadTiming(page, intervalMs, now, now) : repeatedTiming(page, intervalMs, now);
}

/** Counting from the due time keeps short waits in the queue from adding up. */
export function repeatedTiming({ dueAt }: Timing, intervalMs: number, now: number): Timing {
	const isOnTime = dueAt <= now && now - dueAt < intervalMs / 2;
	return { intervalMs, dueAt: (isOnTime ? dueAt : now) + intervalMs };
}

/** A sooner timing for a waiting page, if the budget has grown or its bounds have narrowed since its last look. */
export function revisedTiming(page: AdaptivePage, model: Model, now: number): Timing | undefined {
	const { history } = page;
	if (history === undefined || page.dueAt <= now) return undefined;
	const intervalMs = intervalFor(page, history, model);
	if (intervalMs * PULL_FACTOR > page.intervalMs && page.intervalMs <= page.ladder.maxMs) return undefined;
	return ifSooner(spreadTiming(page, intervalMs, history.lookedAt, now), page);
}

/** A sooner timing for a waiting page, if it has become popular. This `history` has its hits up to now. */
export function popularTiming(page: AdaptivePage, history: History, model: Model, now: number): Timing | undefined {
	const intervalMs = intervalFor(page, history, model);
	if (intervalMs > Math.max(page.ladder.minMs, page.intervalMs / PULL_FACTOR)) return undefined;
	return ifSooner({ intervalMs, dueAt: Math.max(now, history.lookedAt + intervalMs) }, page);
}

/** For a step that many pages take together. Each gets a place of its own in the new interval. */
function spreadTiming(page: AdaptivePage, intervalMs: number, lookedAt: number, now: number): Timing {
	return { intervalMs, dueAt: Math.max(lookedAt + page.ladder.minMs, slotAfter(page.spreadAnchor, intervalMs, now)) };
}

function ifSooner(timing: Timing, present: Timing): Timing | undefined {
	return timing.dueAt < present.dueAt && timing.intervalMs < present.intervalMs ? timing : undefined;
}

function intervalFor(page: AdaptivePage, history: History, { priors, pace }: Model): number {
	const idealMs = page.ladder.configuredMs / (pace * estimate(page, priors, history).weight);
	return stepNear(page.ladder, idealMs, ((page.spreadAnchor % DITHER_LEVELS) + 0.5) / DITHER_LEVELS);
}
