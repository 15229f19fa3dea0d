import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { gunzipSync } from 'node:zlib';
import type { Job } from '../../../protocol/jobs.ts';
import { asHarper, type Bench } from '../bench.ts';
import { Missing } from '../engines/engine.ts';
import type { HarperEngine } from '../engines/harper.ts';
import { cyclesPerSecond } from '../http-load.ts';
import { byTurns, check, checkCount, median, perSecond, timeMs, until } from '../inside/measuring.ts';
import { idOf, idsFrom, urlOf } from '../inside/rows.ts';
import { PAGE_HEADERS, PageSet } from '../page-set.ts';
import { scaled } from '../plan.ts';
import { atMost, ratioAtLeast, type Measurement } from '../report/report.ts';
import { claimOf, jobResultWith, SINGLE_CONNECTIONS } from './throughput.ts';

/** Harper unlinks a blob half a second after it is replaced. */
const UNLINK_WAIT_MS = 600;
/** harperdb 4.7 may keep it until the log is trimmed, some seconds later. */
const TRIM_WAIT_MS = 30_000;
const unit = '/s';

/** A Harper of its own, since a page for each row of the corpus would take tens of gigabytes. */
export async function openPageEngine(bench: Bench, folder: string, options: object): Promise<HarperEngine> {
	if (bench.plan.engine !== 'harper') throw new Missing('it goes over HTTP, so it needs --engine harper');
	const harper = asHarper(await bench.openEngine(folder));
	await harper.setOptions(options);
	return harper;
}

export function countOfPages({ plan }: Bench): number {
	return SINGLE_CONNECTIONS * Math.ceil(scaled(2000, plan) / SINGLE_CONNECTIONS);
}

/** Claims each due row alone, and posts its page as our worker does, but for what `fieldsOf` gives. Resolves to the rate. */
export async function postPages(
	harper: HarperEngine,
	pages: PageSet,
	count: number,
	version: number,
	fieldsOf?: (job: Job) => object,
): Promise<number> {
	const result = jobResultWith((job) => ({
		...pages.at(idOf(job.url), version),
		headers: PAGE_HEADERS,
		...fieldsOf?.(job),
	}));
	const rate = await cyclesPerSecond(harper, [claimOf(1), result], count, SINGLE_CONNECTIONS);
	const { due, leased, retrying } = await harper.on(0, 'status');
	checkCount('rows that were not rendered', due + leased + retrying, 0);
	return rate;
}

export async function storePages(...[harper, pages, count, ...rest]: Parameters<typeof postPages>): Promise<void> {
	await harper.on(0, 'makeDue', count);
	await postPages(harper, pages, count, ...rest);
}

/** Rows that each have a page, and as many pages without rows for the bare puts. Every load replaces all of one kind. */
export async function measureResults(bench: Bench): Promise<Measurement[]> {
	const { plan, scratch, progress, report } = bench;
	const harper = await openPageEngine(bench, join(scratch, 'results'), { guardPages: true, adaptive: true });
	const [count, pages] = [countOfPages(bench), new PageSet(bench)];
	let [version, bareVersion] = [0, 0];
	const cpuByLoad = new Map<string, number[]>();
	const measured = (name: string, load: () => Promise<number>) => async (): Promise<number> => {
		if (name !== 'bare') await harper.on(0, 'makeDue', count);
		const before = await harper.on(0, 'cpuMs');
		const rate = await bench.profiled(`results-${name}`, harper, load);
		await sleep(UNLINK_WAIT_MS);
		cpuByLoad.set(name, [...(cpuByLoad.get(name) ?? []), (((await harper.on(0, 'cpuMs')) - before) * 1000) / count]);
		return rate;
	};
	try {
		progress.begin('results and bare puts, by turns');
		await putBarePages(harper, pages, count, bareVersion++);
		await storePages(harper, pages, count, version);
		const filesAtFirst = countBlobs(harper);
		check(filesAtFirst > 0, 'no page was stored in a blob file');
		const [bare, changed, unchanged, foreign] = await byTurns(
			plan.rounds,
			measured('bare', () => putBarePages(harper, pages, count, bareVersion++)),
			measured('changed', () => postPages(harper, pages, count, ++version)),
			measured('unchanged', () => postPages(harper, pages, count, version)),
			measured('unsummed', () => postPages(harper, pages, count, ++version, () => ({ summary: undefined }))),
		);
		await checkStored(harper, urlOf(count - 1), pages.at(count - 1, version).content);
		report.tables.push({
			title: `Harper's CPU for a page that is ${Math.round(pages.meanBytes / 1000)} KB on average, once gzipped`,
			columns: ['Load', 'µs'],
			rows: [...cpuByLoad].map(([name, rounds]) => [name, median(rounds)]),
		});
		const guarded = 'Changed pages with the guard and adaptive cadence on, against bare puts of the same blobs';
		const files = await blobsLeftAbove(harper, filesAtFirst);
		return [
			{ measure: guarded, unit, ours: changed, baseline: bare, bar: ratioAtLeast(0.3) },
			{ measure: 'The same from a renderer that sends no summary', unit, ours: foreign, baseline: bare },
			{
				measure: 'Pages that have not changed, against changed ones',
				unit,
				ours: unchanged,
				baseline: changed,
				bar: ratioAtLeast(2),
			},
			{
				measure: `Blob files gained over ${version} re-renders of every page`,
				unit: 'files',
				ours: files,
				bar: atMost(0),
			},
		];
	} finally {
		await bench.closeEngine(harper);
	}
}

/** On every thread, as many at once as there are connections. */
async function putBarePages(
	harper: HarperEngine,
	{ folder }: PageSet,
	count: number,
	version: number,
): Promise<number> {
	const { threads } = harper;
	const each = { folder, version, atOnce: Math.ceil(SINGLE_CONNECTIONS / threads) };
	const startOf = (thread: number): number => count + Math.floor((thread * count) / threads);
	const put = (thread: number): Promise<void> =>
		harper.on(thread, 'putPages', { ...each, start: startOf(thread), end: startOf(thread + 1) });
	return perSecond(count, await timeMs(() => Promise.all(idsFrom(0, threads).map(put))));
}

async function checkStored({ process, authorization }: HarperEngine, url: string, content: Buffer): Promise<void> {
	const answer = await fetch(`${process.url}/render_queue/page?url=${url}`, { headers: { authorization } });
	check(
		gunzipSync(content).equals(Buffer.from(await answer.arrayBuffer())),
		'a stored page is not the last that was sent',
	);
}

async function blobsLeftAbove(harper: HarperEngine, expected: number): Promise<number> {
	const areGone = (): boolean => countBlobs(harper) <= expected;
	// Files that stay are the figure to report, and no failure of the run.
	await until('replaced blobs to go', areGone, UNLINK_WAIT_MS, TRIM_WAIT_MS).catch(() => undefined);
	return countBlobs(harper) - expected;
}

function countBlobs({ process }: HarperEngine): number {
	const folder = join(process.setup.root, 'blobs/render_pages');
	return readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile()).length;
}
