import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { componentDirectory } from '../../cli/serve/harper-process.ts';
import { stagePlugin } from '../../cli/serve/stage.ts';
import { ADMIN, TestHarper, useHarper } from '../support/harper.ts';
import { copyInstalledRoot } from '../support/installed-root.ts';
import { reservePorts } from '../support/ports.ts';
import { assertMainJobRuns, writeHostConfig } from '../support/host.ts';
import { keyOf, range, urlOf } from '../support/samples.ts';
import { until } from '../support/wait.ts';

describe('loading', () => {
	describe('as a plugin', () => {
		const host = (root) => componentDirectory(root, 'host');
		const harper = new TestHarper({
			stage(root) {
				stagePlugin(join(host(root), 'node_modules/harper-render-sweep'), { maxClaim: 7 });
				writeHostConfig(host(root), { sweepInterval: 'often' });
			},
		});
		before(() => harper.spawn());
		after(() => harper.destroy());

		test('with a bad option it refuses to serve and says why, until a restart with good ones', async () => {
			await assert.rejects(harper.process.whenServing(), /503 .*sweepInterval: .*often.* is not a duration/);
			writeHostConfig(host(harper.root), { sweepCap: 123, readyCapacity: 5000, timeout: 40_000 });
			await harper.restartWorkers();
			await harper.untilEveryThread('a working plugin', ({ status }) => status === 'empty');
		});

		test('the host block overrides the defaults, reloads live, and survives a bad edit', async () => {
			const { options, rebuilds } = await harper.call('status');
			assert.deepEqual([options.sweepCap, options.readyCapacity, options.maxClaim, rebuilds], [123, 5000, 7, 0]);
			await assertMainJobRuns(harper);

			writeHostConfig(host(harper.root), { sweepInterval: '5s', readyCapacity: 5000 });
			await harper.untilEveryThread(
				'the edit',
				({ options }) => options.sweepInterval === 5000 && options.sweepCap === 500_000,
			);
			writeHostConfig(host(harper.root), { sweepInterval: '6s', sweepCapp: 1, readyCapacity: 5000 });
			const kept = await harper.untilStatus('the bad edit', ({ optionsProblem }) => optionsProblem !== null);
			assert.match(kept.optionsProblem, /"sweepCapp"; the nearest known key is "sweepCap"/);
			assert.equal(kept.options.sweepInterval, 5000);
		});
	});

	test('`serve` runs it, follows its options file, and stops cleanly on SIGTERM', async (context) => {
		const harper = new TestHarper({ stage: () => {} });
		context.after(() => harper.destroy());
		const config = join(harper.root, 'options.yaml');
		const ports = (await reservePorts('127.0.0.1')).map(String);
		await copyInstalledRoot(Object.assign(harper, { ports: ports.map(Number) }).setup);
		const flags = [
			'--root',
			harper.root,
			'--config',
			config,
			'--port',
			ports[0],
			'--operations-port',
			ports[1],
			'--mqtt-port',
			ports[2],
		];
		const env = { ...process.env, HDB_ADMIN_USERNAME: ADMIN.username, HDB_ADMIN_PASSWORD: ADMIN.password };
		const serve = () => {
			const child = spawn(process.execPath, ['dist/cli/main.js', 'serve', ...flags], { env });
			context.after(() => child.kill());
			const run = { child, output: '', exited: once(child, 'close') };
			for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (run.output += text));
			return run;
		};

		writeFileSync(config, 'sweepCap: none');
		const refused = serve();
		assert.equal((await refused.exited)[0], 1);
		assert.match(refused.output, /sweepCap: must be a whole number/);

		writeFileSync(config, 'sweepCap: 10');
		const run = serve();
		await until('serve to answer', () => run.output.includes('Serving'), 120_000);
		harper.url = `http://127.0.0.1:${ports[0]}`;
		await assertMainJobRuns(harper);
		writeFileSync(config, 'sweepCap: 20');
		await harper.untilStatus('the edit', ({ options }) => options.sweepCap === 20);

		const second = serve();
		await second.exited;
		assert.match(second.output, /something else is listening there/);
		run.child.kill('SIGTERM');
		assert.equal((await run.exited)[0], 0);
		await assert.rejects(harper.request('status'));
	});
});

describe('restarting', () => {
	const harper = useHarper();

	test('when the sweeping thread is replaced another takes over, with the same memory', async () => {
		await harper.schedule([{ url: urlOf('leased') }]);
		const jobs = await harper.claim();
		await harper.restartWorkers();
		assert.deepEqual(await harper.claim(), []);
		assert.deepEqual(await harper.report(jobs), ['accepted']);
		await assertMainJobRuns(harper);
		assert.equal((await harper.call('status')).rebuilds, 0);
	});

	test('a cold start, shared among the threads, ranks every due row and counts the invalid ones', async () => {
		await harper.reset();
		const keys = range(5000).map((index) => (index % 500 === 499 ? `no url ${index}` : keyOf(index)));
		await harper.upsert(keys.map((cacheKey, index) => ({ cacheKey, nextRenderTime: 1e12 + index })));
		await harper.restart();
		const { due, invalid, rowsScanned } = await harper.untilStatus('the sweep', ({ ranked }) => ranked);
		assert.deepEqual({ due, invalid, rowsScanned }, { due: 4990, invalid: 10, rowsScanned: 5000 });
		assert.deepEqual(
			(await harper.claim(499)).map(({ cacheKey }) => cacheKey),
			keys.slice(0, 499),
		);
		assert.doesNotMatch(harper.process.output, /abort listeners added/);
	});
});
