import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { gunzipSync } from 'node:zlib';
import { asHarper, type Bench } from '../bench.ts';
import { Missing } from '../engines/engine.ts';
import type { HarperEngine } from '../engines/harper.ts';
import { cyclesPerSecond } from '../http-load.ts';
import { byTurns, check, checkCount, median, perSecond, timeMs } from '../inside/measuring.ts';
import { idsFrom, urlOf } from '../inside/rows.ts';
import { gzippedPage, PAGE_BYTES } from '../inside/sample-pages.ts';
import { scaled } from '../plan.ts';
import { formatCount } from '../report/print.ts';
import { atMost, ratioAtLeast, type Measurement } from '../report/report.ts';
import { claimOf, jobResultWith, SINGLE_CONNECTIONS } from './throughput.ts';

const RENDERS_OF_EACH_PAGE = 30;
/** Harper unlinks a blob half a second after it is replaced. */
const UNLINK_WAIT_MS = 600;
const HEADERS = { 'content-type': 'text/html; charset=utf-8', 'content-encoding': 'gzip' };
const unit = '/s';

/** Rows that each have a page, and as many pages without rows for the bare puts. Every load replaces all of one kind. */
class PageLoads {
	readonly #harper: HarperEngine;
	readonly #count: number;
	version = 0;
	#bareVersion = 0;

	constructor(harper: HarperEngine, count: number) {
		this.#harper = harper;
		this.#count = count;
	}

	changed(): Promise<number> {
		this.version++;
		return this.unchanged();
	}

	async unchanged(): Promise<number> {
		const steps = [claimOf(1), jobResultWith(gzippedPage(this.version), HEADERS)];
		const rate = await cyclesPerSecond(this.#harper, steps, this.#count, SINGLE_CONNECTIONS);
		const { due, leased, retrying } = await this.#harper.on(0, 'status');
		checkCount('rows that were not rendered', due + leased + retrying, 0);
		return rate;
	}

	/** On every thread, as many at once as there are connections. */
	async bare(): Promise<number> {
		const { threads } = this.#harper;
		const each = { version: this.#bareVersion++, atOnce: Math.ceil(SINGLE_CONNECTIONS / threads) };
		const startOf = (thread: number): number => this.#count + Math.floor((thread * this.#count) / threads);
		const put = (thread: number): Promise<void> =>
			this.#harper.on(thread, 'putPages', { ...each, start: startOf(thread), end: startOf(thread + 1) });
		return perSecond(this.#count, await timeMs(() => Promise.all(idsFrom(0, threads).map(put))));
	}

	async checkLastPage(): Promise<void> {
		const answer = await fetch(`${this.#harper.process.url}/render_queue/page?url=${urlOf(this.#count - 1)}`, {
			headers: { authorization: this.#harper.authorization },
		});
		check(
			gunzipSync(gzippedPage(this.version)).equals(Buffer.from(await answer.arrayBuffer())),
			'a stored page is not the last that was sent',
		);
	}
}

/** It has a Harper of its own, since a page for each row of the corpus would take tens of gigabytes. */
export async function measureResults(bench: Bench): Promise<Measurement[]> {
	const { plan, scratch, progress, report } = bench;
	if (plan.engine !== 'harper') throw new Missing('it goes over HTTP, so it needs --engine harper');
	const count = SINGLE_CONNECTIONS * Math.ceil(scaled(2000, plan) / SINGLE_CONNECTIONS);
	const harper = asHarper(await bench.openEngine(join(scratch, 'results')));
	const loads = new PageLoads(harper, count);
	const cpuByLoad = new Map<string, number[]>();
	const measured = (name: string, load: () => Promise<number>) => async (): Promise<number> => {
		await harper.on(0, 'makeDue', count);
		const before = await harper.on(0, 'cpuMs');
		const rate = await bench.profiled(`results-${name}`, harper, load);
		await sleep(UNLINK_WAIT_MS);
		cpuByLoad.set(name, [...(cpuByLoad.get(name) ?? []), (((await harper.on(0, 'cpuMs')) - before) * 1000) / count]);
		return rate;
	};
	const renderAgain = async (times: number): Promise<void> => {
		while (loads.version < times) await harper.on(0, 'makeDue', count).then(() => loads.changed());
	};
	const guardedRate = async (): Promise<number> => {
		// The pages that are replaced must have been stored under the guard too.
		await renderAgain(loads.version + 1);
		await sleep(UNLINK_WAIT_MS);
		return measured('guarded', () => loads.changed())();
	};
	try {
		await harper.setOptions({ guardPages: false });
		progress.begin(`rendering ${formatCount(count)} pages ${RENDERS_OF_EACH_PAGE} times over`);
		await loads.bare();
		await renderAgain(1);
		const filesAtFirst = countBlobs(harper);
		await renderAgain(1 + RENDERS_OF_EACH_PAGE);
		await sleep(UNLINK_WAIT_MS);
		const files = countBlobs(harper);

		progress.begin('results and bare puts, by turns');
		const [bare, changed, unchanged, guarded] = await byTurns(
			plan.rounds,
			measured('bare', () => loads.bare()),
			measured('changed', () => loads.changed()),
			measured('unchanged', () => loads.unchanged()),
			() => harper.withOptions({ guardPages: true }, guardedRate),
		);
		await loads.checkLastPage();
		report.tables.push({
			title: `Harper's CPU for a page of ${PAGE_BYTES / 1000} KB, which gzip makes ${Math.round(gzippedPage(0).length / 1000)} KB`,
			columns: ['Load', 'µs'],
			rows: [...cpuByLoad].map(([name, rounds]) => [name, median(rounds)]),
		});
		return [
			{
				measure: 'Claim to committed page, changed, against bare puts of the same blobs',
				unit,
				ours: changed,
				baseline: bare,
				bar: ratioAtLeast(0.7),
			},
			{
				measure: 'The same with content that has not changed, against changed',
				unit,
				ours: unchanged,
				baseline: changed,
				bar: ratioAtLeast(2),
			},
			{ measure: 'Changed content with guardPages on, against off', unit, ours: guarded, baseline: changed },
			{
				measure: `Blob files gained over ${RENDERS_OF_EACH_PAGE} re-renders of every page`,
				unit: 'files',
				ours: files - filesAtFirst,
				bar: atMost(0),
			},
		];
	} finally {
		await bench.closeEngine(harper);
	}
}

function countBlobs({ process }: HarperEngine): number {
	const folder = join(process.setup.root, 'blobs/render_pages');
	return readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile()).length;
}
