import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { test } from 'node:test';
import { PACKAGE_DIRECTORY } from '../../cli/package-directory.ts';
import { openDemoRenderer } from '../../cli/demo/renderer.ts';
import { CHROMIUM } from '../rendering/support.ts';
import { until } from '../support/wait.ts';

// Harper would run far slower under coverage.
delete process.env.NODE_V8_COVERAGE;

test('npm start imports, renders and checks the sample site, and its curl line gets a page', async (context) => {
	const demo = spawn(process.execPath, [join(PACKAGE_DIRECTORY, 'dist/cli/demo/main.js')]);
	const exited = once(demo, 'exit');
	context.after(() => demo.kill());
	let output = '';
	for (const stream of [demo.stdout, demo.stderr]) stream.on('data', (text) => (output += text));
	const untilPrinted = (pattern) =>
		until(String(pattern), () => (assert.equal(demo.exitCode, null, output), pattern.exec(output)), 120_000);

	const [, userAgent, token, url] = await untilPrinted(/^curl -i -A (\S+) -H 'X-Prerender-Token: (\w+)' (\S+)\n/m);
	const ask = async (path) => {
		const headers = { 'user-agent': userAgent, 'x-prerender-token': token };
		const answer = await fetch(url.replace(/\/news$/, path), { headers });
		return [answer.status, answer.headers.get('x-render-sweep'), /<h1>(\w+)/.exec(await answer.text())?.[1]];
	};
	await untilPrinted(/rendered +\S+\/news/);
	assert.deepEqual(await ask('/news'), [200, 'hit', 'Headline']);
	const unrendered = await (await fetch(/^Site: +(\S+)/m.exec(output)[1] + '/news')).text();
	assert.equal(unrendered.includes('Headline'), !CHROMIUM);
	assert.deepEqual(await ask('/offers'), [200, 'miss', 'Offers']);
	assert.deepEqual(await ask('/cart'), [504, null, undefined]);
	await untilPrinted(/unchanged +\S+\/news/);
	demo.kill('SIGINT');
	assert.deepEqual(await exited, [0, null]);
});

test('without a browser it fetches, and says how to get one', async () => {
	const { isBrowser, description } = await openDemoRenderer(undefined);
	assert.equal(isBrowser, false);
	assert.match(description, /^No Chromium was found.*apt-get install chromium/s);
});
