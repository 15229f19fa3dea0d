// What the recipes pass to and from a node. A mock plays the node, so that it can be asked thousands of times.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { crawlerOf } from '../../protocol/crawlers.ts';
import { crawl, GOOGLEBOT, TOKEN } from '../support/crawler.ts';
import { scratchFolder } from '../support/harper.ts';
import { findProgram } from '../support/programs.ts';
import { startFrontEnd } from './front-ends.ts';
import { CRAWLERS, OTHERS } from './user-agents.ts';

const OWN = 'own page';
const TEXT = Buffer.from('Grüße, 茶壶 🫖 '.repeat(20_000));
const BYTES = Buffer.from(Array.from({ length: 70_000 }, (_, index) => (index * 7) % 256));
const LINK = '<https://a.test/chunk.js>; rel=modulepreload, '.repeat(170).trim();
const LISTED = createRequire(import.meta.url)('crawler-user-agents')
	.filter(({ tags }) => tags.includes('search-engine'))
	.flatMap(({ instances }) => instances.slice(0, 1));

function playNode({ url, headers }, response) {
	const send = (status, more, body) => response.writeHead(status, { 'x-render-sweep': 'hit', ...more }).end(body);
	if (url.includes('/silent')) return;
	if (url.includes('/failing')) return response.writeHead(504).end();
	if (url.endsWith('/text')) {
		const isZipped = /gzip/.test(headers['accept-encoding'] ?? '');
		return send(200, { link: LINK, ...(isZipped && { 'content-encoding': 'gzip' }) }, isZipped ? gzipSync(TEXT) : TEXT);
	}
	if (url.endsWith('/bytes')) return send(200, { 'content-type': 'application/octet-stream' }, BYTES);
	if (url.endsWith('/gone')) return send(404, {}, 'gone');
	if (headers['if-none-match']) return send(304);
	send(200, {}, JSON.stringify({ url, headers }));
}

function playApplication({ url }, response) {
	response.writeHead(url.includes('missing') ? 404 : 200, { 'x-path': url }).end(OWN);
}

async function ask(url, headers = {}, method = 'GET') {
	const answer = await fetch(url, { method, headers: { 'user-agent': GOOGLEBOT, ...headers } });
	const bytes = Buffer.from(await answer.arrayBuffer());
	const isFromNode = answer.headers.has('x-render-sweep');
	return { status: answer.status, headers: answer.headers, isFromNode, bytes, text: String(bytes) };
}

async function filter(items, isKept) {
	const kept = [];
	for (const item of items) if (await isKept(item)) kept.push(item);
	return kept;
}

test("a crawler is counted in its family, and an app's browser in none", () => {
	for (const [agent, family] of Object.entries(CRAWLERS)) assert.equal(crawlerOf(agent), family, agent);
	for (const agent of OTHERS) assert.equal(crawlerOf(agent), 'other', agent);
});

