import { join } from 'node:path';
import { runWorker, type Job, type Render } from '../../../client/index.ts';
import type { InputRecord } from '../../../protocol/inputs.ts';
import type { Bench } from '../bench.ts';
import { byTurns, checkCount } from '../inside/measuring.ts';
import { idOf, idsFrom } from '../inside/rows.ts';
import { PageSet } from '../page-set.ts';
import { ratioAtMost, type Measurement } from '../report/report.ts';
import { countOfPages, openPageEngine, storePages } from './results.ts';

const CONCURRENCY = 16;
const SHARED_INPUTS = 8;

/** As a shop's page leaves it: its own document and two answers of an API, and the bundles that all pages share. */
function recordOf({ url }: Job): InputRecord {
	const digest = (text: string): string => text.slice(-22).padStart(22, 'x');
	const shared = idsFrom(0, SHARED_INPUTS).map((index) => `https://cdn.test/assets/chunk-${index}.js`);
	return {
		settings: digest('settings'),
		inputs: [
			{ kind: 'document', digest: digest(url), etag: `"${idOf(url)}"` },
			...shared.map((script) => ({ kind: 'script' as const, url: script, digest: digest(script) })),
			...['prices', 'reviews'].map((name) => ({
				kind: 'data' as const,
				url: `https://api.test/${name}/${idOf(url)}`,
				digest: digest(url + name),
			})),
		],
	};
}

/** The worker is ours, and its check takes no time, so that it claims and reports as it does at its quickest. */
export async function measureChecks(bench: Bench): Promise<Measurement[]> {
	const harper = await openPageEngine(bench, join(bench.scratch, 'checks'), { maxRenderAge: '7d' });
	const count = countOfPages(bench);
	const cpuEach = async (work: () => Promise<unknown>): Promise<number> => {
		const before = await harper.on(0, 'cpuMs');
		await work();
		return (((await harper.on(0, 'cpuMs')) - before) * 1000) / count;
	};
	const render: Render = (job) => (job.check?.record ? { outcome: 'unchanged' } : { error: 'it was to be rendered' });
	const { url, setup } = harper.process;
	const work = { ...setup.credentials, nodes: [url], render, concurrency: CONCURRENCY, untilIdle: true };
	const checkAll = async (): Promise<void> => {
		const { unchanged = 0 } = await runWorker({
			...work,
			checks: true,
			history: true,
			signal: new AbortController().signal,
		});
		checkCount('unchanged pages', unchanged, count);
	};
	try {
		await harper.onAll('setVerifying', false);
		await storePages(harper, new PageSet(bench), count, 0, (job) => ({ record: recordOf(job) }));
		const [ours, baseline] = await byTurns(
			bench.plan.rounds,
			async () => {
				await harper.on(0, 'makeDue', count);
				return bench.profiled('checks', harper, () => cpuEach(checkAll));
			},
			() => cpuEach(() => harper.aside('putBareRows', { start: count, end: 2 * count })),
		);
		const measure = "Harper's CPU for an unchanged check, from claim to commit, against a bare put of a row";
		return [{ measure, unit: 'µs', ours, baseline, bar: ratioAtMost(3) }];
	} finally {
		await bench.closeEngine(harper);
	}
}
