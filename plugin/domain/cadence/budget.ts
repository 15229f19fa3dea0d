/**
 * Holds the budget. Each survey gives the pace at which the pages would cost just that. What is spent beyond it, on an
 * import, on retries or on pages that were pulled forward, is a debt, which a slower pace then repays.
 */
import { DAY_MS } from '../../../protocol/limits.ts';
import type { Priors } from './history.ts';
import type { Model } from './policy.ts';
import { FIRST_PRIORS } from './priors.ts';
import { paceFor, Survey, type Findings } from './survey.ts';

export interface Steering extends Model {
	/** Whether so much is owed that due pages have to wait. */
	isOverdrawn: boolean;
}

/** Rounding to the ladder must not tip the long run over the budget. */
const AIM = 0.995;
/** A share of what the budget allows in one period. */
const MAX_CREDIT = 0.04;
/** A share of the budget, for work that no pace can slow: the first renders of an import, or those that checks no longer save. */
const MAX_OVERDRAFT = 0.055;
/** A change of pace takes about a period to tell, so repaying any faster than this would oscillate. */
const REPAID_PER_PERIOD = 0.5;
/** The most that a debt takes off the pace. Repaying must not itself miss the budget by a tenth. */
const MAX_REPAYMENT = 0.07;
/** Bounds the pace while no pace meets the budget. It is about a year over a second. */
const MAX_PACE = 2 ** 25;

export class BudgetController {
	/** Full renders a millisecond. Unset, the budget is what the configured cadences would cost. */
	limit: number | undefined;
	/** In full renders. Below 0 it is a credit. */
	debt = 0;
	/** Of the last survey that began with priors. */
	findings: Findings | undefined;
	/** Undefined until the first survey, which finds nothing else and so needs only a sample of the pages. */
	priors: Priors | undefined;
	#pace = 1;

	/** Full renders a millisecond. */
	get budget(): number {
		return this.limit ?? this.findings?.configuredSpend ?? 0;
	}

	startSurvey(): Survey {
		return new Survey({ priors: this.priors ?? FIRST_PRIORS, pace: this.#pace });
	}

	finishSurvey({ findings }: Survey): void {
		if (this.priors) {
			this.findings = findings;
			this.#setPace(findings);
		}
		this.priors = findings.nextPriors;
	}

	/** Takes in that `spent` full renders were spent in the last `elapsedMs`. Undefined while `findings` is. */
	steer(spent: number, elapsedMs: number, dueRows = 0): Steering | undefined {
		const { findings } = this;
		if (!findings) return undefined;
		const { allowance, periodBudget } = this.#termsOf(findings);
		let [maxCredit, maxDebt] = [MAX_CREDIT * periodBudget, MAX_OVERDRAFT * allowance * DAY_MS];
		if (this.limit === undefined) {
			// The configured cadences may bunch their slots, so pages that keep them are charged evenly.
			spent += findings.fixedSpend * elapsedMs;
			// They would also catch up after a stop, so what a waiting page has not spent is kept for it.
			maxCredit += dueRows;
			// Among few pages, chance alone runs up a larger share.
			maxDebt = Math.max(MAX_OVERDRAFT * periodBudget, Math.sqrt(periodBudget));
		}
		this.debt = Math.min(allowance * DAY_MS, Math.max(-maxCredit, this.debt + spent - allowance * elapsedMs));
		this.#setPace(findings);
		return { priors: findings.priors, pace: this.#pace, isOverdrawn: this.debt > maxDebt };
	}

	/** A period is the mean interval that the budget allows, and at most a day. */
	#termsOf({ curve, pages }: Findings): { allowance: number; periodBudget: number } {
		// What `maxInterval` forces is no debt, since nothing could repay it.
		const allowance = Math.max(this.budget * AIM, curve[0].spend);
		return { allowance, periodBudget: Math.min(pages, allowance * DAY_MS) };
	}

	#setPace(findings: Findings): void {
		if (findings.adaptablePages === 0) return;
		const { periodBudget } = this.#termsOf(findings);
		// With full credit the pace spends the whole budget, so the credit builds up again after it was used.
		const repayment = Math.min(MAX_REPAYMENT, REPAID_PER_PERIOD * (this.debt / periodBudget + MAX_CREDIT));
		const pace = paceFor(findings.curve, this.budget * AIM * (1 - Math.max(0, repayment)));
		this.#pace = Math.min(MAX_PACE, Math.max(1 / MAX_PACE, pace));
	}
}
