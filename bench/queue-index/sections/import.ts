import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { PACKAGE_DIRECTORY } from '../../../cli/package-directory.ts';
import { asHarper, type Bench } from '../bench.ts';
import { Missing } from '../engines/engine.ts';
import type { HarperEngine } from '../engines/harper.ts';
import { byTurns, check, checkCount, perSecond, timeMs } from '../inside/measuring.ts';
import { idsFrom, urlOf } from '../inside/rows.ts';
import { scaled } from '../plan.ts';
import { formatCount } from '../report/print.ts';
import { atMost, ratioAtLeast, type Measurement } from '../report/report.ts';

const COMMAND = join(PACKAGE_DIRECTORY, 'dist/cli/main.js');

interface ImportCost {
	/** From the start of the command to its exit. */
	durationMs: number;
	peakMb: number;
}

/** Each side has a Harper of its own, so that the corpus stays as it is, and the plugin does not follow the bare puts. */
export async function measureImport(bench: Bench): Promise<Measurement[]> {
	const { plan, scratch, progress } = bench;
	if (plan.engine !== 'harper') throw new Missing('it goes over HTTP, so it needs --engine harper');
	const roundSize = scaled(100_000, plan);
	const fullSize = scaled(1_000_000, plan);
	const bare = await bench.openEngine(join(scratch, 'bare'));
	const harper = asHarper(await bench.openEngine(join(scratch, 'import')));
	let imported = 0;
	let put = 0;
	const importNext = (count: number): Promise<ImportCost> => {
		const file = writeUrls(scratch, idsFrom(imported, (imported += count)));
		return runImport(harper, file, count);
	};
	const importRate = async (): Promise<number> => perSecond(roundSize, (await importNext(roundSize)).durationMs);
	const putRate = async (): Promise<number> => {
		const shape = { rows: put + roundSize, due: 0, churn: 0, madeAt: Date.now() };
		const part = { shape, pass: 0, start: put, end: (put += roundSize) };
		return perSecond(roundSize, await timeMs(() => bare.on(0, 'writePass', part)));
	};
	try {
		await bare.onAll('stop');
		progress.begin('imports and bare puts, by turns');
		await putRate();
		const [ours, baseline] = await bench.profiled('import', harper, () => byTurns(plan.rounds, importRate, putRate));
		progress.begin(`importing ${formatCount(fullSize)} URLs`);
		const { peakMb } = await importNext(fullSize);
		checkCount('index entries', await harper.aside('countIndex'), imported);
		const measure = `Importing ${formatCount(roundSize)} URLs, against one thread's bare batched puts`;
		return [
			{ measure, unit: '/s', ours, baseline, bar: ratioAtLeast(0.7) },
			{ measure: `Peak memory of importing ${formatCount(fullSize)} URLs`, unit: 'MB', ours: peakMb, bar: atMost(300) },
		];
	} finally {
		await bench.closeEngine(bare);
		await bench.closeEngine(harper);
	}
}

function writeUrls(folder: string, ids: number[]): string {
	const file = join(folder, 'urls.txt');
	writeFileSync(file, ids.map((id) => `${urlOf(id)}\n`).join(''));
	return file;
}

async function runImport(harper: HarperEngine, file: string, count: number): Promise<ImportCost> {
	const { username, password } = harper.process.setup.credentials;
	const preload = new URL('../peak-memory.js', import.meta.url).href;
	const startedAt = performance.now();
	const child = spawn(
		process.execPath,
		['--import', preload, COMMAND, 'import', file, '--url', harper.process.url, '--json'],
		{
			env: { ...process.env, HDB_ADMIN_USERNAME: username, HDB_ADMIN_PASSWORD: password },
			stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
		},
	);
	const outputs = Promise.all(child.stdio.slice(1).map((stream) => text(stream as Readable)));
	const [exitCode] = await once(child, 'exit');
	const durationMs = performance.now() - startedAt;
	const [summary, errors, peakKb] = await outputs;
	check(exitCode === 0, `import exited with ${exitCode}: ${errors}`);
	check(Number(peakKb) > 0, 'import did not report its memory');
	checkCount('imported rows', (JSON.parse(summary) as { created: number }).created, count);
	return { durationMs, peakMb: (Number(peakKb) * 1024) / 1e6 };
}
