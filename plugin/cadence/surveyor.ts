/** The leader's slow walk over this node's pages, which finds the pace that the budget allows. */
import { HOUR_MS, MINUTE_MS } from '../../protocol/limits.ts';
import type { Options } from '../../protocol/options.ts';
import type { BudgetController } from '../domain/cadence/budget.ts';
import { revisedTiming } from '../domain/cadence/policy.ts';
import { isMovable, withTiming, type RowPage } from '../domain/cadence/row-page.ts';
import { isSameList } from '../domain/ownership.ts';
import { phaseOf } from '../domain/phase.ts';
import type { Row } from '../domain/row.ts';
import { ownersOf } from '../sync/owners.ts';
import type { Context } from '../sync/context.ts';
import { moveRows, ownPages, restoreIfFixed } from './move-rows.ts';
import { OutlookTally } from './outlook.ts';

const POLL_MS = 100;
/** The share of its thread's time that a survey takes: as a rule, and while there is no pace that fits this node's rows. */
const TIME_SHARE = 0.04;
const HURRIED_TIME_SHARE = 0.25;
/** Small batches keep each stretch of work short. */
const SCAN_ROWS = 250;
/** A stall of the thread is no work to rest from. */
const MAX_REST_MS = 1000;
const SAMPLED_PAGES = 10_000;
const GAP_PER_PAGE_MS = 0.5;
const MIN_GAP_MS = 250;
const MAX_GAP_MS = 30 * MINUTE_MS;

export class Surveyor {
	/** The owners among which the rows were divided during the last survey. */
	owners: string[] = [];
	readonly #context: Context;
	readonly #controller: BudgetController;
	readonly #signal: AbortSignal;
	#options: Options | undefined;
	#nextAt = 0;

	constructor(context: Context, controller: BudgetController, signal: AbortSignal) {
		this.#context = context;
		this.#controller = controller;
		this.#signal = signal;
	}

	/** Resolves to how long to sleep. */
	async pass(): Promise<number> {
		const { clock, options } = this.#context;
		if (options().adaptive === false) return POLL_MS;
		const isHurried = !this.#controller.findings || !isSameList(ownersOf(this.#context), this.owners);
		if (!isHurried && options() === this.#options && clock.monotonic() < this.#nextAt) return POLL_MS;
		await this.#survey(isHurried ? HURRIED_TIME_SHARE : TIME_SHARE);
		return 0;
	}

	async #survey(timeShare: number): Promise<void> {
		const context = this.#context;
		const controller = this.#controller;
		const { memory, store, clock } = context;
		const [options, owners] = [context.options(), ownersOf(context)];
		const isOutdated = (): boolean => context.options().adaptive === false || !isSameList(ownersOf(context), owners);
		const survey = controller.startSurvey();
		const outlook = new OutlookTally(survey.model);
		let resumedAt = clock.monotonic();
		for await (const rows of store.schedule.scanRows(SCAN_ROWS)) {
			const pages = ownPages(
				context,
				rows.filter(([, row]) => phaseOf(row, clock.now()) !== 'dormant'),
			);
			const now = clock.now();
			for (const page of pages) {
				survey.add(page);
				outlook.add(page, now);
			}
			const workMs = clock.monotonic() - resumedAt;
			await this.#revise(pages);
			await clock.sleep(Math.min(MAX_REST_MS, workMs / timeShare - workMs));
			resumedAt = clock.monotonic();
			this.#signal.throwIfAborted();
			if (isOutdated()) return;
			if (!controller.priors && survey.findings.pages >= SAMPLED_PAGES) break;
		}
		[this.#options, this.owners] = [options, owners];
		controller.limit = limitOf(context, owners);
		controller.finishSurvey(survey);
		const { findings, budget } = controller;
		if (!findings) return;
		memory.cadence.publishOutlook(outlook.toStatus(findings, budget, clock.now()));
		this.#nextAt = clock.monotonic() + Math.min(MAX_GAP_MS, Math.max(MIN_GAP_MS, findings.pages * GAP_PER_PAGE_MS));
	}

	/** Moves the waiting pages whose interval a larger budget or an edit of the options has made far too long. */
	#revise(pages: readonly RowPage[]): Promise<void> {
		const steering = this.#context.memory.cadence.steering();
		const hasten = (page: RowPage, now: number): Row | undefined => {
			const timing = steering && isMovable(page.row, now) ? revisedTiming(page, steering, now) : undefined;
			return timing && withTiming(page.row, timing);
		};
		return moveRows(this.#context, pages, (page, now) => restoreIfFixed(page, now) ?? hasten(page, now));
	}
}

/** Full renders a millisecond. Each owner has an equal share of the rows, and so gets an equal share of a stated budget. */
export function limitOf({ node, options }: Context, owners: readonly string[]): number | undefined {
	const { adaptive } = options();
	if (typeof adaptive !== 'object') return undefined;
	return owners.includes(node) ? adaptive.rendersPerHour / HOUR_MS / owners.length : 0;
}
