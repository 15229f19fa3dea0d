/** Tasks that drive the running plugin. */
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { batchesOf } from '../../../protocol/batches.ts';
import { secureRandom, toJobId, type GrantRef } from '../../../plugin/domain/job-id.ts';
import { SECOND_MS } from '../../../protocol/limits.ts';
import type { SweepReport } from '../../../protocol/sweep.ts';
import { readStatus } from '../../../plugin/status/status.ts';
import type { NodeStatus } from '../../../protocol/status.ts';
import type { Grant } from '../../../plugin/memory/index.ts';
import { setPaused } from '../../../plugin/jobs/pauses.ts';
import { completeJobs } from '../../../plugin/jobs/complete-jobs.ts';
import type { Scheduler } from '../../../plugin/app/scheduler.ts';
import { askForSweep } from '../../../plugin/sweep/requests.ts';
import { scoreAt } from './baseline.ts';
import { check, checkCount, repeat, timeMs, until } from './measuring.ts';
import { fractionOf, idOf, idsFrom, keyOf, rowAt, rowOfPass, type CorpusShape } from './rows.ts';
import { putRows, type Site } from './site.ts';

const JOBS_PER_CLAIM = 250;

/**
 * Claims jobs and renders them. As in the claim route, the grants are dropped at once: if they outlived the commit, V8 would
 * take to allocating all grants in its old generation, and later claims would pay for it.
 */
export function claimAndRender(scheduler: Scheduler, limit: number): Promise<void> {
	const grants = scheduler.context.claims.claim({ limit }) as Grant[];
	checkCount('grants', grants.length, limit);
	return render(
		scheduler,
		grants.map(({ token, key }) => ({ token, key })),
	);
}

export async function render({ context }: Scheduler, grants: readonly GrantRef[]): Promise<void> {
	const statuses = await completeJobs(context, grants.map(renderedResult));
	checkCount('accepted results', statuses.filter((status) => status === 'accepted').length, grants.length);
}

function renderedResult({ token, key }: GrantRef): { id: string; outcome: 'rendered' } {
	return { id: toJobId(token, key), outcome: 'rendered' };
}

export async function status(site: Site): Promise<NodeStatus & { isLeader: boolean }> {
	const { context } = await site.supervisor().whenReady();
	const found = readStatus(context);
	return { ...found, isLeader: found.sweeper.thread === context.registry.thread };
}

/** Chance picks the checks that are verified, so a draw that is always high picks none. */
export async function setVerifying(site: Site, isOn: boolean): Promise<void> {
	const { context } = await site.supervisor().whenReady();
	Object.assign(context, { random: isOn ? secureRandom : () => 0.9 + secureRandom() / 10 });
}

export interface ColdStart {
	firstGrantMs: number;
	rankedMs: number;
	loopDelayP99Ms: number;
	isLeader: boolean;
}

/** To be run on every thread at once, with the plugin stopped. Each thread takes one job as soon as it can. */
export async function coldStart(site: Site): Promise<ColdStart> {
	const delay = monitorEventLoopDelay({ resolution: 1 });
	delay.enable();
	const startedAt = performance.now();
	site.start();
	const scheduler = await site.supervisor().whenReady();
	const grants = await scheduler.context.claims.claim({ limit: 1, waitMs: 60 * SECOND_MS });
	const firstGrantMs = performance.now() - startedAt;
	checkCount('first grants', grants.length, 1);
	await until('the first sweep', () => scheduler.context.memory.sweeps.isComplete, 5);
	const rankedMs = performance.now() - startedAt;
	delay.disable();
	return {
		firstGrantMs,
		rankedMs,
		loopDelayP99Ms: delay.percentile(99) / 1e6,
		isLeader: (await status(site)).isLeader,
	};
}

/** Ages the head as production does. Returns how long it took. */
export async function reschedule(site: Site, count: number): Promise<number> {
	const scheduler = await site.supervisor().whenReady();
	let left = count;
	const work = async (): Promise<void> => {
		while (left > 0) {
			const limit = Math.min(left, JOBS_PER_CLAIM);
			left -= limit;
			await claimAndRender(scheduler, limit);
		}
	};
	return timeMs(() => Promise.all([work(), work()]));
}

