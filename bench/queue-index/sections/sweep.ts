import type { Bench } from '../bench.ts';
import type { Corpus } from '../corpus.ts';
import type { BaselineSweep } from '../inside/baseline.ts';
import { check, checkCount, repeat, type Rounds } from '../inside/measuring.ts';
import type { ColdStart } from '../inside/queue-tasks.ts';
import { scaled } from '../plan.ts';
import { formatCount } from '../report/print.ts';
import { atMost, ratioAtLeast, type Measurement } from '../report/report.ts';

export const ARRIVALS = 4500;
const COMPARED_GRANTS = 100;

export async function measureSweep({ plan }: Bench, corpus: Corpus): Promise<Measurement[]> {
	const { engine, shape } = corpus;
	const count = scaled(ARRIVALS, shape);
	const ours = await timeArrivals(corpus, count, plan.rounds);

	await sweepArrivals(corpus, count);
	const { now, scores } = await engine.aside('claimBest', COMPARED_GRANTS);
	// The first run finds the floor for the second.
	const first = await runBaseline(corpus, 0, now, shape.due + count);
	const second = await runBaseline(corpus, first.floor, now, shape.due + count);
	const isSameOrder = scores.every((score, rank) => Math.abs(score - second.bestScores[rank]) < 1e-9);
	check(isSameOrder, "our grants are not the baseline's best rows, in its order");

	const measure = `A sweep after ${formatCount(count)} more rows come due, ${formatCount(shape.due)} overdue`;
	const baseline = Math.min(first.durationMs, second.durationMs);
	return [{ measure, unit: 'ms', ours, baseline, isSpeedup: true, bar: ratioAtLeast(300) }];
}

export async function measureColdStart({ plan }: Bench, corpus: Corpus): Promise<Measurement[]> {
	const rounds = await repeat(plan.rounds, async () => ({
		baselineMs: (await runBaseline(corpus, 0, Date.now(), corpus.shape.due)).durationMs,
		...(await timeColdStart(corpus)),
	}));
	const each = (figure: keyof (typeof rounds)[number]): Rounds => rounds.map((round) => round[figure]);
	return [
		{
			measure: 'Cold start to the whole due set ranked',
			unit: 'ms',
			ours: each('rankedMs'),
			baseline: each('baselineMs'),
			isSpeedup: true,
			bar: ratioAtLeast(5),
		},
		{ measure: 'Cold start to the first grant', unit: 'ms', ours: each('firstGrantMs'), bar: atMost(1000) },
		{ measure: 'Event-loop delay during a cold sweep, p99', unit: 'ms', ours: each('loopDelayP99Ms'), bar: atMost(20) },
	];
}

export function timeArrivals(corpus: Corpus, count: number, rounds: number): Promise<Rounds> {
	return repeat(rounds, async () => {
		const durationMs = await sweepArrivals(corpus, count);
		await corpus.restore();
		return durationMs;
	});
}

/** Resolves to how long the sweep took. */
async function sweepArrivals({ engine, shape: { due } }: Corpus, count: number): Promise<number> {
	const report = await engine.onLeader('catchSweep', await engine.aside('addArrivals', { due, count }));
	checkCount('rows that the sweep found due', report.due, count);
	checkCount('due rows after the arrivals', (await engine.on(0, 'status')).due, due + count);
	return report.durationMs;
}

export async function timeColdStart(corpus: Corpus): Promise<Omit<ColdStart, 'isLeader'>> {
	const { engine, shape } = corpus;
	await engine.onAll('stop');
	const threads = await engine.onAll('coldStart');
	const sweeper = threads.find(({ isLeader }) => isLeader);
	check(sweeper, 'no thread is sweeping');
	const { due, leased, ranked } = await engine.on(0, 'status');
	check(ranked, 'the due set is not ranked');
	checkCount('rows in memory after a cold start', due + leased, shape.due);
	await corpus.restore();
	return { ...sweeper, firstGrantMs: Math.min(...threads.map(({ firstGrantMs }) => firstGrantMs)) };
}

async function runBaseline({ engine }: Corpus, floor: number, now: number, due: number): Promise<BaselineSweep> {
	const sweep = await engine.aside('baselineSweep', { floor, now });
	checkCount("the baseline's due rows", sweep.due, due);
	return sweep;
}
