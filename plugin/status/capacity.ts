import { stopsRendering } from '../../protocol/disk.ts';
import { MINUTE_MS, SECOND_MS } from '../../protocol/limits.ts';
import type { Context } from '../sync/context.ts';
import type { Flow, Sample } from '../memory/index.ts';
import type { Capacity } from '../../protocol/capacity.ts';
import { rounded, sayCount, sayDuration, sayNumber } from '../../protocol/words.ts';
import { recentRate } from './recent-rate.ts';
import { readStatus } from './status.ts';

const WINDOW_MS = MINUTE_MS;
/** A large site always has a few failing pages. From this share on, they are the news. */
const ALARMING_SHARE = 0.1;
/** A fleet that keeps up still has this much work waiting between its claims. */
const TOLERATED_WAIT_MS = 2 * SECOND_MS;
/** The same for a fleet that has lately found the queue empty, since renderers that poll then sleep. */
const TOLERATED_SLEEP_MS = 20 * SECOND_MS;

interface Measurement {
	recent: Flow;
	total: Flow;
	windowMs: number;
	hasRunEmpty: boolean;
	samples: Sample[];
}

/** The flow over the last minute, or since the work began if that was later. */
export function measureFlow({ memory, clock }: Context): Measurement {
	const samples = memory.stats.samples(WINDOW_MS);
	const total = memory.stats.flow();
	const monotonic = clock.monotonic();
	// A fleet that has just started completes nothing for one render time, which says nothing about its pace.
	const measure = total.completed > 0 ? 'completed' : 'grants';
	const lastBeforeWork = total[measure] > 0 ? samples.findLast((sample) => sample[measure] === 0) : undefined;
	const start = lastBeforeWork ?? samples[0] ?? { ...total, monotonic };
	const recent = { ...total };
	for (const field of Object.keys(total) as (keyof Flow)[]) recent[field] -= start[field];
	const hasRunEmpty = samples.some(({ due, grants }) => due === 0 && grants > start.grants);
	return { recent, total, windowMs: monotonic - start.monotonic, hasRunEmpty, samples };
}

/** The due rows that no pause, hold or outage keeps from the renderers. */
export function countGrantable(memory: Context['memory'], due: number, blocked: number): number {
	return memory.hosts.isNodePaused ? 0 : Math.max(0, due - blocked);
}

export function assessCapacity(context: Context): Capacity {
	const { memory, options, clock } = context;
	const { recent, total, windowMs, hasRunEmpty, samples } = measureFlow(context);
	const { due, leased, retrying, feed, disk } = readStatus(context);
	const isSwept = memory.sweeps.isComplete;
	const perSecond = (count: number): number => (count * SECOND_MS) / Math.max(windowMs, SECOND_MS);
	const demand = memory.stats.tableCount()?.demandPerSecond ?? null;
	const throughput = perSecond(recent.completed);
	const backlog = due + leased + retrying;

	const timed = recent.timedRenders > 0 ? recent : total;
	const renderTimeMs = timed.timedRenders > 0 ? (timed.renderSeconds * SECOND_MS) / timed.timedRenders : null;
	const attemptsPerRender = Math.min(options().maxAttempts, 1 + timed.failed / Math.max(1, timed.completed));
	const slotMs = renderTimeMs === null ? null : renderTimeMs * attemptsPerRender;

	const blocked = memory.stats.blockedRows();
	const grantable = countGrantable(memory, due, blocked);
	const rate = recentRate(samples, { monotonic: clock.monotonic(), completed: total.completed, grantable });
	const isStopped = due > 0 && grantable === 0;
	// With no row waiting there is no backlog to take a rate from, and only leases and retries are left.
	const drainRate = due === 0 ? throughput : rate;
	const canForecast = demand !== null && drainRate !== null && !isStopped;
	const drainMs = canForecast ? drainTimeMs(backlog - blocked, drainRate - demand) : null;

	let verdict: Capacity['verdict'] = drainMs === null ? 'falling-behind' : 'catching-up';
	const toleratedAfterSleep = hasRunEmpty ? Math.max(throughput, demand ?? 0) * TOLERATED_SLEEP_MS : 0;
	const tolerated = Math.max(throughput * TOLERATED_WAIT_MS, toleratedAfterSleep) / SECOND_MS;
	if (isSwept && due <= Math.ceil(tolerated)) verdict = 'keeping-up';
	else if (demand === null || !isSwept || (rate === null && !isStopped)) verdict = 'unknown';
	let outage = feed === 'down' ? 'The change feed is down, so no new due pages are found.' : null;
	if (memory.cadence.isBudgetSpent && due > 0)
		outage ??= `Held up: ${sayCount(backlog, 'page')} due, and the render budget is spent.`;
	if (disk && stopsRendering(disk)) outage = disk.problem;
	if (outage) verdict = 'falling-behind';

	const figures = {
		verdict,
		isFailing: false,
		backlog,
		blocked,
		demandPerSecond: demand && rounded(demand),
		throughputPerSecond: rounded(throughput),
		failuresPerSecond: rounded(perSecond(recent.failed)),
		windowMs: Math.round(windowMs),
		renderTimeMs: renderTimeMs && rounded(renderTimeMs),
		recentPerSecond: rate && rounded(rate),
		drainMs: drainMs && Math.round(drainMs),
		slotsBusy: renderTimeMs && rounded(perSecond(recent.renderSeconds)),
		slotsNeeded: demand === null || slotMs === null ? null : Math.ceil(rounded((demand * slotMs) / SECOND_MS)),
		slotMsPerRender: slotMs && rounded(slotMs),
	};
	const blockage = blocked > 0 ? ` A paused, held or down host blocks ${sayCount(blocked, 'page')}.` : '';
	const warning = disk?.state === 'low' ? ` ${disk.problem}` : '';
	return { ...figures, summary: (outage ?? summarize(figures, isStopped)) + blockage + warning };
}

