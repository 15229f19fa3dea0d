import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { promisify } from 'node:util';
import { componentDirectory } from '../../cli/serve/harper-process.ts';
import { TestHarper } from '../support/harper.ts';
import { assertMainJobRuns, writeHostConfig } from '../support/host.ts';

const run = async (cwd, command, ...args) => (await promisify(execFile)(command, args, { cwd })).stdout.trim();

describe('installed outside the checkout', () => {
	const folder = mkdtempSync(join(tmpdir(), 'render-sweep-'));
	const repository = join(folder, 'repository');
	let tarball;
	after(() => rmSync(folder, { recursive: true, force: true }));
	before(async () => {
		for (const file of (await run('.', 'git', 'ls-files', '--cached', '--others', '--exclude-standard')).split('\n')) {
			if (existsSync(file)) cpSync(file, join(repository, file));
		}
		await run(repository, 'git', 'init');
		await run(repository, 'git', 'add', '.');
		await run(repository, 'git', '-c', 'user.name=test', '-c', 'user.email=test@example.com', 'commit', '-m', 'Test');
		tarball = join(folder, await run('.', 'npm', 'pack', '--silent', '--ignore-scripts', '--pack-destination', folder));
	});

	async function installInHost(context, source) {
		const harper = new TestHarper({ root: mkdtempSync(join(folder, 'root-')), stage: () => {} });
		context.after(() => harper.destroy());
		const host = componentDirectory(harper.root, 'host');
		writeHostConfig(host, { sweepCap: 777 });
		writeFileSync(join(host, 'package.json'), '{ "name": "host", "private": true }');
		await run(host, 'npm', 'install', '--prefer-offline', '--no-audit', source);
		for (const name of ['harper', 'harperdb'])
			assert.ok(!existsSync(join(host, 'node_modules', name)), `got ${name} too`);
		assert.match(await run(host, 'node_modules/.bin/render-sweep', '--help'), /serve/);
		await harper.start();
		assert.equal((await harper.call('status')).options.sweepCap, 777);
		await assertMainJobRuns(harper);
	}

	test('from its tarball, as a plugin of a host', (context) => installInHost(context, tarball));

	test('from a git URL, as a plugin of a host', (context) => installInHost(context, `git+file://${repository}`));

	test('from its tarball, as a component of its own', async (context) => {
		const harper = new TestHarper({ root: mkdtempSync(join(folder, 'root-')), stage: () => {} });
		context.after(() => harper.destroy());
		const component = componentDirectory(harper.root, 'scheduler');
		mkdirSync(component, { recursive: true });
		await run(component, 'tar', '--extract', '--strip-components=1', '--file', tarball);
		await run(component, 'npm', 'install', '--prefer-offline', '--no-audit', '--omit=dev');
		await assertMainJobRuns(await harper.start());
	});
});
