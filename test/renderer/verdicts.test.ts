import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { fetchPage } from '../../renderer/fetch-page.ts';
import { replayableHeaders } from '../../protocol/replayed-headers.ts';
import { download } from '../../importer/download.ts';
import { serve, serveSite } from '../rendering/support.ts';
import { filledText, FOR_CRAWLERS, NEEDS_CHROMIUM, serveFiles, shell, useRenderer } from './support.ts';

/** Node writes a header's characters as single bytes. */
const rawUtf8 = (text) => Buffer.from(text).toString('latin1');
const refresh = (content) => `<meta http-equiv="Refresh" content="${content}">`;

/** Renders one answer. Any other path is a plain page. */
async function renderAnswer(context, render, status, headers, body = '<p>text') {
	const origin = await serve(context, ({ url }, response) => {
		if (url === '/a/page') response.writeHead(status, { 'content-type': 'text/html', ...headers });
		response.end(Buffer.from(url === '/a/page' ? body : '<p>another'));
	});
	const rendering = await render({ url: `${origin}/a/page`, deviceType: 'desktop' }, context.signal);
	return { ...rendering, target: rendering.redirectedTo?.replace(origin, '') };
}

function judgesAnswers(render) {
	test('a location in raw UTF-8 is encoded once', async (context) => {
		for (const location of [rawUtf8('/café?q=é'), '/caf%C3%A9?q=%C3%A9']) {
			assert.equal((await renderAnswer(context, render, 301, { location })).target, '/caf%C3%A9?q=%C3%A9');
		}
	});

	test("noindex counts after another crawler's header, and after a date", async (context) => {
		const rules = [
			['googlebot: nofollow', 'noindex'],
			'unavailable_after: Friday, 25-Jun-2100 15:00:00 PST, noindex',
			'unavailable_after: Fri, 25 Jun 2100 15:00:00 GMT, none',
		];
		for (const rule of rules) {
			const { reason } = await renderAnswer(context, render, 200, { 'x-robots-tag': rule });
			assert.equal(reason, 'noindex', String(rule));
		}
		const forOne = { 'x-robots-tag': ['nofollow', 'otherbot: nofollow, noindex'] };
		assert.equal((await renderAnswer(context, render, 200, forOne)).reason, undefined);
	});

	test('a redirect to the same URL that sets a cookie leads to the page, unless it never ends', async (context) => {
		const back = (path) => ({ status: 302, headers: { location: path, 'set-cookie': 'seen=1; Path=/' } });
		const site = await serveFiles(context, {
			'/a': ({ headers }) => (headers.cookie === 'seen=1' ? '<p>Let in' : back('/a')),
			'/loop': back('/loop'),
		});
		const renderPath = (path) => render({ url: site.origin + path, deviceType: 'desktop' }, context.signal);
		assert.match(String((await renderPath('/a')).content), /Let in/);
		assert.equal((await renderPath('/loop')).redirectedTo, `${site.origin}/loop`);
		assert.equal(site.requestsFor('/loop').length, 4);
	});

	test('a refresh with no delay is a redirect', async (context) => {
		const cases = [
			[{}, refresh('0;url=/new'), '/new'],
			[{}, refresh("0 , URL = 'new?a=1&amp;b=2'"), '/a/new?a=1&b=2'],
			[{}, `<meta charset=utf-8><base href="/b/">${refresh('0; café')}`, '/b/caf%C3%A9'],
			[{ refresh: '0; url=/new' }, '<p>stub', '/new'],
			[{}, `${refresh('600;url=/logout')}<p>text`, undefined],
			[{}, `<noscript>${refresh('0;url=/plain')}</noscript><!-- ${refresh('0;url=/old')} --><p>text`, undefined],
		];
		for (const [headers, body, expected] of cases) {
			const { target, statusCode } = await renderAnswer(context, render, 200, headers, body);
			assert.deepEqual([target, statusCode], [expected, 200], body);
		}
	});
}

