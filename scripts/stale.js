// Steps that run only when their inputs have changed. They print to standard error only.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** @param {string[]} paths */
function fingerprint(paths) {
	const hash = createHash('sha256');
	for (const path of paths) hash.update(path).update(readFileSync(path));
	return hash.digest('hex');
}

/**
 * Runs the command unless it has already succeeded for these very inputs.
 * @param {{ doing: string, inputs: string[], stamp: string, command: string[] }} step
 */
export function runIfStale({ doing, inputs, stamp, command: [program, ...args] }) {
	const print = fingerprint(inputs);
	if (existsSync(stamp) && readFileSync(stamp, 'utf8') === print) return;
	console.error(`${doing}…`);
	const { status } = spawnSync(program, args, { stdio: ['ignore', 2, 2] });
	if (status !== 0) process.exit(status ?? 1);
	mkdirSync(dirname(stamp), { recursive: true });
	writeFileSync(stamp, print);
}

export function buildIfStale() {
	const sources = [...JSON.parse(readFileSync('tsconfig.json', 'utf8')).include, 'dashboard']
		.filter((folder) => existsSync(folder))
		.flatMap((folder) => readdirSync(folder, { recursive: true }).map((path) => join(folder, path)))
		.filter((path) => /\.(tsx?|json|css|html|svg)$/.test(path));

	runIfStale({
		doing: 'Building',
		inputs: [
			'tsconfig.json',
			'package-lock.json',
			'scripts/bundle-dashboard.js',
			'scripts/bundle-page-script.js',
			...sources.toSorted(),
		],
		stamp: 'dist/.built',
		command: ['npm', 'run', '--silent', 'build'],
	});
}
