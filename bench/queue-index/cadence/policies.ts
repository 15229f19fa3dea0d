import { DAY_MS } from '../../../protocol/limits.ts';
import { slotAfter, spreadAnchor } from '../../../plugin/domain/slots.ts';
import { BudgetController, type Steering } from '../../../plugin/domain/cadence/budget.ts';
import type { Look } from '../../../plugin/domain/cadence/history.ts';
import { withinBounds, type Ladder } from '../../../plugin/domain/cadence/ladder.ts';
import { FIRST_PRIORS } from '../../../plugin/domain/cadence/priors.ts';
import {
	learn,
	nextTiming,
	repeatedTiming,
	revisedTiming,
	type AdaptivePage,
	type Timing,
} from '../../../plugin/domain/cadence/policy.ts';
import { LADDER, STEP_MS, type Policy, type PolicyFactory, type Reschedule } from './replay.ts';

/** A node surveys its pages at least twice an hour, which would make the replay slow. */
const SURVEY_GAP_MS = DAY_MS;

/** The defaults of Nutch's AdaptiveFetchSchedule. */
const NUTCH = { growth: 1.4, shrinkage: 0.8, syncRate: 0.3 };

export const fixedDaily: PolicyFactory = (_keys, _start, reschedule) => ({
	onLook: (page, { at }) => reschedule(page, at + DAY_MS),
});

/** Nutch's rule, within our bounds. It knows neither hits nor a budget. */
export const nutch: PolicyFactory = (keys, start, reschedule) => {
	const intervals = new Float64Array(keys.length).fill(DAY_MS);
	const changedAt = new Float64Array(keys.length).fill(start);
	return {
		onLook(page, { at, hasChanged }): void {
			if (hasChanged) changedAt[page] = at;
			const quietMs = at - changedAt[page];
			const scaledMs = intervals[page] * (hasChanged ? NUTCH.shrinkage : NUTCH.growth);
			intervals[page] = withinBounds(LADDER, Math.max(scaledMs, quietMs));
			const earlierMs = Math.min(quietMs, intervals[page]) * NUTCH.syncRate;
			reschedule(page, at + intervals[page] - earlierMs);
		},
	};
};

export const adaptive: PolicyFactory = (keys, start, reschedule) => new AdaptivePolicy(keys, start, reschedule);

/** With other bounds, and a budget in full renders a millisecond. */
export function adaptiveWithin(ladder: Ladder, limit: number): PolicyFactory {
	return (keys, start, reschedule) => new AdaptivePolicy(keys, start, reschedule, ladder, limit);
}

type ReplayedPage = AdaptivePage & { index: number };

/** Calls the policy as the plugin does, with an array in place of the table. */
class AdaptivePolicy implements Policy {
	readonly #pages: ReplayedPage[];
	readonly #reschedule: Reschedule;
	readonly #controller = new BudgetController();
	#steering: Steering | undefined;
	#surveyAt = 0;

	constructor(keys: readonly string[], start: number, reschedule: Reschedule, ladder = LADDER, limit?: number) {
		this.#controller.limit = limit;
		this.#reschedule = reschedule;
		this.#pages = keys.map((key, index) => ({
			index,
			ladder,
			history: undefined,
			spreadAnchor: spreadAnchor(key),
			intervalMs: DAY_MS,
			dueAt: slotAfter(spreadAnchor(key), DAY_MS, start),
		}));
	}

	onLook(index: number, look: Look): void {
		const page = this.#pages[index];
		const steering = this.#steering;
		const history = learn(page, look, steering?.priors ?? FIRST_PRIORS);
		this.#move(
			page,
			steering ? nextTiming(page, history, steering, look.at) : repeatedTiming(page, page.intervalMs, look.at),
		);
		page.history = history;
	}

	onStep(now: number, renders: number): void {
		const isSurveying = now >= this.#surveyAt || this.#steering === undefined;
		if (isSurveying) {
			const survey = this.#controller.startSurvey();
			for (const page of this.#pages) {
				survey.add(page);
				const timing = this.#steering && revisedTiming(page, this.#steering, now);
				if (timing) this.#move(page, timing);
			}
			this.#controller.finishSurvey(survey);
			this.#surveyAt = now + SURVEY_GAP_MS;
		}
		this.#steering = this.#controller.steer(renders, STEP_MS);
	}

	#move(page: ReplayedPage, { intervalMs, dueAt }: Timing): void {
		page.intervalMs = intervalMs;
		page.dueAt = dueAt;
		this.#reschedule(page.index, dueAt);
	}
}
