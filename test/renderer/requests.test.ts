import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { headersForHost, parseHostHeader } from '../../protocol/host-headers.ts';
import { parseOptions } from '../../protocol/options.ts';
import { cli } from '../rendering/support.ts';
import { BROWSER, filledText, NEEDS_CHROMIUM, open, serveFiles, shell, useRenderer } from './support.ts';

const OPEN = { 'access-control-allow-origin': '*' };
const hostOf = ({ origin }) => new URL(origin).host;

describe('--header', () => {
	test('is read as HOST=Name: value, and goes to that host alone', () => {
		const headers = ['Shop.Example = X-Key: a=b: c', 'shop.example:8080=Cookie: a=1', 'shop.example=cookie:b=2'].map(
			parseHostHeader,
		);
		const sentTo = (url) => headersForHost(headers, new URL(url));
		assert.deepEqual(sentTo('https://shop.example/'), { 'x-key': 'a=b: c', cookie: 'b=2' });
		assert.equal(sentTo('http://shop.example:8080/').cookie, 'a=1; b=2');
		assert.deepEqual(sentTo('https://cdn.shop.example/'), {});
	});

	test('is refused without showing its value', async () => {
		for (const header of [
			'X-Key: hunter2',
			'a.test=X Key: hunter2',
			'a.test=X-Key: hunter2\nb',
			'a.test=Host: hunter2',
		]) {
			const { code, stderr } = await cli(['work', '--header', header, '--until-idle', '--url', 'http://127.0.0.1:1']);
			assert.equal(code, 1);
			assert.match(stderr, /--header 1: /);
			assert.doesNotMatch(stderr, /hunter2/);
		}
	});

	test("is refused as a sitemap's option too, without showing its value", () => {
		for (const headers of ['X-Key: hunter2', { 'X-Key:hunter2': null }, { 'X Key hunter2': '' }, { a: 'hunter2\n' }]) {
			assert.throws(
				() => parseOptions({ sitemaps: [{ url: 'https://a.test/', headers }] }),
				({ message }) => message.includes('sitemaps[0].headers: ') && !message.includes('hunter2'),
			);
		}
	});

	test('is sent by the fetching worker, with x-prerender', async (context) => {
		const site = await serveFiles(context, { '/': 'Shoes' });
		await (
			await open(context, { hostHeaders: [parseHostHeader('127.0.0.1=X-Key: a')] })
		)(site.origin);
		assert.deepEqual([site.log[0].headers['x-key'], site.log[0].headers['x-prerender']], ['a', '1']);
	});

	test('is sent by the browser, and follows no redirect to another host', NEEDS_CHROMIUM, async (context) => {
		const stranger = await serveFiles(context, { '/data': { headers: OPEN, body: 'Red' } });
		const api = await serveFiles(context, { '/data': { headers: OPEN, body: 'shoes' } });
		const read = (url) => `fetch('${url}').then((answer) => answer.text())`;
		const site = await serveFiles(context, {
			'/': {
				headers: { 'set-cookie': 'own=1' },
				body: shell(
					`Promise.all([${read('/away')}, ${read(`${api.origin}/data`)}]).then((words) => fill(words.join(' ')))`,
				),
			},
			'/away': { status: 302, headers: { location: `${stranger.origin}/data` } },
		});
		const given = [`${hostOf(site)}=X-Key: a`, `${hostOf(site)}=Cookie: pass=1`, `${hostOf(api)}=X-Key: b`];
		const render = await open(context, { ...BROWSER, hostHeaders: given.map(parseHostHeader) });
		assert.equal(filledText(await render(site.origin)), 'Red shoes');
		const seenBy = ({ log }) => log.map(({ headers }) => [headers['x-key'], headers['x-prerender']]);
		assert.deepEqual(seenBy(site), [
			['a', '1'],
			['a', '1'],
		]);
		assert.deepEqual(
			site.log.map(({ headers }) => headers.cookie.split('; ').toSorted()),
			[['pass=1'], ['own=1', 'pass=1']],
		);
		assert.deepEqual(seenBy(api), [['b', undefined]]);
		assert.deepEqual(seenBy(stranger), [[undefined, undefined]]);
		assert.doesNotMatch(stranger.log[0].headers.cookie ?? '', /pass/);
	});
});

