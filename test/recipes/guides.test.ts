/** Runs the commands of the five guides, with only their addresses and folders changed. */
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, describe, test } from 'node:test';
import { parse } from 'yaml';
import { PACKAGE_DIRECTORY } from '../../cli/package-directory.ts';
import { parseOptions } from '../../protocol/options.ts';
import { cli, NEEDS_CHROMIUM, OFFLINE } from '../rendering/support.ts';
import { serveFiles, shell } from '../renderer/support.ts';
import { ADMIN, scratchFolder, TestHarper } from '../support/harper.ts';
import { assertMainJobRuns } from '../support/host.ts';
import { copyInstalledRoot } from '../support/installed-root.ts';
import { reservePorts } from '../support/ports.ts';
import { until } from '../support/wait.ts';

const GUIDES = ['start', 'in-front', 'fewer-renders', 'wrong-page', 'production'];
const blocksOf = (guide, language) => {
	const text = readFileSync(join(PACKAGE_DIRECTORY, `docs/${guide}.md`), 'utf8');
	return [...text.matchAll(new RegExp(`\`\`\`${language}\\n(.*?)\`\`\``, 'gs'))].map(([, block]) => block);
};

/** What a command has to print, by its start. */
const PRINTS = {
	'render-sweep try': /Rendered with status 200/,
	'render-sweep serve': /Serving/,
	'render-sweep work': /products\/kettle/,
	'render-sweep crawlers': /google/,
	'render-sweep explain': /kettle/,
	curl: /x-render-sweep: (?:hit|miss).*A steel kettle/s,
};

test("the guides' options are valid", () => {
	const blocks = GUIDES.flatMap((guide) => blocksOf(guide, 'yaml'));
	assert.ok(blocks.length >= 2 && blocks.every((block) => parseOptions(parse(block)).maxRenderAge > 0));
});

describe('the guides', NEEDS_CHROMIUM, () => {
	const folder = scratchFolder();
	const [root, optionsFile] = [join(folder, 'root'), join(folder, 'options.yaml')];
	const running = {};
	let node, serveFlags;
	const stop = async (child) => child?.kill() && (await once(child, 'close'));
	after(async () => {
		await stop(running.work);
		await stop(running.serve);
		rmSync(folder, { recursive: true, force: true });
	});

	test('every command runs, in order', async (context) => {
		const [port, operationsPort, mqttPort] = await reservePorts('127.0.0.1');
		node = `http://127.0.0.1:${port}`;
		serveFlags = ['--root', root, '--port', port, '--operations-port', operationsPort, '--mqtt-port', mqttPort];
		await copyInstalledRoot({ root, host: '127.0.0.1', port, operationsPort, mqttPort, credentials: ADMIN });
		const { origin } = await serveFiles(context, {
			'/sitemap.xml': () => `<urlset><url><loc>${origin}/products/kettle</loc></url></urlset>`,
			'/api/products/42': 'A steel kettle',
			// The site stands in for its own middleware.
			async '/products/kettle'({ headers }) {
				if (headers['user-agent'] !== 'Googlebot')
					return shell(`fetch('/api/products/42').then((answer) => answer.text()).then(fill)`);
				const asked = { 'x-prerender-token': 'a-long-secret', 'user-agent': headers['user-agent'] };
				const answer = await fetch(`${node}/prerender/${origin}/products/kettle`, { headers: asked });
				return { headers: { 'x-render-sweep': answer.headers.get('x-render-sweep') }, body: await answer.text() };
			},
		});
		const here = (text) =>
			text
				.replaceAll('https://shop.example', origin)
				.replace('[shop.example]', `['${new URL(origin).host}']`)
				.replace('http://127.0.0.1:9926', node);
		writeFileSync(optionsFile, here(blocksOf('start', 'yaml')[0]));
		const browser = `--no-sandbox '--chromium-arg=${OFFLINE}'`;
		const flagsOf = (name) =>
			({
				try: browser,
				work: `--url ${node} --grace 0 ${browser}`,
				serve: serveFlags.join(' '),
				'add-renderer': `--url ${node} --operations-url http://127.0.0.1:${operationsPort}`,
				'recipe-lists': '',
			})[name] ?? `--url ${node}`;
		const env = { ...process.env, HDB_ADMIN_USERNAME: ADMIN.username, HDB_ADMIN_PASSWORD: ADMIN.password };

		for (const line of GUIDES.flatMap((guide) => blocksOf(guide, 'sh').join('').trim().split('\n'))) {
			const main = `'${process.execPath}' '${join(PACKAGE_DIRECTORY, 'dist/cli/main.js')}'`;
			const command = here(line).replace(/^render-sweep (\S+)/, (_, name) => `${main} ${name} ${flagsOf(name)}`);
			const child = spawn('sh', ['-c', `exec ${command}`], { cwd: folder, env });
			let output = '';
			for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text));
			const [, expected = /^/] = Object.entries(PRINTS).find(([start]) => line.startsWith(start)) ?? [];
			const [, service] = /^render-sweep (serve|work)/.exec(line) ?? [];
			if (service) {
				running[service] = child;
				await until(line, () => expected.test(output) || child.exitCode !== null, 120_000);
			} else {
				assert.deepEqual(await once(child, 'close'), [0, null], `${line}\n${output}`);
			}
			assert.match(output, expected, line);
		}
	});

	test('their `serve` follows its options file, keeps its ports, and stops cleanly on SIGTERM', async () => {
		await stop(running.work);
		const harper = Object.assign(new TestHarper({ root, stage: () => {} }), { url: node });
		writeFileSync(optionsFile, 'sweepCap: 20');
		await harper.untilEveryThread('the edit', ({ options }) => options.sweepCap === 20);
		await harper.call('pause', { host: '127.0.0.1' });
		await assertMainJobRuns(harper);

		const serveAgain = () => cli(['serve', '--config', optionsFile, ...serveFlags.map(String)]);
		assert.match((await serveAgain()).stderr, /something else is listening there/);
		assert.equal((await stop(running.serve))[0], 0);
		await assert.rejects(harper.request('status'));

		writeFileSync(optionsFile, 'sweepCap: none');
		const { code, stderr } = await serveAgain();
		assert.equal(code, 1);
		assert.match(stderr, /sweepCap: must be a whole number/);
	});
});
