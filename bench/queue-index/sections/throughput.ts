import { setTimeout as sleep } from 'node:timers/promises';
import type { Job } from '../../../protocol/jobs.ts';
import { asHarper, type Bench } from '../bench.ts';
import type { Corpus } from '../corpus.ts';
import { Missing } from '../engines/engine.ts';
import { cyclesPerSecond, type Step } from '../http-load.ts';
import { byTurns, checkCount, type Rounds } from '../inside/measuring.ts';
import { scaled } from '../plan.ts';
import { ratioAtLeast, type Measurement } from '../report/report.ts';
import { withBullMq } from './bullmq.ts';

export const BATCH_JOBS = 100;
export const BATCH_CONNECTIONS = 8;
export const SINGLE_CONNECTIONS = 64;
const POLL_MS = 1000;
/** Counted on every grant, and never reached: the figure is what limits cost, not what they allow. */
const HOST_LIMITS = { '*': { concurrency: 1000, perSecond: 100_000 } };
/** Most of these costs are Harper's HTTP and commit, so each bar is the low end of what release c354927 reached. */
const NO_WORSE = { againstBullMq: 0.92, claims: 0.43, jobResults: 0.078 };
const unit = '/s';

const EMPTY_POST: Step = { path: '/bench/empty', status: 204 };

export function claimOf(limit: number): Step {
	const body = JSON.stringify({ limit });
	return {
		path: '/render_queue/claim',
		status: 200,
		request: () => ({ body }),
		isSound: (jobs) => jobsIn(jobs).length === limit,
	};
}

const RESULTS: Step = {
	path: '/render_queue/results',
	status: 200,
	request: (jobs) => ({ body: JSON.stringify({ results: jobsIn(jobs).map(resultOf) }) }),
	isSound: (body) =>
		(JSON.parse(body) as { results: { status: string }[] }).results.every(({ status }) => status === 'accepted'),
};

export const BATCH = [claimOf(BATCH_JOBS), RESULTS];

/** `reportOf` gives the content for a job, and any further fields of its result. */
export function jobResultWith(reportOf: (job: Job) => { content: Buffer }): Step {
	return {
		path: '/render_queue/job_result',
		status: 204,
		request(jobs) {
			const [job] = jobsIn(jobs);
			if (!job) return { body: '' };
			const { content, ...fields } = reportOf(job);
			const result = Buffer.from(JSON.stringify({ ...resultOf(job), ...fields }));
			return {
				body: Buffer.concat([result, content]),
				headers: { 'content-type': 'application/octet-stream', 'x-metadata-size': String(result.length) },
			};
		},
	};
}

function jobsIn(body: string): Job[] {
	return JSON.parse(body) as Job[];
}

function resultOf({ id }: Job): object {
	return { id, outcome: 'rendered', statusCode: 200 };
}

/** Cycles a second, after which no lease may be out. */
async function runCycles(corpus: Corpus, steps: Step[], cycles: number, connections: number): Promise<number> {
	const rate = await cyclesPerSecond(asHarper(corpus.engine), steps, cycles, connections);
	checkCount('leases left', (await corpus.engine.on(0, 'status')).leased, 0);
	return rate;
}

/** Tops the corpus up only once half of its due rows are gone, since that costs as much as the load itself. */
async function keepSupplied(corpus: Corpus): Promise<void> {
	if ((await corpus.engine.on(0, 'status')).due < corpus.shape.due * 0.6) await corpus.restore();
}

/** Jobs a second, from claim to committed reschedule. */
export async function batchRate(corpus: Corpus): Promise<number> {
	await keepSupplied(corpus);
	const cycles = Math.ceil(scaled(12_000, corpus.shape) / BATCH_JOBS);
	return BATCH_JOBS * (await runCycles(corpus, BATCH, cycles, BATCH_CONNECTIONS));
}

function emptyRate({ engine, shape }: Corpus): Promise<number> {
	return cyclesPerSecond(asHarper(engine), [EMPTY_POST], scaled(15_000, shape), SINGLE_CONNECTIONS);
}

export async function measureBatches(bench: Bench, corpus: Corpus): Promise<Measurement[]> {
	const harper = asHarper(corpus.engine);
	const limitedRate = (): Promise<number> => harper.withOptions({ hostLimits: HOST_LIMITS }, () => batchRate(corpus));
	const compare = (...peer: (() => Promise<number>)[]): Promise<Rounds[]> =>
		byTurns(bench.plan.rounds, () => batchRate(corpus), limitedRate, ...peer);
	const [ours, limited, baseline] = await withBullMq(bench, compare).catch((error: unknown) => {
		if (!(error instanceof Missing)) throw error;
		bench.report.skipped.push({ section: 'BullMQ', reason: error.message });
		return compare();
	});
	return [
		{
			measure: `Claim to committed reschedule in batches of ${BATCH_JOBS}, against BullMQ`,
			unit,
			ours,
			baseline,
			bar: ratioAtLeast(NO_WORSE.againstBullMq),
		},
		{
			measure: 'The same with host limits on, against off',
			unit,
			ours: limited,
			baseline: ours,
			bar: ratioAtLeast(0.8),
		},
	];
}

export async function measureSingleClaims({ plan }: Bench, corpus: Corpus): Promise<Measurement[]> {
	const harper = asHarper(corpus.engine);
	const claimRate = async (): Promise<number> => {
		await keepSupplied(corpus);
		return cyclesPerSecond(harper, [claimOf(1)], scaled(10_000, plan), SINGLE_CONNECTIONS);
	};
	await emptyRate(corpus);
	const [ours, baseline] = await byTurns(plan.rounds, claimRate, () => emptyRate(corpus));
	return [
		{ measure: 'Claims of one job, against an empty POST', unit, ours, baseline, bar: ratioAtLeast(NO_WORSE.claims) },
	];
}

export async function measureJobResults({ plan }: Bench, corpus: Corpus): Promise<Measurement[]> {
	await asHarper(corpus.engine).requireRoute('job_result');
	const cycleRate = async (): Promise<number> => {
		await keepSupplied(corpus);
		return runCycles(
			corpus,
			[claimOf(1), jobResultWith(() => ({ content: Buffer.alloc(0) }))],
			scaled(6000, plan),
			SINGLE_CONNECTIONS,
		);
	};
	await emptyRate(corpus);
	const [ours, baseline] = await byTurns(plan.rounds, cycleRate, () => emptyRate(corpus));
	return [
		{
			measure: 'Claim plus job_result, against an empty POST',
			unit,
			ours,
			baseline,
			bar: ratioAtLeast(NO_WORSE.jobResults),
		},
	];
}

export async function measureDashboard({ plan }: Bench, corpus: Corpus): Promise<Measurement[]> {
	const harper = asHarper(corpus.engine);
	const routes = (await harper.hasRoute('history')) ? ['status', 'history?last=5000'] : ['status'];
	const watchedRate = async (): Promise<number> => {
		let isOpen = true;
		const poll = async (): Promise<void> => {
			for (; isOpen; await sleep(POLL_MS)) for (const route of routes) await harper.connection.call(route);
		};
		const [rate] = await Promise.all([batchRate(corpus).finally(() => (isOpen = false)), poll()]);
		return rate;
	};
	const [baseline, ours] = await byTurns(plan.rounds, () => batchRate(corpus), watchedRate);
	return [
		{
			measure: 'Batches with a dashboard polling each second, against none',
			unit,
			ours,
			baseline,
			bar: ratioAtLeast(0.95),
		},
	];
}