/** A page that has used up its attempts is no longer due, so the queue alone would look healthy. */
export function withFailures({ memory }: Context, capacity: Capacity, failing: number, downHosts: number): Capacity {
	if (failing === 0) return capacity;
	const { rows = Infinity, failingHosts = 0 } = memory.stats.tableCount() ?? {};
	const areMostRecent = capacity.failuresPerSecond > capacity.throughputPerSecond;
	const isFailing = failing >= ALARMING_SHARE * rows || failingHosts + downHosts > 0 || areMostRecent;
	const failures = `the last render of ${sayCount(failing, 'page')} failed.`;
	if (!isFailing) return { ...capacity, summary: `${capacity.summary} But ${failures}` };
	const summary = `Failing: ${failures}`;
	return capacity.verdict === 'keeping-up'
		? { ...capacity, isFailing, verdict: 'failing', summary }
		: { ...capacity, isFailing, summary: `${summary} ${capacity.summary}` };
}

/** It errs on the long side, since slots that pass while a row waits collapse into one render. */
function drainTimeMs(backlog: number, surplusPerSecond: number): number | null {
	if (backlog === 0) return 0;
	return surplusPerSecond > 0 ? (backlog * SECOND_MS) / surplusPerSecond : null;
}

function summarize(capacity: Omit<Capacity, 'summary'>, isStopped: boolean): string {
	const { verdict, backlog, blocked, demandPerSecond, recentPerSecond, drainMs, slotsNeeded } = capacity;
	const due = `${sayCount(backlog, 'page')} due`;
	if (verdict === 'keeping-up') return 'Keeping up: pages are rendered as they come due.';
	if (isStopped) return `Held up: ${due}, and no more may be started just now.`;
	if (verdict === 'unknown') return `Still measuring: ${due} so far.`;
	if (verdict === 'catching-up') {
		const which = blocked > 0 ? `of which ${sayNumber(backlog - blocked)}` : 'which';
		return `Catching up: ${due}, ${which} will take about ${sayDuration(drainMs!)}.`;
	}
	if (!recentPerSecond) return `Falling behind: ${due}, and none is being rendered.`;
	const rates = `${sayNumber(recentPerSecond)} renders a second against a demand of ${sayNumber(demandPerSecond!)}`;
	const need = slotsNeeded === null ? '' : ` Keeping up takes ${sayCount(slotsNeeded, 'renderer slot')}.`;
	return `Falling behind: ${due}, and ${rates}.${need}`;
}
