import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { QueueClient } from '../../../client/index.ts';
import { batchesOf } from '../../../protocol/batches.ts';
import type { Bench } from '../bench.ts';
import { Missing } from '../engines/engine.ts';
import { HarperEngine, type Stage } from '../engines/harper.ts';
import { FEATURES, untilPaced } from '../features.ts';
import { cyclesPerSecond } from '../http-load.ts';
import { byTurns } from '../inside/measuring.ts';
import { idsFrom, urlOf } from '../inside/rows.ts';
import { scaled } from '../plan.ts';
import { ownCpuMs } from '../rendering/process-tree.ts';
import { ratioAtLeast, type Measurement } from '../report/report.ts';
import { openPageEngine } from './results.ts';
import { BATCH, BATCH_CONNECTIONS, BATCH_JOBS } from './throughput.ts';

/** Each side has a Harper of its own, and is reached only through its routes. The earlier one runs at its defaults. */
export async function measureAgainstRelease(bench: Bench): Promise<Measurement[]> {
	const { plan, scratch } = bench;
	if (plan.release === undefined) throw new Missing('it needs --release, with the folder of a built checkout');
	const entry = pathToFileURL(resolve(plan.release, 'dist/cli/serve/stage.js')).href;
	const { stagePlugin } = (await import(entry)) as { stagePlugin: Stage };
	const cycles = BATCH_CONNECTIONS * Math.ceil(scaled(8000, plan) / BATCH_JOBS / BATCH_CONNECTIONS);
	const cpuByEngine = new Map<HarperEngine, number[]>();
	const rateOf = (harper: HarperEngine) => async (): Promise<number> => {
		const client = new QueueClient({ url: harper.process.url, ...harper.process.setup.credentials });
		const rows = idsFrom(0, cycles * BATCH_JOBS).map((id) => ({ url: urlOf(id), nextRenderTime: Date.now() }));
		for (const batch of batchesOf(rows, 1000)) await client.schedule(batch);
		const run = (): Promise<number> => cyclesPerSecond(harper, BATCH, cycles, BATCH_CONNECTIONS);
		const before = ownCpuMs(harper.process.pid!);
		const rate = await (harper === present ? bench.profiled('release', harper, run) : run());
		const cpuEach = ((ownCpuMs(harper.process.pid!) - before) * 1000) / rows.length;
		cpuByEngine.set(harper, [...(cpuByEngine.get(harper) ?? []), cpuEach]);
		return BATCH_JOBS * rate;
	};
	const present = await openPageEngine(bench, join(scratch, 'present'), FEATURES);
	const earlier = await HarperEngine.openRelease(join(scratch, 'earlier'), plan.threads, stagePlugin);
	try {
		await Promise.all([rateOf(earlier)(), untilPaced(present)]);
		const [ours, baseline] = await byTurns(plan.rounds, rateOf(present), rateOf(earlier));
		const measure = 'Batches with all features on, against the earlier release';
		const [ourCpu, theirCpu] = [present, earlier].map((harper) => cpuByEngine.get(harper)!.slice(1));
		return [
			{ measure, unit: '/s', ours, baseline, bar: ratioAtLeast(1) },
			{ measure: "Harper's CPU for one of those jobs", unit: 'µs', ours: ourCpu, baseline: theirCpu },
		];
	} finally {
		await Promise.all([earlier.close(), bench.closeEngine(present)]);
	}
}
