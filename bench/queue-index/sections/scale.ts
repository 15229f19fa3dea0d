import type { Bench } from '../bench.ts';
import type { Corpus } from '../corpus.ts';
import { untilPaced } from '../features.ts';
import { repeat, timeMs, type Rounds } from '../inside/measuring.ts';
import { scaled, tenthOf } from '../plan.ts';
import { formatCount } from '../report/print.ts';
import { ratioAtMost, type Measurement } from '../report/report.ts';
import { ARRIVALS, timeArrivals, timeColdStart } from './sweep.ts';

const RESCHEDULES = 10_000;

export async function measureScale(bench: Bench, corpus: Corpus): Promise<Measurement[]> {
	const large = await costsOfRow(bench, corpus);
	// Its background work would be charged to the smaller corpus.
	await corpus.engine.onAll('stop');
	let tenth: Corpus | undefined;
	try {
		tenth = await bench.openCorpus(tenthOf(bench.plan));
		if (bench.plan.features) await untilPaced(tenth.engine);
		const small = await costsOfRow(bench, tenth);
		const sizes = `${formatCount(corpus.shape.rows)} rows against ${formatCount(tenth.shape.rows)}`;
		return Object.keys(large).map((work) => ({
			measure: `${work}, a row: ${sizes}`,
			unit: 'µs',
			ours: large[work],
			baseline: small[work],
			bar: ratioAtMost(1.5),
		}));
	} finally {
		if (tenth) await bench.closeEngine(tenth.engine);
		await corpus.engine.onAll('start');
	}
}

/** Both corpora get the same number of arrivals and reschedules, so that fixed costs weigh the same. */
async function costsOfRow({ plan }: Bench, corpus: Corpus): Promise<Record<string, Rounds>> {
	const arrivals = scaled(ARRIVALS, plan);
	const reschedules = scaled(RESCHEDULES, plan);
	// Untimed, because one of the two servers has only just started.
	await corpus.reschedule(reschedules);
	await corpus.restore();
	const sweepMs = await timeArrivals(corpus, arrivals, plan.rounds);
	const cyclesMs = await repeat(plan.rounds, async () => {
		const durationMs = await timeMs(() => corpus.reschedule(reschedules));
		await corpus.restore();
		return durationMs;
	});
	const coldMs = await repeat(plan.rounds, async () => (await timeColdStart(corpus)).rankedMs);
	return {
		'A sweep': microsecondsEach(sweepMs, arrivals),
		'Claim and reschedule': microsecondsEach(cyclesMs, reschedules),
		'A cold start': microsecondsEach(coldMs, corpus.shape.due),
	};
}

function microsecondsEach(durationsMs: Rounds, rows: number): Rounds {
	return durationsMs.map((durationMs) => (durationMs * 1000) / rows);
}