describe('the recipes', { skip: findProgram('nginx').skip }, () => {
	const scratch = scratchFolder();
	const site = join(scratch, 'site');
	const stops = [];
	let node, behind;

	async function listen(listener) {
		const server = createServer(listener).listen(0, '127.0.0.1');
		await once(server, 'listening');
		stops.push(() => server.close().closeAllConnections());
		return `http://127.0.0.1:${server.address().port}`;
	}

	async function start(name, settings) {
		const { origin, stop } = await startFrontEnd(name, { scratch, site, node, behind, ...settings });
		stops.push(stop);
		return origin;
	}

	before(async () => {
		mkdirSync(site);
		writeFileSync(join(site, 'index.html'), OWN);
		writeFileSync(join(site, 'sorry.html'), 'sorry');
		[node, behind] = [await listen(playNode), await listen(playApplication)];
	});
	after(async () => {
		await Promise.all(stops.map((stop) => stop()));
		rmSync(scratch, { recursive: true });
	});

	for (const name of ['Express', 'nginx', 'Cloudflare']) {
		describe(name, () => {
			let origin;
			before(async () => (origin = await start(name)));

			test('sends every crawler to the node, and nobody else', async () => {
				const isSent = async (agent) => (await ask(origin, { 'user-agent': agent })).isFromNode;
				const crawlers = [...Object.keys(CRAWLERS), ...LISTED];
				assert.deepEqual(await filter(crawlers, async (agent) => !(await isSent(agent))), []);
				assert.deepEqual(await filter(OTHERS, isSent), []);
				assert.equal((await ask(origin, {}, 'POST')).isFromNode, false);
				assert.equal((await ask(origin, {}, 'HEAD')).isFromNode, true);
			});

			test('sends pages, and no files', async () => {
				const files = 'a.gz a.avif feed.rss A.PDF?v=1 a.js.map a.mjs a.wasm a.woff2 a.csv a.docx a.zip a.webmanifest';
				const pages = 'a.html a.php a.aspx v1.2 part.123 reviews/example.com jo.doe s?file=a.pdf a.js/docs'.split(' ');
				const isSent = async (path) => (await ask(`${origin}/${path}`)).isFromNode;
				assert.deepEqual(await filter([...files.split(' '), ...pages], isSent), pages);
			});

			test("passes on the URL as it is spelled, and none of the caller's secrets", async () => {
				const path = '/caf%C3%A9/a%2Fb%3F?q=a+b%26c&r=50%25';
				const { url, headers } = JSON.parse((await ask(origin + path, { cookie: 'a=1', authorization: 'x' })).text);
				assert.equal(url, `/prerender/${name === 'Cloudflare' ? behind : origin}${path}`);
				const { cookie, authorization, 'user-agent': agent, 'x-prerender-token': token } = headers;
				assert.deepEqual([cookie, authorization, agent, token], [undefined, undefined, GOOGLEBOT, TOKEN]);
			});

			test("passes on the node's bytes, long headers and status", async () => {
				const [text, bytes, gone] = await Promise.all(
					['text', 'bytes', 'gone'].map((path) => ask(`${origin}/${path}`)),
				);
				assert.ok(text.bytes.equals(TEXT) && bytes.bytes.equals(BYTES));
				const unzipped = await crawl({ url: origin }, '', { path: '/text' });
				assert.ok(unzipped.bytes.equals(TEXT), 'for a caller that accepts no gzip');
				assert.deepEqual([text.headers.get('link'), gone.status, gone.text], [LINK, 404, 'gone']);
				assert.equal((await ask(origin, { 'if-none-match': '"a"' })).status, 304);
			});

			test("gives the site's own page if the node fails or is silent", async () => {
				const impatient = await start(name, { timeoutS: 1 });
				for (const url of [`${origin}/failing`, `${impatient}/silent`]) {
					const { status, text } = await ask(url);
					assert.deepEqual([status, text], [200, OWN]);
				}
			});
		});
	}

	test('nginx keeps the error pages of its server, its closed locations, and a proxy_pass with a path', async () => {
		const edits = {
			'try_files $uri /index.html =404;': `proxy_pass ${behind}/app/; proxy_intercept_errors on;`,
			'location / {': `error_page 403 404 /sorry.html; location = /sorry.html {} location /closed { deny all; }
				location /other { deny all; error_page 403 /refused; } location / {`,
		};
		const origin = await start('nginx', { edits });
		const person = { 'user-agent': OTHERS[0] };
		assert.equal((await ask(`${origin}/page`)).isFromNode, true);
		for (const headers of [person, {}]) {
			for (const path of ['/failing/caf%C3%A9%3F%0D%0A?q=a%26b', `/${'long'.repeat(500)}`]) {
				assert.equal((await ask(origin + path, headers)).headers.get('x-path'), `/app${path}`);
			}
			const answers = await Promise.all(
				['failing/missing', 'closed', 'other'].map((path) => ask(`${origin}/${path}`, headers)),
			);
			assert.deepEqual(
				answers.map(({ status, text }) => `${status} ${text}`),
				['404 sorry', '403 sorry', `403 ${OWN}`],
			);
		}
		assert.equal((await ask(`${origin}/.prerender`)).isFromNode, false);
	});
});
