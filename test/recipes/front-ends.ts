/** Runs the recipes of docs/recipes.md, with only their addresses and folders changed. */
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Miniflare } from 'miniflare';
import { nginxCommand } from '../../bench/queue-index/nginx.ts';
import { PACKAGE_DIRECTORY } from '../../cli/package-directory.ts';
import { cli } from '../rendering/support.ts';
import { TOKEN } from '../support/crawler.ts';
import { reservePorts } from '../support/ports.ts';
import { until } from '../support/wait.ts';

const MANUAL = 'docs/recipes.md';
const printed = {};

function sectionOf(server, release) {
	const manual = release
		? execFileSync('git', ['show', `${release}:${MANUAL}`], { cwd: PACKAGE_DIRECTORY, encoding: 'utf8' })
		: readFileSync(join(PACKAGE_DIRECTORY, MANUAL), 'utf8');
	return manual.split('\n## ').find((section) => section.startsWith(`${server}\n`));
}

async function writeLists(section, folder) {
	const [, command, path] = /^render-sweep (.*) > (.*)/m.exec(section);
	const { code, stdout, stderr } = await (printed[command] ??= cli(command.split(' ')));
	assert.deepEqual([code, stderr], [0, '']);
	writeFileSync(join(folder, path.split('/').at(-1)), stdout);
}

function recipeIn(section, edits) {
	let [, text] = /```(?:js|nginx)\n(.*?)```/s.exec(section);
	for (const [from, to] of Object.entries(edits)) {
		assert.ok(text.includes(from), `the recipe has no ${from}`);
		text = text.replaceAll(from, () => to);
	}
	return text;
}

async function run([program, args], origin) {
	const child = spawn(program, args, { stdio: ['ignore', 'ignore', 'pipe'] });
	const exited = once(child, 'exit');
	let errors = '';
	child.stderr.on('data', (text) => (errors += text));
	await until(program, () => {
		assert.equal(child.exitCode, null, errors);
		return fetch(origin).catch(() => undefined);
	});
	return () => (child.kill('SIGKILL'), exited);
}

async function runWorker(folder, port, node, behind) {
	const worker = new Miniflare({
		modules: ['main.mjs', 'lists.mjs'].map((name) => ({ type: 'ESModule', path: join(folder, name) })),
		modulesRoot: folder,
		compatibilityDate: '2026-04-01',
		bindings: { SERVICE_URL: `${node}/prerender/`, TOKEN },
		host: '127.0.0.1',
		port,
		upstream: behind,
		// Neither Miniflare nor the Worker may reach anything but loopback.
		cf: false,
		telemetry: { enabled: false },
		outboundService: { network: { allow: ['127.0.0.0/8'] } },
	});
	await worker.ready;
	return () => worker.dispose();
}

/**
 * `name` is a heading of the manual, perhaps with ` of RELEASE`. `scratch` must be inside the checkout, where the Express
 * recipe finds its packages. `site` is a folder, and `behind` is the origin that the Worker stands in front of.
 */
export async function startFrontEnd(name, { scratch, site, behind, node, timeoutS = 25, edits = {} }) {
	const [server, release] = name.split(' of ');
	const section = sectionOf(server, release);
	const folder = mkdtempSync(join(scratch, server));
	const [port] = await reservePorts('127.0.0.1');
	const origin = `http://127.0.0.1:${port}`;
	const addresses = { 8080: port, '127.0.0.1:9926': new URL(node).host, '/var/www/shop': site };
	if (!release) await writeLists(section, folder);
	if (server === 'nginx') {
		const include = release ? {} : { '/etc/nginx': folder };
		const text = recipeIn(section, { ...addresses, ...include, '25s': `${timeoutS}s`, ...edits });
		return { origin, stop: await run(nginxCommand(folder, text), origin) };
	}
	const main = join(folder, 'main.mjs');
	const isWorker = server === 'Cloudflare';
	writeFileSync(main, recipeIn(section, { ...(!isWorker && addresses), '25_000': timeoutS * 1000 }));
	const stop = await (isWorker ? runWorker(folder, port, node, behind) : run([process.execPath, [main]], origin));
	return { origin, stop };
}
