import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { promisify } from 'node:util';
import { componentDirectory } from '../../cli/serve/harper-process.ts';
import { stageOptions } from '../../cli/serve/stage.ts';
import { environmentForNpm } from '../../scripts/certificates.js';
import { TestHarper } from '../support/harper.ts';
import { assertMainJobRuns, writeHostConfig } from '../support/host.ts';
import { until } from '../support/wait.ts';

// scripts/ready.js has filled this cache, so a new machine downloads nothing twice.
process.env.npm_config_cache = resolve('.local/npm-cache');

const run = async (cwd, command, ...args) =>
	(await promisify(execFile)(command, args, { cwd, env: environmentForNpm() })).stdout.trim();

/** To build from git npm installs every development package, and these, which no build reads, are most of them. */
const TEST_PACKAGES =
	/^(harperdb|miniflare|playwright-core|oxlint|oxfmt|c8|express|prerender-node|fast-check|react|vue|lit|@emotion|@harperfast|autocannon|bullmq|ioredis|devtools-protocol)\b/;

function withoutTestPackages(manifest) {
	const { devDependencies, ...rest } = JSON.parse(manifest);
	const kept = Object.entries(devDependencies).filter(([name]) => !TEST_PACKAGES.test(name));
	return JSON.stringify({ ...rest, devDependencies: Object.fromEntries(kept) });
}

describe('installed outside the checkout', () => {
	const folder = mkdtempSync(join(tmpdir(), 'render-sweep-'));
	const repository = join(folder, 'repository');
	const emptyHarper = (setup) =>
		new TestHarper({ root: mkdtempSync(join(folder, 'root-')), stage: () => {}, ...setup });
	let manifest, tarball;
	after(() => rmSync(folder, { recursive: true, force: true }));
	before(async () => {
		for (const file of (await run('.', 'git', 'ls-files', '--cached', '--others', '--exclude-standard')).split('\n')) {
			if (existsSync(file)) cpSync(file, join(repository, file));
		}
		manifest = readFileSync('package.json', 'utf8');
		writeFileSync(join(repository, 'package.json'), withoutTestPackages(manifest));
		await run(repository, 'git', 'init');
		await run(repository, 'git', 'add', '.');
		await run(repository, 'git', '-c', 'user.name=test', '-c', 'user.email=test@example.com', 'commit', '-m', 'Test');
		writeFileSync(join(repository, 'package.json'), manifest);
		// Without tsconfig.json, packing takes the build that is there.
		cpSync('dist', join(repository, 'dist'), { recursive: true });
		rmSync(join(repository, 'tsconfig.json'));
		tarball = join(folder, await run(repository, 'npm', 'pack', '--silent', '--pack-destination', folder));
	});

	/** Returns the host's folder. */
	async function installInHost(harper, source, options) {
		const host = componentDirectory(harper.root, 'host');
		writeHostConfig(host, options);
		writeFileSync(join(host, 'package.json'), '{ "name": "host", "private": true }');
		await run(host, 'npm', 'install', '--prefer-offline', '--no-audit', source);
		for (const name of ['harper', 'harperdb'])
			assert.ok(!existsSync(join(host, 'node_modules', name)), `got ${name} too`);
		assert.match(await run(host, 'node_modules/.bin/render-sweep', '--help'), /serve/);
		return host;
	}

	describe('from its tarball, as a plugin of a host', () => {
		const harper = emptyHarper();
		let host;
		before(async () => {
			host = await installInHost(harper, tarball, { sweepInterval: 'often' });
			stageOptions(join(host, 'node_modules/harper-render-sweep'), { maxClaim: 7 });
			await harper.spawn();
		});
		after(() => harper.destroy());

		test('with a bad option it refuses to serve and says why, until a restart with good ones', async () => {
			await assert.rejects(harper.process.whenServing(), /503 .*sweepInterval: .*often.* is not a duration/);
			writeHostConfig(host, { sweepCap: 123, readyCapacity: 5000, timeout: 40_000 });
			await harper.restartWorkers();
			await harper.untilEveryThread('a working plugin', ({ status }) => status === 'empty');
		});

		test('the host block overrides the defaults, reloads live, and survives a bad edit', async () => {
			const { options, rebuilds } = await harper.call('status');
			assert.deepEqual([options.sweepCap, options.readyCapacity, options.maxClaim, rebuilds], [123, 5000, 7, 0]);
			await assertMainJobRuns(harper);

			writeHostConfig(host, { sweepInterval: '5s', readyCapacity: 5000 });
			await harper.untilEveryThread(
				'the edit',
				({ options }) => options.sweepInterval === 5000 && options.sweepCap === 500_000,
			);
			writeHostConfig(host, { sweepInterval: '6s', sweepCapp: 1, readyCapacity: 5000 });
			const kept = await harper.untilStatus('the bad edit', ({ optionsProblem }) => optionsProblem !== null);
			assert.match(kept.optionsProblem, /"sweepCapp"; the nearest known key is "sweepCap"/);
			assert.equal(kept.options.sweepInterval, 5000);
		});
	});

	test('from a git URL, as a plugin of a host', async (context) => {
		const harper = emptyHarper();
		context.after(() => harper.destroy());
		await installInHost(harper, `git+file://${repository}`, { sweepCap: 777 });
		await harper.start();
		assert.equal((await harper.call('status')).options.sweepCap, 777);
		await assertMainJobRuns(harper);
	});

	test('packing leaves the manifest as it was', () => {
		assert.equal(readFileSync(join(repository, 'package.json'), 'utf8'), manifest);
	});

	test('the lock file is whole, for Linux and macOS', async () => {
		for (const os of ['linux', 'darwin']) {
			await run(repository, 'npm', 'ci', '--dry-run', '--offline', '--ignore-scripts', `--os=${os}`, '--cpu=arm64');
		}
	});

	test('from git with scripts turned off, its load error names the ways that work', async (context) => {
		const harper = emptyHarper({ threads: 1 });
		context.after(() => harper.destroy());
		const host = componentDirectory(harper.root, 'host');
		writeHostConfig(host, {});
		const unbuilt = join(host, 'node_modules/harper-render-sweep');
		mkdirSync(unbuilt, { recursive: true });
		await run(unbuilt, 'tar', '--extract', '--strip-components=1', '--exclude=dist', '--file', tarball);
		await harper.spawn();
		await until('the error', () => /is not built.*install_allow_scripts/.test(harper.process.output), 60_000);
	});

	test('from its tarball, as a component of its own', async (context) => {
		const harper = emptyHarper();
		context.after(() => harper.destroy());
		const component = componentDirectory(harper.root, 'scheduler');
		mkdirSync(component, { recursive: true });
		await run(component, 'tar', '--extract', '--strip-components=1', '--file', tarball);
		await run(component, 'npm', 'install', '--prefer-offline', '--no-audit', '--force', '--ignore-scripts');
		for (const name of ['harperdb', 'typescript']) assert.ok(!existsSync(join(component, 'node_modules', name)), name);
		await assertMainJobRuns(await harper.start());
	});
});
