import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { asHarper, type Bench } from '../bench.ts';
import { Missing } from '../engines/engine.ts';
import type { HarperEngine } from '../engines/harper.ts';
import { checkCount } from '../inside/measuring.ts';
import { idsFrom } from '../inside/rows.ts';
import { gzippedPage, SMALL_PAGE_BYTES } from '../inside/sample-pages.ts';
import { formatCount } from '../report/print.ts';
import type { Measurement } from '../report/report.ts';

interface Step {
	start: number;
	end: number;
	version: number;
}

const PAGES_PER_STEP = 5000;
const SAMPLES_PER_STAGE = 5;
/** A little longer than the plugin keeps any log. */
const SETTLE_MS = 70_000;
const MB = 1e6;
const BLOCK_BYTES = 4096;

/** Stores `--pages` pages, renders `--renders` of them again with new content, and watches the disk and memory. */
export async function measureFootprint(bench: Bench): Promise<Measurement[]> {
	const { plan, scratch, progress, report } = bench;
	if (plan.engine !== 'harper') throw new Missing('it stores pages, so it needs --engine harper');
	if (!existsSync('/proc/self/status')) throw new Missing('it reads /proc, so it needs Linux');
	const harper = asHarper(await bench.openEngine(join(scratch, 'footprint')));
	const rows: [string, ...number[]][] = [];
	const sample = async (name: string): Promise<void> => {
		const cacheMb = Math.round((await harper.on(0, 'blockCacheBytes')) / MB);
		rows.push([name, ...diskOf(harper), ...memoryOf(harper), cacheMb]);
		progress.begin(rows.at(-1)!.join(' '));
	};
	/** Goes round the pages from the first, until `work` has had `count` of them. */
	async function inSteps(what: string, count: number, work: (step: Step) => Promise<unknown>): Promise<void> {
		for (let done = 0, samples = 0; done < count;) {
			const start = done % plan.pages;
			const size = Math.min(PAGES_PER_STEP, plan.pages - start, count - done);
			await work({ start, end: start + size, version: 1 + Math.floor(done / plan.pages) });
			done += size;
			if (done * SAMPLES_PER_STAGE < count * (samples + 1)) continue;
			samples++;
			await sample(`${formatCount(done)} ${what}`);
		}
	}
	try {
		await sample('Empty');
		await harper.on(0, 'renderSmallPages', { start: 0, end: 1, version: 0 });
		await inSteps('pages', plan.pages, ({ start, end }) => {
			const edgeOf = (thread: number): number => start + Math.floor((thread * (end - start)) / harper.threads);
			const copy = (thread: number): Promise<void> =>
				harper.on(thread, 'copySmallPages', { start: edgeOf(thread), end: edgeOf(thread + 1) });
			return Promise.all(idsFrom(0, harper.threads).map(copy));
		});
		await inSteps('renders', plan.renders, (step) => harper.aside('renderSmallPages', step));
		await sleep(Math.min(SETTLE_MS, plan.pages + plan.renders));
		await sample('At rest');
		const { due, leased, retrying } = await harper.on(0, 'status');
		checkCount('rows that were not rendered', due + leased + retrying, 0);
	} finally {
		await bench.closeEngine(harper);
	}
	const pageBytes = gzippedPage(0, SMALL_PAGE_BYTES).length;
	report.tables.push({
		title: `Disk and memory in MB, with pages of ${formatCount(pageBytes)} bytes after gzip`,
		columns: ['After', 'Pages', 'Other data', 'Logs', 'Own memory', 'Mapped files', 'Block cache'],
		rows,
	});
	const [, pagesMb, otherMb] = rows.at(-1)!;
	const ours = ((pagesMb + otherMb) * MB) / plan.pages - pageBytes;
	return [{ measure: `Disk for each of ${formatCount(plan.pages)} pages, beyond its content`, unit: 'B', ours }];
}

/** It leaves out the 100 MB or so that RocksDB reserves for files that have yet to grow. */
function diskOf({ process }: HarperEngine): number[] {
	const bytes = { pages: 0, other: 0, logs: 0 };
	for (const path of readdirSync(process.setup.root, { recursive: true, encoding: 'utf8' })) {
		if (!/^(database|blobs)\/render_/.test(path)) continue;
		const part = path.includes('transaction_logs') ? 'logs' : path.includes('render_pages') ? 'pages' : 'other';
		const size = statSync(join(process.setup.root, path), { throwIfNoEntry: false })?.size ?? 0;
		bytes[part] += Math.ceil(size / BLOCK_BYTES) * BLOCK_BYTES;
	}
	return Object.values(bytes).map((count) => Math.round(count / MB));
}

/** The system can take mapped files back whenever it needs the memory, though they count as resident. */
function memoryOf({ process }: HarperEngine): number[] {
	const status = readFileSync(`/proc/${process.pid}/status`, 'utf8');
	const kilobytesOf = (name: string): number => Number.parseInt(status.split(`${name}:`)[1], 10);
	return ['RssAnon', 'RssFile'].map((name) => Math.round((kilobytesOf(name) * 1024) / MB));
}
