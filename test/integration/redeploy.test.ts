import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { promisify } from 'node:util';
import { PACKAGE_DIRECTORY } from '../../cli/package-directory.ts';
import { stageOptions, stagePlugin } from '../../cli/serve/stage.ts';
import { startWorker } from '../rendering/support.ts';
import { ADMIN, useHarper } from '../support/harper.ts';
import { assertMainJobRuns } from '../support/host.ts';
import { keyOf, range, urlOf } from '../support/samples.ts';
import { until } from '../support/wait.ts';

const run = async (cwd, command, ...args) => (await promisify(execFile)(command, args, { cwd })).stdout.trim();

describe('deploy_component', () => {
	const hostLimits = { 'five.test': { concurrency: 5 } };
	const harper = useHarper({ options: { hostLimits } });
	// Another suite would find a release in place of the staged plugin.
	after(() => harper.destroy());
	const unpacked = join(harper.root, 'package');
	const tarball = join(harper.root, 'release.tgz');
	// The tarball is given its dependencies, so that Harper has nothing to download.
	before(async () => {
		stagePlugin(unpacked, {});
		const flags = ['--silent', '--ignore-scripts', '--pack-destination', harper.root];
		await run(harper.root, 'tar', '--extract', '--file', await run(PACKAGE_DIRECTORY, 'npm', 'pack', ...flags));
	});

	/** Deploys a release with five leases out, and returns the status once it serves. */
	async function assertLeasesOutlive(name, options, source) {
		await harper.reset();
		await harper.schedule(range(6).map((index) => ({ url: urlOf(`${name}-${index}`, 'five.test') })));
		const jobs = await harper.claimAll(5);
		stageOptions(unpacked, (harper.options = { hostLimits, ...options }));
		await run(harper.root, 'tar', '--create', '--gzip', '--file', tarball, 'package');
		await harper.operation({ operation: 'deploy_component', project: 'harper-render-sweep', ...source() });
		await harper.restartWorkers();

		const status = await harper.untilStatus('the release', (seen) => seen.options.maxClaim === options.maxClaim);
		assert.deepEqual([status.leased, status.due, await harper.claim()], [5, 1, []]);
		assert.deepEqual(await harper.report(jobs), Array(5).fill('accepted'));
		assert.deepEqual(await harper.report(await harper.claim()), ['accepted']);
		await assertMainJobRuns(harper);
		return status;
	}
	const asPayload = () => ({ payload: readFileSync(tarball, 'base64') });

	test('of the packed tarball replaces the sweeping thread, and keeps the leases in the same memory', async () => {
		assert.equal((await assertLeasesOutlive('same', { maxClaim: 101 }, asPayload)).rebuilds, 0);
	});

	test("by a package that Harper's root config then names, with another readyCapacity, hands them to a new memory", async () => {
		const byName = () => ({ package: `file:${tarball}` });
		const { options } = await assertLeasesOutlive('resized', { maxClaim: 102, readyCapacity: 5000 }, byName);
		assert.equal(options.readyCapacity, 5000);
	});

	const skip = process.env.MQTT_WEBSOCKET === 'false' && 'MQTT over WebSocket is off';

	test('leaves the node to be found by a new worker, over WebSocket', { skip }, async (context) => {
		const discovery = { mqttUrl: harper.url.replace('http', 'ws'), nodeUrl: () => harper.url };
		const worker = startWorker(context, { ...ADMIN, ...discovery, render: () => '<p>found' });
		await harper.schedule([{ url: urlOf('found') }]);
		await until('the report', () => worker.eventsOf('reported').length > 0);
		assert.equal((await harper.row(keyOf('found'))).lastOutcome, 'rendered');
		await worker.stop();
	});
});
