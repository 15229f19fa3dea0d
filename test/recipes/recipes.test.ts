import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { after, before, describe, test } from 'node:test';
import { cli, NEEDS_CHROMIUM, OFFLINE } from '../rendering/support.ts';
import { scratchFolder, useHarper } from '../support/harper.ts';
import { findProgram } from '../support/programs.ts';
import { startFrontEnd } from './front-ends.ts';
import { SHELL, writeShop } from './shop.ts';

const GOOGLEBOT = 'Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)';
const serving = { hosts: ['127.0.0.1:*'], tokens: ['a-long-secret'] };
const FRONT_ENDS = ['Express', 'nginx', 'Cloudflare', 'Express of c354927', 'nginx of c354927'];

async function ask(url, headers = { 'user-agent': GOOGLEBOT }) {
	const answer = await fetch(url, { headers, redirect: 'manual' });
	const header = (name) => answer.headers.get(name);
	return {
		status: answer.status,
		source: header('x-render-sweep'),
		location: header('location'),
		text: await answer.text(),
	};
}

async function assertOwnPage(url, headers) {
	const { status, source, text } = await ask(url, headers);
	assert.deepEqual({ status, source, text }, { status: 200, source: null, text: SHELL }, url);
}

describe('the recipes, in front of a React site', { skip: NEEDS_CHROMIUM.skip || findProgram('nginx').skip }, () => {
	const harper = useHarper({ options: { serving } });
	const scratch = scratchFolder();
	const origins = {};
	const pageOrigins = {};
	const stops = [];
	let site;

	async function start(name, settings) {
		const { origin, stop } = await startFrontEnd(name, { scratch, site, ...settings });
		stops.push(stop);
		return origin;
	}

	before(async () => {
		site = await writeShop(scratch);
		// The Worker stands in front of another server, whose pages it asks the node for.
		const behind = await start('nginx', { node: harper.url });
		for (const name of FRONT_ENDS) origins[name] = await start(name, { node: harper.url, behind });
		for (const name of FRONT_ENDS) pageOrigins[origins[name]] = name === 'Cloudflare' ? behind : origins[name];
		// The worker calls itself a crawler, so only its `X-Prerender` header keeps it from being sent back to the node.
		const flags = [
			'--browser',
			'--no-sandbox',
			`--chromium-arg=${OFFLINE}`,
			'--header',
			'127.0.0.1=User-Agent: Googlebot',
		];
		const worker = cli(['work', '--url', harper.url, '--grace', '0', ...flags]);
		stops.push(() => (worker.child.kill(), worker));
	});
	after(async () => {
		await Promise.all(stops.map((stop) => stop()));
		rmSync(scratch, { recursive: true });
	});

	for (const name of FRONT_ENDS) {
		test(`${name}: a crawler gets the rendered page, and others get the site`, async () => {
			const url = `${origins[name]}/products/kettle`;
			const [miss, hit] = [await ask(url), await ask(`${url}?utm_source=news`)];
			assert.deepEqual([miss.status, miss.source, hit.status, hit.source], [200, 'miss', 200, 'hit']);
			assert.match(miss.text, /<h1>kettle costs €25<\/h1>/);
			assert.doesNotMatch(miss.text, /<script/);
			assert.equal(hit.text, miss.text);
			await assertOwnPage(url, { 'user-agent': 'Mozilla/5.0 Firefox/140.0' });
			await assertOwnPage(url, { 'user-agent': GOOGLEBOT, 'x-prerender': '1' });
			assert.equal((await ask(`${origins[name]}/app.js`)).source, null);
		});

		test(`${name}: a crawler gets the site's redirect and its 404`, async () => {
			const [moved, gone] = await Promise.all(['old', 'none'].map((page) => ask(`${origins[name]}/products/${page}`)));
			assert.deepEqual(
				[moved.status, moved.location, gone.status],
				[301, `${pageOrigins[origins[name]]}/products/kettle`, 404],
			);
		});
	}

	test('each hash route is rendered as a page of its own', async () => {
		for (const name of ['kettle', 'teapot']) {
			const { text } = await ask(`${origins.nginx}/?_escaped_fragment_=/${name}`);
			assert.match(text, new RegExp(`<h1>${name} costs`));
		}
	});

	/** Asks the node itself too, to show which answer the recipes were hiding. */
	async function assertFallback(path, status) {
		for (const origin of Object.values(origins)) {
			await assertOwnPage(origin + path);
			const direct = await ask(`${harper.url}/prerender/${pageOrigins[origin]}${path}`, {
				'x-prerender-token': serving.tokens[0],
			});
			assert.equal(direct.status, status);
		}
	}

	test("a crawler gets the site's own page after a 504, a 503 or a 401, and when the node is down", async () => {
		await assertFallback('/products/broken', 504);
		await harper.setOptions({ serving: { ...serving, maxMisses: 0 } });
		await assertFallback('/products/teapot', 503);
		await harper.setOptions({ serving: { ...serving, tokens: ['another-secret'] } });
		await assertFallback('/products/kettle', 401);
		await harper.setOptions({ serving: null });
		await assertFallback('/products/kettle', 503);
		await harper.process.stop('SIGKILL');
		for (const origin of Object.values(origins)) await assertOwnPage(`${origin}/products/kettle`);
	});
});
