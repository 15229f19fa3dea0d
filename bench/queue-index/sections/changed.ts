import { join } from 'node:path';
import { QueueClient } from '../../../client/index.ts';
import { asHarper, type Bench } from '../bench.ts';
import { Missing } from '../engines/engine.ts';
import { check, repeat, roundsOfLoad, timeMs, until } from '../inside/measuring.ts';
import { bundleOf, dataOf, fractionOf, idsFrom, urlOf } from '../inside/rows.ts';
import { PAGE_BYTES } from '../inside/sample-pages.ts';
import { formatCount } from '../report/print.ts';
import { atMost, type Measurement } from '../report/report.ts';

/** A real page's content is in a file, which `changed` never reads, so these are kept small. */
const FILLER = { version: 0, bytes: 2000 };
const PAGES_PER_STEP = 5000;
const PAGES_PER_ROUND = 200;
const LONGEST_WALK_MS = 3_600_000;

/** Stores `--pages` pages in a Harper of its own, each made from ten shared scripts and its own data. */
export async function measureChanged(bench: Bench): Promise<Measurement[]> {
	const { plan, scratch, progress } = bench;
	if (plan.engine !== 'harper') throw new Missing('it stores pages, so it needs --engine harper');
	const harper = asHarper(await bench.openEngine(join(scratch, 'changed')));
	const client = new QueueClient({ url: harper.process.url, ...harper.process.setup.credentials });
	const rounds = roundsOfLoad(plan.rounds);
	const end = Math.min(plan.pages, PAGES_PER_ROUND);

	async function timeToGrant(round: number): Promise<number> {
		const id = Math.floor(fractionOf(round, 'changed') * plan.pages);
		const claiming = client.claim({ checks: true, history: true, waitMs: '30s' });
		const durationMs = await timeMs(() => Promise.all([client.changed({ inputs: [dataOf(id)] }), claiming]));
		const jobs = await claiming;
		check(jobs.length === 1 && jobs[0].url === urlOf(id), 'not just the changed page was granted');
		await client.results([{ id: jobs[0].id, outcome: 'unchanged', keptMaxAge: true }]);
		check((await client.claim({ waitMs: 200 })).length === 0, 'another page was granted');
		return durationMs;
	}

	async function indexShares(round: number): Promise<number[]> {
		const { ms } = await harper.on(0, 'passWithRecords', {
			start: 0,
			end,
			page: { version: round + 1, bytes: PAGE_BYTES },
		});
		const sameMs = await harper.on(0, 'cpuOfIndexing', { end });
		const deployMs = await harper.on(0, 'cpuOfIndexing', { end, deploy: round + 1 });
		return [sameMs, deployMs].map((indexMs) => (100 * indexMs) / (ms - sameMs));
	}

	try {
		await harper.setOptions({ maxRenderAge: '7d' });
		for (let start = 0; start < plan.pages; start += harper.threads * PAGES_PER_STEP) {
			progress.begin(`storing pages from ${formatCount(start)} on`);
			const startOf = (thread: number): number => Math.min(plan.pages, start + thread * PAGES_PER_STEP);
			const store = (thread: number): Promise<unknown> =>
				harper.on(thread, 'passWithRecords', { start: startOf(thread), end: startOf(thread + 1), page: FILLER });
			await Promise.all(idsFrom(0, harper.threads).map(store));
		}
		progress.begin('changing one page at a time');
		const grantsMs = await repeat(rounds, timeToGrant);
		const { uses } = await harper.on(0, 'passWithRecords', { start: 0, end });
		const shares = await repeat(rounds, indexShares);

		progress.begin('changing an input of every page');
		const startedAt = performance.now();
		const changeAll = (): Promise<number> => timeMs(() => client.changed({ inputs: [bundleOf(0)] }));
		const firstAnswerMs = await changeAll();
		await until('every page to be due', async () => (await client.status()).due === plan.pages, 100, LONGEST_WALK_MS);
		const walkSeconds = (performance.now() - startedAt) / 1000;
		const answersMs = [firstAnswerMs, ...(await repeat(rounds - 1, changeAll))];
		const pages = `${formatCount(plan.pages)} pages`;
		const cost = "The index's share of the CPU of a changed page";
		return [
			{
				measure: `From changed to the grant of its one page, of ${pages}`,
				unit: 'ms',
				ours: grantsMs,
				bar: atMost(1000),
			},
			{ measure: `The answer to changed, with an input of all ${pages}`, unit: 'ms', ours: answersMs, bar: atMost(50) },
			{ measure: `Making those ${pages} due`, unit: 's', ours: walkSeconds },
			{ measure: `Uses of the index by ${end} unchanged checks`, unit: 'calls', ours: uses, bar: atMost(0) },
			{ measure: cost, unit: '%', ours: shares.map(([same]) => same), bar: atMost(15) },
			{ measure: `${cost} whose every input has a new URL`, unit: '%', ours: shares.map(([, deployed]) => deployed) },
		];
	} finally {
		await bench.closeEngine(harper);
	}
}
