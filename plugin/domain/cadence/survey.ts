/** One pass over all of a node's pages, which finds what they would cost at each of several paces. */
import type { Priors } from './history.ts';
import { isAdaptable, withinBounds } from './ladder.ts';
import { estimate, type AdaptivePage, type Estimate, type Model } from './policy.ts';
import { PriorsTally } from './priors.ts';

export interface CurvePoint {
	pace: number;
	/** Full renders a millisecond. */
	spend: number;
}

export interface Findings {
	pages: number;
	adaptablePages: number;
	/** Full renders a millisecond, at the configured cadences. */
	configuredSpend: number;
	/** The same at the intervals in force. */
	plannedSpend: number;
	/** The part of that which goes to the pages that keep their slots. */
	fixedSpend: number;
	/** In order of pace. It holds only with `priors`. */
	curve: CurvePoint[];
	priors: Priors;
	/** What this pass found, for the next one to start from. */
	nextPriors: Priors;
}

/** The paces to try, as multiples of the one in force. They are dense near it, where the budget is most likely met. */
export const PACE_FACTORS = [1 / 256, 1 / 16, 1 / 4, 1 / 2, 0.8, 1, 1.25, 2, 4, 16, 256];

export class Survey {
	readonly model: Model;
	readonly #tally = new PriorsTally();
	readonly #spends = new Float64Array(PACE_FACTORS.length);
	readonly #totals = { pages: 0, adaptablePages: 0, configuredSpend: 0, plannedSpend: 0, fixedSpend: 0 };

	constructor(model: Model) {
		this.model = model;
	}

	add(page: AdaptivePage): void {
		const { ladder, history } = page;
		if (history) this.#tally.add(history, ladder.configuredMs);
		const estimated = estimate(page, this.model.priors);
		this.#totals.pages++;
		if (isAdaptable(ladder)) this.#totals.adaptablePages++;
		else this.#totals.fixedSpend += estimated.cost / page.intervalMs;
		this.#totals.configuredSpend += 1 / ladder.configuredMs;
		this.#totals.plannedSpend += estimated.cost / page.intervalMs;
		for (let point = 0; point < PACE_FACTORS.length; point++) {
			this.#spends[point] += estimated.cost / intervalAt(page, estimated, this.model.pace * PACE_FACTORS[point]);
		}
	}

	get findings(): Findings {
		return {
			...this.#totals,
			curve: PACE_FACTORS.map((factor, point) => ({ pace: this.model.pace * factor, spend: this.#spends[point] })),
			priors: this.model.priors,
			nextPriors: this.#tally.priors,
		};
	}
}

/** Before it is rounded to a step of the ladder. */
export function intervalAt({ ladder }: AdaptivePage, { weight }: Estimate, pace: number): number {
	return withinBounds(ladder, ladder.configuredMs / (pace * weight));
}

/** The pace that spends this much, or that comes closest. */
export function paceFor(curve: readonly CurvePoint[], spend: number): number {
	const above = curve.findIndex((point) => point.spend > spend);
	const isFlat = curve[0].spend === curve.at(-1)!.spend;
	if (isFlat) return above === 0 ? curve[0].pace : curve.at(-1)!.pace;
	// Where every page is at a bound the curve is flat. The innermost point of such a stretch is the quickest to leave.
	if (above === 0) return curve.findLast((point) => point.spend === curve[0].spend)!.pace;
	if (above < 0) return curve.find((point) => point.spend === curve.at(-1)!.spend)!.pace;
	const [low, high] = [curve[above - 1], curve[above]];
	const part = Math.log(spend / low.spend) / Math.log(high.spend / low.spend);
	return low.pace * (high.pace / low.pace) ** part;
}