describe('fetching', () => {
	judgesAnswers(fetchPage);

	test('a page that names its charset only in a meta tag reads correctly', async (context) => {
		const tags = ['<meta charset="iso-8859-1">', '<meta http-equiv=content-type content="text/html; charset=latin1">'];
		for (const tag of tags) {
			for (const sent of [{}, { 'content-type': 'text/html' }]) {
				const origin = await serve(context, (_, response) => response.writeHead(200, sent).end(`${tag}café`, 'latin1'));
				const { headers, content } = await fetchPage({ url: origin, deviceType: 'desktop' }, context.signal);
				const [, label] = replayableHeaders(headers, content)['content-type'].split('charset=');
				assert.equal(new TextDecoder(label).decode(content), `${tag}café`);
			}
		}
	});
});

describe('the browser', NEEDS_CHROMIUM, () => {
	const render = useRenderer();
	const renderPage = async (context, page, fields) =>
		render(`${(await serveFiles(context, { '/a': page })).origin}/a`, fields);
	judgesAnswers(({ url }) => render(url));

	test('meta tags set the status and headers', async (context) => {
		const withTags = (tags) => shell(`fill('Not found'); document.head.insertAdjacentHTML('beforeend', '${tags}')`);
		const gone = withTags('<meta name="prerender-status-code" content="404">');
		const plain = await renderPage(context, gone);
		assert.deepEqual([plain.outcome, plain.statusCode, plain.content], ['non-indexable', 404, undefined]);
		assert.equal(filledText(await renderPage(context, gone, FOR_CRAWLERS)), 'Not found');
		const tags =
			'<meta name="prerender-status-code" content="301"><meta name="prerender-header" content="Location: https://a.test/b">';
		const moved = await renderPage(context, withTags(tags));
		assert.deepEqual([moved.outcome, moved.statusCode, moved.redirectedTo], ['redirected', 301, 'https://a.test/b']);
	});

	test('for crawlers, a page that is gone or says noindex has its content', async (context) => {
		const body = shell('fill("Shown")');
		for (const page of [
			{ status: 410, body },
			{ headers: { 'x-robots-tag': 'noindex' }, body },
		]) {
			const result = await renderPage(context, page, FOR_CRAWLERS);
			assert.deepEqual(
				[result.outcome, result.statusCode, filledText(result)],
				['non-indexable', page.status ?? 200, 'Shown'],
			);
		}
	});

	test('a router that changes the path has redirected; the query or fragment alone is no redirect', async (context) => {
		const routeTo = (target) => renderPage(context, shell(`history.replaceState(null, '', '${target}'); fill('Form')`));
		const { outcome, statusCode, redirectedTo, content } = await routeTo('/login');
		assert.deepEqual(
			[outcome, statusCode, new URL(redirectedTo).pathname, content],
			['redirected', 200, '/login', undefined],
		);
		for (const target of ['?page=1', '#top', '/a/']) assert.equal(filledText(await routeTo(target)), 'Form');
	});
});

test("any renderer's page is labelled UTF-8 only if it is", () => {
	assert.equal(replayableHeaders({}, Buffer.from('café', 'latin1'))['content-type'], 'text/html');
	assert.equal(replayableHeaders({}, Buffer.from('café'))['content-type'], 'text/html; charset=utf-8');
});

test("a sitemap's location in raw UTF-8 is followed", async (context) => {
	const origin = await serveSite(context, {
		'/': [301, { location: rawUtf8('/café.xml') }, Buffer.alloc(0)],
		'/caf%C3%A9.xml': [200, {}, ''],
		'/caf%C3%83%C2%A9.xml': [404, {}, ''],
	});
	const file = await download(origin, undefined, { root: new URL(origin), allowHosts: [] });
	file.close();
	assert.equal(file.url, `${origin}/caf%C3%A9.xml`);
});
