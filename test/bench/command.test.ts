import assert from 'node:assert/strict';
import { execFile, spawnSync } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, it } from 'node:test';
import { promisify } from 'node:util';
import { formatFigure } from '../../bench/queue-index/report/print.ts';
import { judge, ratioAtLeast, ratioAtMost } from '../../bench/queue-index/report/report.ts';
import { PACKAGE_DIRECTORY } from '../../cli/package-directory.ts';
import { scratchFolder } from '../support/harper.ts';

describe('the benchmark', () => {
	const out = scratchFolder();
	after(() => rmSync(out, { recursive: true }));
	const main = join(PACKAGE_DIRECTORY, 'dist/bench/queue-index/main.js');
	const bench = (flags, env) =>
		promisify(execFile)(process.execPath, [main, '--out', out, ...flags.split(' ')], {
			env: { ...process.env, ...env },
		});

	const skip = spawnSync('redis-server', ['--version']).error && 'there is no redis-server on the PATH';
	const [basics, others] = [['sweep', 'decay', 'claims'], skip ? ['results'] : ['batches', 'results']];
	let report;
	const figuresOf = (...sections) => report.figures.filter(({ section }) => sections.includes(section));
	before(async () => {
		report = JSON.parse((await bench(`--preset tiny --churn 2 --only ${[...basics, ...others]} --json`)).stdout);
	});

	it('prints one JSON document that names the engine', () => {
		assert.equal(report.engine, report.server.name.startsWith('Harper 4') ? 'lmdb' : 'rocksdb');
		assert.deepEqual(new Set(report.figures.map(({ section }) => section)), new Set([...basics, ...others]));
		assert.deepEqual([...new Set(figuresOf(...basics).map(({ section }) => section))], basics);
		assert.ok(figuresOf(...basics).every(({ ours, held }) => ours > 0 && typeof held === 'boolean'));
		assert.equal(figuresOf(...basics).find(({ unit }) => unit === 'row').ours, 1);
		assert.match(readFileSync(join(out, 'decay.svg'), 'utf8'), /^<svg/);
	});

	it('compares batches with BullMQ, after trying each concurrency', { skip }, () => {
		assert.ok(figuresOf('batches').find(({ measure }) => measure.endsWith('against BullMQ')).baseline > 0);
		const { rows } = report.tables.find(({ title }) => title.startsWith('BullMQ'));
		assert.deepEqual(
			rows.filter(([, rate]) => rate > 0).map(([concurrency]) => concurrency),
			[50, 200, 500, 1000],
		);
	});

	it('posts pages, changed and unchanged, and counts the blobs that they leave', () => {
		const figures = figuresOf('results');
		const rates = figures.filter(({ unit }) => unit === '/s');
		assert.deepEqual(
			rates.map(({ ratio }) => ratio > 0),
			[true, true, true],
		);
		assert.deepEqual([figures.at(-1).ours, figures.at(-1).held], [0, true]);
	});

	it('fails, and says why, if Harper does not start', async () => {
		await assert.rejects(bench('--preset tiny --only sweep', { HARPER_BIN: 'false' }), {
			code: 1,
			stdout: /FAILED corpus: Harper stopped while starting/,
		});
	});

	it('names a bad flag', async () => {
		await assert.rejects(bench('--only sweeep'), { stderr: /no section "sweeep"/ });
		await assert.rejects(bench('--rows 1000 --due 600'), { stderr: /--due 600 is more than half/ });
	});

	it('judges a ratio in the direction of its bar, and not at all without a baseline', () => {
		const held = (figure) => judge('any', { ours: 10, ...figure }).held;
		assert.equal(held({ baseline: 500, isSpeedup: true, bar: ratioAtLeast(50) }), true);
		assert.equal(held({ baseline: 499, isSpeedup: true, bar: ratioAtLeast(50) }), false);
		assert.equal(held({ baseline: 4, bar: ratioAtMost(2) }), false);
		assert.equal(held({ bar: ratioAtLeast(1) }), undefined);
	});

	it('takes a ratio round by round, and gives no verdict on a bar inside its spread', () => {
		// The machine doubles its speed half way, and one round of ours is disturbed.
		const rounds = { ours: [70, 80, 10, 180, 200], baseline: [100, 100, 100, 200, 200] };
		const figure = (bar) => judge('any', { measure: 'A load', unit: '/s', ...rounds, bar: ratioAtLeast(bar) });
		assert.deepEqual([figure(1).ratio, figure(1).spread], [0.8, [0.7, 0.9]]);
		assert.deepEqual([figure(0.7).held, figure(0.75).held, figure(0.95).held], [true, undefined, false]);
		assert.match(formatFigure(figure(0.75)), /0\.8×; 0\.7 to 0\.9; ≥ 0\.75×; too close$/);
	});
});