/** Leases the best rows, and scores them from the table as of the moment of the claim. */
export async function claimBest(site: Site, limit: number): Promise<{ now: number; scores: number[] }> {
	const { context } = await site.supervisor().whenReady();
	const grants = await context.claims.claim({ limit });
	checkCount('grants', grants.length, limit);
	const now = grants[0].expiresAt - context.options().leaseTime;
	const rows = await context.store.schedule.read(grants.map(({ key }) => key));
	return { now, scores: rows.map((row) => scoreAt(row!, now)) };
}

export async function sweepNow(site: Site, times: number): Promise<SweepReport[]> {
	const { context } = await site.supervisor().whenReady();
	return repeat(times, () => askForSweep(context, false));
}

/** The feed has this long to pass over the arriving rows, so that it is the sweep that reads them. */
const FEED_MARGIN_MS = 500;

/** Has waiting rows come due in one instant, and returns that instant, which is still to come. */
export async function addArrivals(site: Site, { due, count }: { due: number; count: number }): Promise<number> {
	let dueAt = 0;
	for (let leadMs = 4 * FEED_MARGIN_MS; dueAt - Date.now() < FEED_MARGIN_MS; leadMs *= 2) {
		const time = (dueAt = Date.now() + leadMs + Math.ceil(count / 4));
		await putRows(
			site,
			idsFrom(due, due + count).map((id) => rowAt(id, time)),
		);
	}
	// The rows of an attempt that took too long have come due, and leave memory once the feed has reached them.
	await until(`${due} due rows before the arrivals`, async () => (await status(site)).due === due);
	return dueAt;
}

/**
 * On the leader: the report of the first sweep that the plugin runs by itself from `dueAt` on. It is caught as it is
 * made, since any write during that sweep calls for another 20 ms later, whose report then replaces it in `status`.
 */
export async function catchSweep(site: Site, dueAt: number): Promise<SweepReport> {
	const { sweeps } = (await site.supervisor().whenReady()).context.memory;
	check(Date.now() < dueAt, 'the rows came due before the sweep was watched');
	const { finish } = sweeps;
	let caught: SweepReport | undefined;
	sweeps.finish = (report, ...rest): void => {
		if (report.floor >= dueAt) caught ??= report;
		finish.call(sweeps, report, ...rest);
	};
	await sleep(dueAt - Date.now());
	await until('the arrivals', () => caught !== undefined, 100).finally(() => (sweeps.finish = finish));
	return caught!;
}

/** Puts the corpus back to exactly its due rows. Those that were rendered come due again at the tail, as in production. */
export async function restore(site: Site, shape: CorpusShape): Promise<void> {
	const { context } = await site.supervisor().whenReady();
	const { memory } = context;
	await until('the first sweep', () => memory.sweeps.isComplete);
	for (const pause of await context.store.pauses.read()) await setPaused(context, pause, false);
	const leases = memory.leases.expired(Infinity, Infinity);
	// A kept corpus can start with leases on rows that its last run went on to rewrite. Their results are stale.
	for (const batch of batchesOf(leases, 1000)) await completeJobs(context, batch.map(renderedResult));

	await rewriteMisplaced(site, shape);
	await until(`${shape.due} due rows`, async () => {
		const { due, leased, ranked } = await status(site);
		// Adaptive cadence may pull a waiting row forward at any time.
		if (due > shape.due && context.options().adaptive !== false) await rewriteMisplaced(site, shape);
		return ranked && due === shape.due && leased === 0;
	});
}

/** Writes each row that is in memory and should not be, or the reverse. */
async function rewriteMisplaced(site: Site, shape: CorpusShape): Promise<void> {
	const { context } = await site.supervisor().whenReady();
	const isDue = new Uint8Array(shape.due);
	const surplus: number[] = [];
	const strangers: string[] = [];
	for (const key of [...context.memory.rows.keys()].flat()) {
		const id = idOf(key);
		if (id < shape.due) isDue[id] = 1;
		else if (key === keyOf(id)) surplus.push(id);
		else strangers.push(key);
	}
	const now = Date.now();
	const rendered = idsFrom(0, shape.due).filter((id) => isDue[id] === 0);
	await putRows(
		site,
		rendered.map((id) => rowAt(id, now - Math.ceil(fractionOf(id, 'again') * 10 * SECOND_MS))),
	);
	await putRows(
		site,
		surplus.map((id) => rowOfPass(id, shape.churn, shape)),
	);
	await context.writer.write(strangers.map((key) => ({ key, change: () => null })));
}