describe("the browser's requests", NEEDS_CHROMIUM, () => {
	// That name leads to our own servers, and no other resolves.
	const rules = '--host-resolver-rules=MAP sb.scorecardresearch.com 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1';
	const render = useRenderer({ ...BROWSER, chromiumArg: [rules] });

	test('a shared asset is fetched once, revalidated, and replaced when it changes', async (context) => {
		const site = await serveFiles(context, {
			'/': shell('', '<script defer src="/app.js"></script><script defer src="/lib.js"></script>'),
			'/app.js': { etag: true, body: 'fill("One")' },
			'/lib.js': { etag: true, headers: { 'cache-control': 'max-age=31536000' }, body: '' },
		});
		const dueAt = Date.now() - 1;
		for (let page = 0; page < 2; page++)
			assert.equal(filledText(await render(`${site.origin}?${page}`, { dueAt })), 'One');
		site.pages['/app.js'].body = 'fill("Two")';
		assert.equal(filledText(await render(site.origin)), 'Two');
		assert.deepEqual(
			site.requestsFor('/app.js').map(({ status }) => status),
			[200, 304, 200],
		);
		// The last job came due after this was last asked for.
		assert.deepEqual(
			site.requestsFor('/lib.js').map(({ status }) => status),
			[200, 304],
		);
	});

	test('data and private scripts are never shared', async (context) => {
		let count = 0;
		const site = await serveFiles(context, {
			'/': shell(
				`fetch('/api').then((answer) => answer.text()).then((text) => fill(user + text))`,
				'<script src="/user.js"></script>',
			),
			'/user.js': () => ({ headers: { 'cache-control': 'private, max-age=600' }, body: `user = ${++count}` }),
			'/api': () => ({ headers: { 'cache-control': 'max-age=600' }, body: `-${count}` }),
		});
		for (const expected of ['1-1', '2-2']) assert.equal(filledText(await render(site.origin, { dueAt: 0 })), expected);
	});

	test("a rule's patterns and, for crawlers, analytics hosts are refused", async (context) => {
		const site = await serveFiles(context, {
			'/': ({ headers }) =>
				shell(
					'fill("Shoes")',
					`<script src="/chat/widget.js"></script>
					<script src="http://sb.scorecardresearch.com:${headers.host.split(':')[1]}/a.js"></script>`,
				),
		});
		for (const [forCrawlers, paths] of [
			[false, ['/', '/a.js']],
			[true, ['/']],
		]) {
			assert.equal(filledText(await render(site.origin, { render: { block: ['/chat/*'], forCrawlers } })), 'Shoes');
			assert.deepEqual(
				site.log.splice(0).map(({ path }) => path),
				paths,
			);
		}
	});

	test('images, fonts and media are fetched only when asked for', async (context) => {
		const site = await serveFiles(context, {
			'/': '<style>@font-face { font-family: F; src: url(/f.woff) }</style><p style="font-family: F">x<img src="/i.png"><video src="/v.mp4">',
		});
		await render(site.origin);
		await (
			await open(context, { ...BROWSER, load: ['images'] })
		)(site.origin);
		assert.deepEqual(
			site.log.map(({ path }) => path),
			['/', '/', '/i.png'],
		);
	});

	test('a page sends nothing as it is left', async (context) => {
		const script = `fill('Shoes');
			const report = () => (navigator.sendBeacon('/left'), fetch('/left', { method: 'POST', keepalive: true }));
			onpagehide = onunload = document.onvisibilitychange = report;`;
		const site = await serveFiles(context, { '/': shell(script) });
		for (let turn = 0; turn < 3; turn++) assert.equal(filledText(await render(site.origin)), 'Shoes');
		assert.deepEqual(site.requestsFor('/left'), []);
	});

	test('no navigation goes to a host that is not allowed', async (context) => {
		const other = await serveFiles(context, { '/': 'Secret' });
		const site = await serveFiles(context, {
			'/http': { status: 302, headers: { location: other.origin } },
			'/script': shell(`location = '${other.origin}'`),
			'/frames': shell(
				`open('${other.origin}'); document.querySelector('a').click(); fill('Shoes')`,
				`<iframe src="${other.origin}"></iframe><iframe src="/http"></iframe><object data="${other.origin}"></object>
				<a target="_blank" href="${other.origin}"></a>`,
			),
		});
		const fields = { render: { allowedHosts: [hostOf(site)] } };
		const redirect = { outcome: 'redirected', redirectedTo: `${other.origin}/` };
		assert.deepEqual(await render(`${site.origin}/http`, fields), { ...redirect, statusCode: 302 });
		assert.deepEqual(await render(`${site.origin}/script`, fields), {
			...redirect,
			statusCode: 200,
			reason: 'client-redirect',
			endpoints: { answered: [], failed: [] },
		});
		assert.equal(filledText(await render(`${site.origin}/frames`, fields)), 'Shoes');
		for (const each of [render, await open(context, {})])
			await assert.rejects(each(other.origin, fields), /not one of serving.hosts/);
		assert.deepEqual(other.log, []);
	});

	test("a script's or data's redirect to a host that is not allowed fails the page", async (context) => {
		const other = await serveFiles(context, { '/': { headers: OPEN, body: 'Secret' } });
		const cdn = await serveFiles(context, {
			'/latest.js': { status: 302, headers: { location: '/2.js' } },
			'/2.js': 'fill("Shoes")',
		});
		const site = await serveFiles(context, {
			'/away': { status: 302, headers: { location: other.origin } },
			'/data': shell(`fetch('/away').then((answer) => answer.text()).then(fill)`),
			'/script': shell('', '<script defer src="/away"></script>'),
			'/library': shell('', `<script defer src="${cdn.origin}/latest.js"></script>`),
		});
		const fields = { render: { allowedHosts: [hostOf(site)] } };
		for (const path of ['/data', '/script']) {
			await assert.rejects(render(site.origin + path, fields), /away redirects to a host that is not in serving.hosts/);
		}
		assert.deepEqual(other.log, []);
		assert.equal(filledText(await render(`${site.origin}/library`, fields)), 'Shoes');
	});
});
