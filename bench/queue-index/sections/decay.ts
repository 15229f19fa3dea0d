import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Bench } from '../bench.ts';
import type { Corpus, DecayPoint } from '../corpus.ts';
import { median, repeat } from '../inside/measuring.ts';
import { drawDecay } from '../report/chart.ts';
import { formatCount } from '../report/print.ts';
import { atMost, ratioAtMost, type Measurement } from '../report/report.ts';

const STEPS = 8;
const SWEEPS_PER_POINT = 51;
/** Without these, the fresh figure would be that of code not yet compiled, and easy to stay near. */
const WARMING_SWEEPS = 300;

export async function traceDecay(corpus: Corpus): Promise<DecayPoint[]> {
	const { engine } = corpus;
	const stride = Math.ceil(corpus.headReschedules / STEPS);
	await engine.aside('sweepNow', WARMING_SWEEPS);
	return repeat(STEPS + 1, async (step) => {
		if (step > 0) await corpus.reschedule(stride);
		const head = await engine.aside('readHead');
		const sweeps = await engine.aside('sweepNow', SWEEPS_PER_POINT);
		return {
			reschedules: step * stride,
			...head,
			caughtUpSweepMs: median(sweeps.map(({ durationMs }) => durationMs)),
			caughtUpRows: Math.max(...sweeps.map(({ scanned }) => scanned)),
		};
	});
}

export async function measureDecay({ report, out }: Bench, corpus: Corpus): Promise<Measurement[]> {
	const curves = { fresh: corpus.fresh.decay ?? [], churned: await traceDecay(corpus) };
	const path = join(out, 'decay.svg');
	writeFileSync(
		path,
		await drawDecay(curves, `${formatCount(corpus.shape.rows)} rows, ${report.server?.name}, ${report.engine}`),
	);
	report.files.push(path);
	report.tables.push({
		title: 'Decay under churn, in milliseconds',
		columns: [
			'Corpus',
			'Head reschedules',
			'First 20 rows, unfloored',
			'First 20 rows, floored',
			'Our caught-up sweep',
		],
		rows: Object.entries(curves).flatMap(([age, points]) =>
			points
				.filter((_, step) => step % 2 === 0)
				.map((point) => [
					age,
					formatCount(point.reschedules),
					point.unflooredMs,
					point.flooredMs,
					point.caughtUpSweepMs,
				]),
		),
	});
	const last = curves.churned[STEPS];
	return [
		{ measure: 'Rows read by a caught-up sweep', unit: 'row', ours: last.caughtUpRows, bar: atMost(1) },
		{
			measure: `A caught-up sweep after ${formatCount(last.reschedules)} head reschedules, against fresh`,
			unit: 'ms',
			ours: last.caughtUpSweepMs,
			baseline: curves.fresh[0]?.caughtUpSweepMs,
			bar: ratioAtMost(2),
		},
	];
}
