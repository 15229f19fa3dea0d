import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { get } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { before, beforeEach, describe, test } from 'node:test';
import { brotliCompressSync, deflateSync, gunzipSync, gzipSync } from 'node:zlib';
import { basicAuthorization } from '../../cli/serve/credentials.ts';
import { MAX_CONTENT_BYTES, MAX_DECODED_BYTES, MAX_METADATA_BYTES } from '../../protocol/limits.ts';
import { crawl, TOKEN } from '../support/crawler.ts';
import { ADMIN, useHarper } from '../support/harper.ts';
import { keyOf, range, urlOf } from '../support/samples.ts';
import { serveProxy } from './support.ts';

const GZIP = { 'content-encoding': 'gzip' };
const SERVING = { hosts: ['a.test'], tokens: [TOKEN], cacheMegabytes: 1 };

describe('stored pages on a real Harper', () => {
	const harper = useHarper({ options: { deviceTypes: ['desktop', 'mobile'] } });
	let renderer;
	let dueAt = 0;
	before(async () => (renderer = await harper.addUser('renderer-1', 'renderer')));
	beforeEach(() => harper.reset());

	/** As the stock renderer posts it. */
	function post({ id, url, callbackOrigin }, result, content = '', size = undefined) {
		const metadata = Buffer.from(JSON.stringify({ id, url, outcome: 'rendered', statusCode: 200, ...result }));
		return fetch(`${callbackOrigin}/render_queue/job_result`, {
			method: 'POST',
			headers: {
				authorization: basicAuthorization(renderer),
				'x-worker-id': 'worker-1',
				'content-type': 'application/octet-stream',
				'x-metadata-size': size ?? String(metadata.length),
			},
			body: Buffer.concat([metadata, Buffer.from(content)]),
		});
	}

	async function report(...parts) {
		const answer = await post(...parts);
		assert.equal(answer.status, 204, await answer.text());
		return answer.headers.get('x-result-status');
	}

	async function grant(name) {
		await harper.upsert([{ cacheKey: keyOf(name), nextRenderTime: ++dueAt }]);
		return (await harper.claimAll(1))[0];
	}

	const render = async (name, ...parts) => assert.equal(await report(await grant(name), ...parts), 'accepted');

	/** Not through `fetch`, which would decode the answer. */
	async function page(name, headers = {}, query = {}) {
		const route = `page?${new URLSearchParams({ url: urlOf(name), ...query })}`;
		const answer = await harper.exchange(route, undefined, { headers });
		return { ...answer, body: answer.bytes };
	}

	test('a page is served as it came, sandboxed, with only the listed headers', async () => {
		const html = `<h1>é</h1>${randomBytes(100_000).toString('hex')}`;
		const headers = {
			...GZIP,
			'Content-Type': 'text/html; charset=iso-8859-1',
			link: '<a>; rel=canonical\n<b>; rel=alternate',
			'x-robots-tag': 'bad\r\0',
			'set-cookie': 'a=b',
			'content-security-policy': 'default-src *',
			location: '/elsewhere',
		};
		await render('é?a=1&b=%20+|', { headers }, gzipSync(html));
		const stored = await page('é?a=1&b=%20+|', { 'accept-encoding': 'gzip' });
		assert.equal(String(gunzipSync(stored.body)), html);
		assert.equal(stored.headers['content-encoding'], 'gzip');
		assert.equal(stored.headers['content-type'], 'text/html; charset=utf-8');
		assert.equal(stored.headers.link, '<a>; rel=canonical, <b>; rel=alternate');
		assert.match(stored.headers['content-security-policy'], /^sandbox; default-src 'none'/);
		for (const name of ['set-cookie', 'location', 'x-robots-tag']) assert.equal(stored.headers[name], undefined);
		assert.equal((await page('é?a=1&b=%20+|', {}, { deviceType: 'mobile' })).status, 404);
		assert.ok((await harper.row(keyOf('é?a=1&b=%20+|'))).nextRenderTime > Date.now());
	});

	test('each encoding is decoded for a caller who does not accept it, and the status is kept', async () => {
		const encoders = { gzip: gzipSync, br: brotliCompressSync, deflate: deflateSync, identity: String };
		for (const [encoding, encode] of Object.entries(encoders)) {
			await render(encoding, { statusCode: 404, headers: { 'content-encoding': encoding } }, encode('gone'));
			const { status, text, headers } = await page(encoding, { 'if-none-match': '*' });
			assert.deepEqual([status, text, headers['content-encoding']], [404, 'gone', undefined]);
		}
		await render('cached', { statusCode: 304 }, 'whole');
		assert.equal((await page('cached')).status, 200);
	});

	test("validators give 304 until the page changes, even if the origin's do not", async () => {
		const headers = { etag: '"shell"', 'last-modified': 'Mon, 01 Jan 2024 00:00:00 GMT' };
		const conditions = [{ 'if-none-match': 'W/"x", "shell"' }, { 'if-modified-since': headers['last-modified'] }];
		const statuses = () => Promise.all(conditions.map(async (asked) => (await page('shell', asked)).status));
		await render('shell', { headers }, 'one');
		assert.equal((await page('shell')).headers.etag, '"shell"');
		await render('shell', { headers }, 'one');
		assert.deepEqual(await statuses(), [304, 304]);
		await render('shell', { headers }, 'two');
		assert.deepEqual(await statuses(), [200, 200]);
		const { etag, 'last-modified': date } = (await page('shell')).headers;
		assert.equal((await page('shell', { 'if-none-match': etag })).status, 304);
		await render('shell', { headers }, 'three');
		assert.equal((await page('shell', { 'if-modified-since': date })).text, 'three');
		assert.equal((await page('shell', { 'if-none-match': etag })).text, 'three');
	});

	test('a failure, a redirect or an empty render keeps the last good page', async () => {
		await render('kept', {}, 'good');
		await render('kept', { outcome: 'error', error: { name: 'TimeoutError', message: 'slow' } });
		await render('kept', { outcome: 'non-indexable', statusCode: 500, reason: 'http-error' });
		await render('kept', { statusCode: 403 }, 'denied');
		await render('kept', { outcome: 'redirected', statusCode: 302 }, 'moved');
		await render('kept', { headers: GZIP }, gzipSync(''));
		await render('kept', {});
		assert.equal((await page('kept')).text, 'good');
	});

	test('non-indexable drops the page through either route, unless it is stale', async () => {
		const result = { outcome: 'non-indexable' };
		for (const send of [(job) => report(job, result), (job) => harper.report(job, result)]) {
			const old = await grant('dropped');
			await report(old, {}, 'old');
			await render('dropped', {}, 'new');
			await send(old);
			assert.equal((await page('dropped')).text, 'new');
			await send(await grant('dropped'));
			assert.equal((await page('dropped')).status, 404);
		}
	});

	test('removing a page from the schedule drops its content', async () => {
		await render('removed', {}, 'content');
		assert.equal((await page('removed')).text, 'content');
		await harper.call('remove', { rows: [{ url: urlOf('removed') }] });
		assert.equal((await page('removed')).status, 404);
	});

	test('a stale or repeated result never replaces a page, and of racing ones the accepted one is stored', async () => {
		const first = await grant('raced');
		await harper.call('release', { ids: [first.id] });
		const [second] = await harper.claimAll(1);
		const statuses = await Promise.all(range(8).map((index) => report(second, {}, String(index).repeat(20_000))));
		assert.deepEqual(statuses.toSorted(), ['accepted', ...Array(7).fill('duplicate')]);
		assert.equal(await report(first, {}, 'stale'), 'stale');
		assert.equal(await report({ ...first, id: 'made up' }, {}, 'stale'), 'stale');
		assert.equal((await page('raced')).text, String(statuses.indexOf('accepted')).repeat(20_000));
	});

	test('a bad frame is refused by name, and leaves the page and the lease as they were', async () => {
		await render('framed', {}, 'good');
		const job = await grant('framed');
		const cases = [
			[400, /^x-metadata-size: "-1"/, {}, 'x', '-1'],
			[400, /^x-metadata-size: .* more than the body/, {}, 'x', '9999'],
			[400, /^metadata .* not valid JSON/, {}, 'x', '7'],
			[400, /^outcome/, { outcome: 'fine' }, 'x'],
			[400, /^headers.content-encoding: "lzma"/, { headers: { 'content-encoding': 'lzma' } }, 'x'],
			[400, /^content: not valid gzip/, { headers: GZIP }, gzipSync('cut short').subarray(0, -5)],
			[413, /^content: decodes to more/, { headers: GZIP }, gzipSync(Buffer.alloc(MAX_DECODED_BYTES + 1))],
			[413, /^content: larger/, {}, Buffer.alloc(MAX_CONTENT_BYTES + 1)],
			[413, /^metadata: larger/, { reason: 'x'.repeat(MAX_METADATA_BYTES) }, 'x'],
		];
		for (const [status, pattern, ...parts] of cases) {
			const answer = await post(job, ...parts);
			assert.match((await answer.json()).error, pattern);
			assert.equal(answer.status, status);
		}
		await harper.refuses(400, /^x-metadata-size: missing/, 'job_result', {});
		assert.equal((await page('framed')).text, 'good');
		assert.equal(await report(job, {}, Buffer.alloc(MAX_CONTENT_BYTES)), 'accepted');
		assert.equal((await page('framed')).body.length, MAX_CONTENT_BYTES);
	});

	test('deeply nested pages are read to their end, and an empty one is told from them', async () => {
		await harper.setOptions({ guardPages: true });
		const text = 'A kettle that boils a litre of water in a minute. '.repeat(5);
		for (const [index, unit] of ['<div>', '<div><span></b>'].entries()) {
			const markup = unit.repeat(2e6 / unit.length);
			await render(`deep-${index}`, { headers: GZIP }, gzipSync(markup + text));
			await render(`deep-${index}`, { headers: GZIP }, gzipSync(markup));
			assert.ok((await page(`deep-${index}`)).text.endsWith(text));
		}
	});

	test('callers who read a large page slowly cost little memory, and each gets all of it', async () => {
		await harper.setOptions({ serving: SERVING });
		const html = Buffer.alloc(29e6, '<p>A kettle</p>');
		const rssMb = () => Number(execFileSync('ps', ['-o', 'rss=', '-p', String(harper.process.pid)])) / 1024;
		const headers = { authorization: basicAuthorization(ADMIN), 'x-prerender-token': TOKEN };
		const stall = async (path) => (await once(get(harper.url + path, { agent: false, headers }), 'response'))[0];
		await render('packed', { headers: { ...GZIP, 'content-type': 'text/html' } }, gzipSync(html));
		await render('plain', {}, html);
		for (const url of ['packed', 'plain'].map((name) => urlOf(name))) {
			for (const path of [`/prerender/${url}`, `/render_queue/page?url=${url}`]) {
				const before = rssMb();
				const [whole, ...others] = await Promise.all(range(30).map(() => stall(path)));
				assert.ok(html.equals(await buffer(whole)), path);
				const grownMb = rssMb() - before;
				for (const answer of others) answer.destroy();
				assert.ok(grownMb < 250, `${path} took ${grownMb} MB`);
			}
			const head = await crawl(harper, url, { method: 'HEAD' });
			assert.deepEqual([head.status, head.headers['content-encoding'], head.text], [200, undefined, '']);
		}
	});

	test('only an operator reads pages, and a bad query is named', async () => {
		await harper.refuses(401, /credentials/, 'job_result', {}, { user: null });
		await harper.refuses(403, /operatorRoles/, `page?url=${urlOf('a')}`, undefined, { user: renderer });
		await harper.refuses(400, /^url/, 'page');
		await harper.refuses(404, /no page is stored/, `page?url=${urlOf('never')}`);
	});

	test('behind a proxy, callbackOrigin follows the Host header, or else the option', async (context) => {
		for (const keepsHost of [true, false]) {
			const { origin, routes } = await serveProxy(context, harper.url, { keepsHost });
			if (!keepsHost) await harper.setOptions({ callbackOrigin: origin });
			await harper.schedule([{ url: urlOf(`proxied-${keepsHost}`), deviceType: 'desktop' }]);
			const claim = {
				method: 'POST',
				headers: { authorization: basicAuthorization(renderer) },
				body: '{"waitMs":30000}',
			};
			const [job] = await (await fetch(`${origin}/render_queue/claim`, claim)).json();
			assert.equal(await report(job, {}, 'through'), 'accepted');
			assert.deepEqual(routes, ['claim', 'job_result']);
		}
	});
});
