/** What `status` says about adaptive cadence: the share of hits that get a current page, now and under other budgets. */
import type { AdaptiveStatus } from '../../protocol/cadence.ts';
import { HOUR_MS } from '../../protocol/limits.ts';
import { rounded } from '../../protocol/words.ts';
import { estimate, type Model } from '../domain/cadence/policy.ts';
import type { RowPage } from '../domain/cadence/row-page.ts';
import { intervalAt, PACE_FACTORS, type Findings } from '../domain/cadence/survey.ts';

/** Shares lie close to 1, so they need more digits than other figures. */
const SHARE_DIGITS = 6;

export class OutlookTally {
	readonly #model: Model;
	#hits = 0;
	/** By each page's real age, at its configured cadence, and at each pace of the survey's curve. */
	readonly #freshHits = { present: 0, configured: 0, byPace: PACE_FACTORS.map(() => 0) };
	#timedPages = 0;
	#totalRenderMs = 0;

	constructor(model: Model) {
		this.#model = model;
	}

	add(page: RowPage, now: number): void {
		const { history, ladder } = page;
		if (history === undefined) return;
		const estimated = estimate(page, this.#model.priors);
		const hitsPerMs = estimated.hits / ladder.configuredMs;
		const changesPerMs = estimated.changes / ladder.configuredMs;
		this.#hits += hitsPerMs;
		this.#freshHits.present += hitsPerMs * Math.exp(-changesPerMs * Math.max(0, now - history.lookedAt));
		this.#freshHits.configured += hitsPerMs * freshShareAt(estimated.changes);
		for (const [point, factor] of PACE_FACTORS.entries()) {
			const intervalMs = intervalAt(page, estimated, this.#model.pace * factor);
			this.#freshHits.byPace[point] += hitsPerMs * freshShareAt(changesPerMs * intervalMs);
		}
		if (history.renderMs > 0) this.#timedPages++;
		this.#totalRenderMs += history.renderMs;
	}

	/** `budget` is in full renders a millisecond. */
	toStatus({ curve, plannedSpend }: Findings, budget: number, now: number): AdaptiveStatus {
		const { present, configured, byPace } = this.#freshHits;
		const isKnown = this.#hits > 0;
		const shareOf = (hits: number): number => Number((hits / this.#hits).toFixed(SHARE_DIGITS));
		const points = byPace.map((hits, point) => ({
			rendersPerHour: rounded(curve[point].spend * HOUR_MS),
			freshShare: shareOf(hits),
		}));
		return {
			surveyedAt: now,
			budgetPerHour: rounded(budget * HOUR_MS),
			plannedPerHour: rounded(plannedSpend * HOUR_MS),
			freshShare: isKnown ? shareOf(present) : null,
			configuredFreshShare: isKnown ? shareOf(configured) : null,
			renderTimeMs: this.#timedPages > 0 ? rounded(this.#totalRenderMs / this.#timedPages) : null,
			// The curve is flat where every page is at a bound.
			forecast: points.filter((one, point) => isKnown && one.rendersPerHour !== points[point - 1]?.rendersPerHour),
		};
	}
}

/** The share of the time that a page is current, if it changes at random, this often between two looks. */
function freshShareAt(changes: number): number {
	return -Math.expm1(-changes) / changes;
}
