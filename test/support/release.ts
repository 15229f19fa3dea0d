import { execFileSync, spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { environmentForNpm } from '../../scripts/certificates.js';
import { publishFolder } from './installed-root.ts';
import { until } from './wait.ts';

export const CREDENTIALS = { username: 'admin', password: 'test-password' };
const ENVIRONMENT = { HDB_ADMIN_USERNAME: CREDENTIALS.username, HDB_ADMIN_PASSWORD: CREDENTIALS.password };
const HELP_PRINTER = join(import.meta.dirname, 'print-helps.js');

/**
 * The folder of a past commit, compiled once. It has no dashboard and no page script, and its types are not checked, so
 * that it needs none of its development packages.
 */
export function buildRelease(commit) {
	const lock = createHash('sha256').update(readFileSync('package-lock.json')).digest('hex').slice(0, 8);
	const home = resolve('.local/releases', `${commit}-${lock}`);
	if (!existsSync(home)) {
		mkdirSync(dirname(home), { recursive: true });
		const draft = mkdtempSync(`${home}-`);
		const folder = join(draft, 'package');
		mkdirSync(join(folder, 'dist/dashboard'), { recursive: true });
		const input = execFileSync('git', ['archive', commit], { maxBuffer: 2 ** 28 });
		execFileSync('tar', ['-x', '-C', folder], { input });
		installOtherVersions(folder, draft);
		execFileSync(resolve('node_modules/.bin/tsc'), ['--noCheck', '--declaration', 'false'], { cwd: folder });
		publishFolder(draft, home);
	}
	return join(home, 'package');
}

/** Node finds the checkout's packages by itself. This installs those that the checkout has since dropped or replaced. */
function installOtherVersions(folder, prefix) {
	const [theirs, ours] = [folder, '.'].map((one) => JSON.parse(readFileSync(join(one, 'package-lock.json'))).packages);
	const wanted = Object.keys(theirs[''].dependencies).flatMap((name) => {
		const { version } = theirs[`node_modules/${name}`];
		return ours[`node_modules/${name}`]?.version === version ? [] : `${name}@${version}`;
	});
	const flags = ['--prefix', prefix, '--prefer-offline', '--ignore-scripts', '--no-audit', '--no-fund'];
	if (wanted.length > 0) execFileSync('npm', ['install', ...flags, ...wanted], { env: environmentForNpm() });
}

/** The command line of the package in `folder`. */
export function commandOf(folder) {
	const main = join(folder, 'dist/cli/main.js');
	const env = { ...process.env, ...ENVIRONMENT, NODE_V8_COVERAGE: '' };
	let helps;
	return {
		help: (name = '') =>
			(helps ??= JSON.parse(execFileSync(process.execPath, [HELP_PRINTER, main], { env, stdio: 'pipe' })))[name] ?? '',
		/** Resolves to a function that stops it. */
		async serve(flags) {
			const child = spawn(process.execPath, [main, 'serve', ...flags], { env });
			const closed = once(child, 'close');
			const stop = () => (child.kill(), closed);
			let output = '';
			for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text));
			const hasAnswered = () => output.includes('Serving') || child.exitCode !== null;
			await until('serve to answer', hasAnswered, 150_000).catch(stop);
			if (!output.includes('Serving')) throw new Error(`serve did not start:\n${output}`);
			return stop;
		},
	};
}
