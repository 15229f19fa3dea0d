/** The same month under adaptive cadence. A node cannot hurry its clock, so its policy is replayed with measured costs. */
import { DAY_MS, HOUR_MS } from '../../../protocol/limits.ts';
import { ladderOf } from '../../../plugin/domain/cadence/ladder.ts';
import { seededRandom, type Random } from '../cadence/hits.ts';
import { adaptiveWithin, fixedDaily } from '../cadence/policies.ts';
import { replay, type PolicyFactory } from '../cadence/replay.ts';
import type { Trace } from '../cadence/trace.ts';
import { MAX_RENDER_AGE_DAYS } from '../sites/contenders.ts';
import { dayOf, MONTH_DAYS } from './calendar.ts';

const LADDER = ladderOf(DAY_MS, HOUR_MS, 30 * DAY_MS);
/** The policy learns for two months, and the third counts. */
const LEARNING_DAYS = 2 * MONTH_DAYS;
/** In full renders a page a day, each 5% above the last. */
const BUDGETS = Array.from({ length: 80 }, (_, step) => 0.03 * 1.05 ** step);

export interface LookCosts {
	/** As a share of a full render. */
	check: number;
	/** The share of the looks at an unchanged page that render it all the same, as canaries and verification do. */
	extraRenders: number;
}

export interface AdaptiveMonth {
	rendersPerHour: number;
	renders: number;
	checks: number;
	/** As a share of those with one render a day. */
	staleHits: number;
}

/** At the smallest budget that has no more stale hits than one render a day, if any has. */
export function replayAdaptive(hitsPerDay: readonly number[], costs: LookCosts): AdaptiveMonth | undefined {
	const trace = traceOf(hitsPerDay.length, seededRandom(2));
	const staleHitsOf = (policy: PolicyFactory): number =>
		replay(trace, hitsPerDay, seededRandom(3), policy).staleMs.reduce(
			(sum, staleMs, page) => sum + staleMs * hitsPerDay[page],
			0,
		);
	const baseline = staleHitsOf(fixedDaily);
	for (const budget of BUDGETS) {
		const limit = (budget * hitsPerDay.length) / DAY_MS;
		const looks = { renders: 0, checks: 0 };
		const staleHits = staleHitsOf(withChecks(adaptiveWithin(LADDER, limit), costs, trace, looks)) / baseline;
		if (staleHits <= 1) return { rendersPerHour: limit * HOUR_MS, ...looks, staleHits };
	}
	return undefined;
}

/** Each change comes at a random time of its day. A deploy and a sale come at one time for all pages. */
function traceOf(pageCount: number, random: Random): Trace {
	const pages = Array.from({ length: pageCount }, (_, page) => ({ name: String(page), changes: [] as number[] }));
	for (let number = 0; number < LEARNING_DAYS + MONTH_DAYS; number++) {
		const { deploy, isSale, changes } = dayOf(number, pageCount, random);
		const together = (number + random()) * DAY_MS;
		for (const page of changes.keys()) pages[page].changes.push(isSale ? together : (number + random()) * DAY_MS);
		if (deploy === 'every-page') for (const page of pages) page.changes.push(together);
	}
	for (const { changes } of pages) changes.sort((one, other) => one - other);
	return { pages, start: 0, scoredFrom: LEARNING_DAYS * DAY_MS, end: (LEARNING_DAYS + MONTH_DAYS) * DAY_MS };
}

/** Makes each look a check or a full render, charges it as such, and counts the scored ones in `looks`. */
function withChecks(
	factory: PolicyFactory,
	costs: LookCosts,
	{ scoredFrom }: Trace,
	looks: { renders: number; checks: number },
): PolicyFactory {
	return (keys, start, reschedule) => {
		const policy = factory(keys, start, reschedule);
		const renderedAt = new Float64Array(keys.length).fill(start);
		const random = seededRandom(4);
		let spent = 0;
		return {
			onLook(page, look): void {
				const isTooOld = look.at - renderedAt[page] > MAX_RENDER_AGE_DAYS * DAY_MS;
				const isRender = look.hasChanged || isTooOld || random() < costs.extraRenders;
				const cost = isRender ? 1 : costs.check;
				if (isRender) renderedAt[page] = look.at;
				if (look.at >= scoredFrom) looks[isRender ? 'renders' : 'checks']++;
				spent += cost;
				policy.onLook(page, { ...look, cost, isCheckable: true });
			},
			onStep(now): void {
				policy.onStep?.(now, spent);
				spent = 0;
			},
		};
	};
}
