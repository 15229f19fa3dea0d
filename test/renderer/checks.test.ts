import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { describe, test } from 'node:test';
import { inputRecordSchema, isCode, MAX_INPUTS } from '../../protocol/inputs.ts';
import { findCacheBusters, withNewCacheBusters } from '../../renderer/checks/cache-busters.ts';
import { fetchWithChecks } from '../../renderer/checks/fetch-with-check.ts';
import { toRecord } from '../../renderer/checks/record.ts';
import { graphqlOf } from '../../renderer/graphql.ts';
import { until } from '../support/wait.ts';
import { BROWSER, filledText, NEEDS_CHROMIUM, open, serveFiles, shell, useRenderer } from './support.ts';

const load = (url, init = {}) => `fetch(${url}, ${JSON.stringify(init)}).then((answer) => answer.text()).then(fill);`;
const post = (body) => ({
	method: 'POST',
	headers: { 'content-type': 'application/json' },
	body: JSON.stringify(body),
});

/** Renders a site's home page. `again` looks at it with the last record, as a node would ask, and has the requests. */
async function recordPage(context, render, pages) {
	const site = await serveFiles(context, pages);
	const first = await render(site.origin, { check: {} });
	let { record } = first;
	async function again(fields) {
		site.log.length = 0;
		const result = await render(site.origin, { check: { record: inputRecordSchema.parse(record) }, ...fields });
		record = result.record ?? record;
		return {
			...result,
			requests: site.log.map(({ method, path, status }) => `${method} ${path} ${status}`).toSorted(),
		};
	}
	return { site, first, again };
}

describe('checks by the fetching worker', () => {
	const render = useRenderer({});

	test('ask conditionally where there are validators, and compare digests where there are none', async (context) => {
		for (const etag of [true, false]) {
			const { site, again } = await recordPage(context, render, { '/': { etag, body: 'One' } });
			assert.deepEqual(await again(), { outcome: 'unchanged', requests: [`GET / ${etag ? 304 : 200}`] });
			site.pages['/'].body = 'Two';
			const { content, changedInput } = await again();
			assert.deepEqual([String(content), changedInput], ['Two', site.origin]);
			assert.equal((await again()).outcome, 'unchanged');
		}
	});

	test('use a date only once its second is over', async (context) => {
		for (const [ageMs, isUsed] of [
			[0, false],
			[60_000, true],
		]) {
			const now = Date.now();
			const headers = { date: new Date(now).toUTCString(), 'last-modified': new Date(now - ageMs).toUTCString() };
			const { site, again } = await recordPage(context, render, { '/': { headers, body: 'One' } });
			await again();
			assert.equal('if-modified-since' in site.log[0].headers, isUsed);
		}
	});

	test('ignore nonces, but not a new status or a new noindex', async (context) => {
		const page = () => `<meta name="csrf-token" content="${randomUUID()}"><script nonce="${randomUUID()}"></script>`;
		const { site, again } = await recordPage(context, render, { '/': page });
		assert.equal((await again()).outcome, 'unchanged');
		for (const change of [{ status: 404 }, { headers: { 'x-robots-tag': 'noindex' } }]) {
			site.pages['/'] = { body: page(), ...change };
			assert.equal((await again()).outcome, 'non-indexable');
		}
	});

	test('take one request, also to render a changed page or to verify', async (context) => {
		const { site, first, again } = await recordPage(context, render, {
			'/': { headers: { etag: '"1"' }, body: 'One' },
		});
		site.pages['/'].body = 'Two';
		const verified = await again({ check: { record: first.record, verify: true } });
		assert.deepEqual([String(verified.content), verified.record.inputs[0].isUnvalidated], ['Two', true]);
		assert.deepEqual([verified.requests, site.log[0].headers['if-none-match']], [['GET / 200'], undefined]);
		site.pages['/'] = 'Three';
		const changed = await again({ check: { record: first.record, verify: true } });
		assert.deepEqual([changed.inputsUnchanged, changed.changedInput], [undefined, site.origin]);
		site.pages['/'] = 'Four';
		assert.deepEqual((await again()).requests, ['GET / 200']);
	});

	test('notice a noindex that comes with a 304', async (context) => {
		const { site, again } = await recordPage(context, render, { '/': { etag: true, body: 'One' } });
		site.pages['/'].headers = { 'x-robots-tag': 'noindex' };
		assert.equal((await again()).outcome, 'non-indexable');
	});

	test('leave no record unless the job asks for one', async (context) => {
		const site = await serveFiles(context, { '/': 'One' });
		assert.deepEqual(Object.keys(await render(site.origin)), ['statusCode', 'headers', 'content']);
	});
});

describe('checks of a page from the browser', NEEDS_CHROMIUM, () => {
	const render = useRenderer();

	test('catch a change of the document, a script, a style, data or a redirect', async (context) => {
		const { site, again } = await recordPage(context, render, {
			'/': {
				etag: true,
				body: shell('', '<link rel="stylesheet" href="/a.css"><script defer src="/app.js"></script><img src="/i.png">'),
			},
			'/a.css': { body: 'p {}' },
			'/app.js': { etag: true, body: load('"/old"') },
			'/old': { status: 302, headers: { location: '/api' } },
			'/api': { headers: { 'content-type': 'text/plain; charset=latin1' }, body: Buffer.from('café', 'latin1') },
		});
		const requests = ['GET / 304', 'GET /a.css 200', 'GET /api 200', 'GET /app.js 304', 'GET /old 302'];
		assert.deepEqual(await again(), { outcome: 'unchanged', requests });
		for (const path of ['/', '/a.css', '/app.js', '/api', '/old']) {
			if (path === '/old') site.pages[path].headers.location += '?new';
			else site.pages[path].body += ' ';
			assert.equal(new URL((await again()).changedInput).pathname, path);
			assert.equal((await again()).outcome, 'unchanged');
		}
		site.pages['/api'] = { status: 500 };
		await assert.rejects(again(), /answered 500/);
	});

	test('are not defeated by beacons, cache busters or a cookie that the data does not need', async (context) => {
		const script = `document.cookie = 'visitor=' + crypto.randomUUID();
			navigator.sendBeacon('/hit', 'a');
			fetch('/hit', { method: 'POST', body: Math.random() }).then((answer) => answer.ok);
			fetch('/hit?id=' + crypto.randomUUID());
			fetch('/log', { method: 'POST', body: 'a' }).then((answer) => answer.text());
			new Image().src = '/hit?' + Math.random();
			${load('`/api?id=1&_=${Date.now()}&r=${Math.random()}`', { headers: { 'x-trace': 'ID' } }).replace('"ID"', 'crypto.randomUUID()')}`;
		const { site, first, again } = await recordPage(context, render, {
			'/': shell(script),
			'/hit': () => randomUUID(),
			'/log': { status: 204 },
			'/api': 'Shoes',
		});
		const [{ search }] = site.requestsFor('/api');
		assert.doesNotMatch(JSON.stringify(first.record), /visitor|x-trace/);
		assert.deepEqual(await again(), { outcome: 'unchanged', requests: ['GET / 200', 'GET /api 200'] });
		assert.match(site.requestsFor('/api')[0].search, /^\?id=1&_=\d{13}&r=0\.\d+$/);
		assert.notEqual(site.requestsFor('/api')[0].search, search);
	});

	test('give a request a new id of the same shape, unless the page was given that id', async (context) => {
		const script = `const made = '&traceId=' + crypto.randomUUID() + '&x-request-id=r' + crypto.randomUUID().slice(-10);
			fetch('/ticket').then((answer) => answer.text()).then((id) => { ${load("'/api?requestId=' + id + made")} });`;
		const pages = { '/': shell(script), '/ticket': 'repair4711', '/api': 'Shoes' };
		const { site, first, again } = await recordPage(context, render, pages);
		const [{ search }] = site.requestsFor('/api');
		assert.equal(first.record.inputs.at(-1).url, `${site.origin}/api?requestId=repair4711&traceId=&x-request-id=`);
		assert.equal((await again()).outcome, 'unchanged');
		const [checked] = site.requestsFor('/api');
		assert.match(checked.search, /^\?requestId=repair4711&traceId=[\da-f-]{36}&x-request-id=[\da-f]{11}$/);
		assert.notEqual(checked.search, search);
	});

	test('post a GraphQL query again', async (context) => {
		const query = post({ query: 'query Item($id: ID) { item(id: $id) { author } }', variables: { id: 1 } });
		const { site, again } = await recordPage(context, render, {
			'/': shell(load('"/graphql"', query)),
			'/graphql': 'One',
		});
		assert.deepEqual(await again(), { outcome: 'unchanged', requests: ['GET / 200', 'POST /graphql 200'] });
		assert.equal(site.requestsFor('/graphql')[0].body, query.body);
		site.pages['/graphql'] = 'Two';
		assert.equal(filledText(await again()), 'Two');
	});

	test('leave no record of a page that needs a credential, or a request that is unsafe to repeat', async (context) => {
		const cases = [
			...[
				load('"/api"', { headers: { authorization: 'Bearer KEY' } }),
				load('"/api?access_token=KEY"'),
				load('"/api"', post({ query: '{ me }', variables: { sessionId: 'KEY' } })),
				load('"/guarded"', { headers: { 'x-key': 'KEY' } }),
			].map((script) => ['credential', `eval(${JSON.stringify(script)}.replace('KEY', crypto.randomUUID()))`]),
			['credential', `document.cookie = 'key=abc'; ${load('"/api"', { headers: { authorization: 'abc' } })}`],
			['credential', `document.cookie = 'key=a'; ${load('"/guarded"')}`],
			['unsafe-request', load('"/api"', post({ query: 'mutation { visit }' }))],
			['unsafe-request', load('"/api"', post({ query: 'shoes' }))],
			['stream', `new EventSource('/events').onmessage = ({ data }) => fill(data)`],
		];
		const site = await serveFiles(context, {
			'/api': 'Shoes',
			'/guarded': ({ headers }) => (headers['x-key'] || headers.cookie ? 'Shoes' : 'Guest'),
			'/events': { headers: { 'content-type': 'text/event-stream' }, body: 'data: Shoes\n\n' },
		});
		for (const [reason, script] of cases) {
			site.pages['/'] = shell(script);
			const page = await render(site.origin, { check: {} });
			assert.deepEqual([filledText(page), page.uncheckable, page.record], ['Shoes', reason, undefined], script);
		}
		assert.equal(site.log.filter(({ method }) => method === 'POST').length, 3);
	});

	test('ask once for an input that pages share, and again when a page has its next turn', async (context) => {
		const page = shell('', '<script defer src="/app.js"></script>');
		const { site, first } = await recordPage(context, render, {
			'/': page,
			'/app.js': { headers: { 'cache-control': 'max-age=600' }, body: 'fill("One")' },
		});
		const check = (path) => render(site.origin + path, { check: { record: first.record }, dueAt: 0 });
		site.log.length = 0;
		for (const path of ['/?a', '/?b', '/?c']) assert.equal((await check(path)).outcome, 'unchanged');
		assert.equal(site.requestsFor('/app.js').length, 1);
		site.pages['/app.js'].body = 'fill("Two")';
		for (const path of ['/?b', '/?d']) assert.equal(filledText(await check(path)), 'Two');
	});

	test('catch a change of a header that the page reads or a crawler gets, of a JSON module and of an error', async (context) => {
		const script = `import data from '/data.json' with { type: 'json' };
			const [list, gone] = await Promise.all([fetch('/list'), fetch('/gone')]);
			const call = new XMLHttpRequest(); call.open('GET', '/more', false); call.send(); call.getAllResponseHeaders();
			fill([data, list.headers.get('x-total-count'), await gone.text()].join())`;
		const stamped = (fields) => ({
			etag: true,
			body: '[]',
			get headers() {
				return { ...fields, 'x-request-id': randomUUID() };
			},
			fields,
		});
		const { site, first, again } = await recordPage(context, render, {
			'/': { etag: true, headers: {}, body: shell('', `<script type="module">${script}</script>`) },
			'/data.json': '1',
			'/list': stamped({ 'x-total-count': 2 }),
			'/more': stamped({ 'x-pages': 1 }),
			'/gone': { status: 404, body: 'Sold' },
		});
		assert.equal(filledText(first), '1,2,Sold');
		assert.equal(first.record.inputs.find(({ url }) => url?.endsWith('.json')).kind, 'data');
		for (const [path, change] of [
			['/', (page) => (page.headers.link = '<https://a.test/>; rel=canonical')],
			['/', (page) => (page.headers['content-language'] = 'de')],
			['/list', ({ fields }) => fields['x-total-count']++],
			['/more', ({ fields }) => fields['x-pages']++],
			['/data.json', () => (site.pages['/data.json'] = '2')],
			['/gone', (page) => (page.body = 'Back soon')],
		]) {
			assert.equal((await again()).outcome, 'unchanged');
			change(site.pages[path]);
			assert.equal(new URL((await again()).changedInput).pathname, path);
		}
	});

	test('catch a rollback, and trust no validator that a full render has caught out', async (context) => {
		let [text, modified] = ['One', 'Tue, 02 Jan 2024 00:00:00 GMT'];
		const site = await serveFiles(context, {
			'/': shell('', '<script defer src="/app.js"></script>'),
			'/dated': ({ headers }) => {
				const status = Date.parse(headers['if-modified-since']) >= Date.parse(modified) ? 304 : 200;
				return { status, headers: { 'last-modified': modified }, body: modified };
			},
			'/app.js': ({ headers }) => ({
				status: headers['if-none-match'] ? 304 : 200,
				headers: { etag: '"same"' },
				body: `fill('${text}'); fetch('/dated').then((answer) => answer.text())`,
			}),
		});
		let { record } = await render(site.origin, { check: {} });
		modified = 'Mon, 01 Jan 2024 00:00:00 GMT';
		({ record, changedInput: text } = await render(site.origin, { check: { record } }));
		assert.equal(text, `${site.origin}/dated`);
		text = 'Two';
		const requested = await render(site.origin, { check: {}, history: { answering: [], dead: [], isRequested: true } });
		assert.equal(filledText(requested), 'Two');
		text = 'Three';
		assert.equal(filledText(await render(site.origin, { check: { record } })), 'Three');
		assert.ok(requested.record.inputs.find(({ kind }) => kind === 'script').isUnvalidated);
	});

	test('pass over noise, which is learned once for a kind of page and makes no new version', async (context) => {
		let stock = 57;
		const id = () => randomUUID().replaceAll('-', '');
		const script = `app.append(document.createComment(Math.random())); fetch('/api' + location.pathname).then((answer) => answer.json()).then(({ name }) => app.append(name))`;
		const page = () => shell(script, `<meta name="sentry-trace" content="${id()}-${id().slice(16)}-1">`);
		const api = () =>
			JSON.stringify({
				name: 'Kettle',
				stock,
				requestId: randomUUID(),
				meta: { at: Math.floor(Date.now() / 1000), took: Math.random() },
			});
		const site = await serveFiles(context, { '/p/1': page, '/p/2': page, '/api/p/1': api, '/api/p/2': api });
		const look = (path, check) => render(site.origin + path, { check });
		const [one, two] = [await look('/p/1', {}), await look('/p/2', {})];
		const second = Math.floor(Date.now() / 1000);
		await until('the next second', () => Math.floor(Date.now() / 1000) > second);
		const verified = await look('/p/1', { record: one.record, verify: true });
		assert.notEqual(verified.content, one.content);
		assert.deepEqual([verified.inputsUnchanged, verified.digests], [true, one.digests]);
		assert.deepEqual(await look('/p/1', { record: one.record }), { outcome: 'unchanged', hadNoise: true });
		site.log.length = 0;
		assert.deepEqual(
			[await look('/p/2', { record: two.record }), site.log.length],
			[{ outcome: 'unchanged', hadNoise: true }, 2],
		);
		stock--;
		assert.equal((await look('/p/2', { record: two.record })).changedInput, `${site.origin}/api/p/2`);
	});

	test("send a POST again that a rule's `reads` names, and a key that the origin gives to anybody", async (context) => {
		const headers = { apikey: 'public-key-1234', authorization: 'Bearer public-key-1234' };
		const search = load('"/search?api_key=public-key-1234"', { method: 'POST', headers, body: '{"query":"shoes"}' });
		const site = await serveFiles(context, {
			'/': shell('', '<script defer src="/app.js"></script>'),
			'/app.js': search,
			'/search': ({ headers: sent }) => (sent.apikey && sent.authorization ? 'Shoes' : { status: 401 }),
		});
		const { uncheckable, account, inputUrls } = await render(site.origin, { check: {} });
		assert.deepEqual(
			[uncheckable, account.remedy],
			['unsafe-request', { field: 'reads', pattern: `${site.origin}/search*` }],
		);
		assert.deepEqual(inputUrls, [`${site.origin}/app.js`, `${site.origin}/search`]);
		const rule = { render: { reads: [account.remedy.pattern] } };
		const { record } = await render(site.origin, { ...rule, check: {} });
		assert.equal((await render(site.origin, { ...rule, check: { record } })).outcome, 'unchanged');
		site.pages['/search'] = 'Boots';
		assert.equal(filledText(await render(site.origin, { ...rule, check: { record } })), 'Boots');
	});

	test('take the new code that canaries have passed, and still look at the data', async (context) => {
		const withBundle = (name) => shell('', `<script defer src="/${name}.js"></script>`);
		const { site, first } = await recordPage(context, render, {
			'/': withBundle('a'),
			'/a.js': load('"/api"'),
			'/b.js': load('"/api"'),
			'/api': 'One',
		});
		site.pages['/'] = withBundle('b');
		const inputs = (await render(site.origin, { check: {} })).record.inputs.filter(isCode);
		const look = () =>
			render(site.origin, { check: { record: first.record, newCode: { id: 'deploy', inputs }, maxAgeMs: 0 } });
		assert.deepEqual(await look(), { outcome: 'unchanged', keptMaxAge: true, passedBy: 'deploy' });
		site.pages['/'] = withBundle('a');
		assert.deepEqual(await look(), { outcome: 'unchanged', keptMaxAge: true });
		Object.assign(site.pages, { '/': withBundle('b'), '/api': 'Two' });
		assert.equal(filledText(await look()), 'Two');
	});

	test('reach what the browser reaches: a host that only it resolves, through a proxy, with long headers', async (context) => {
		const headers = { 'x-long': 'a'.repeat(40_000) };
		const query = post({ query: '{ item }' });
		const proxy = await serveFiles(context, {
			'/': { headers, body: shell(load('"/graphql"', query)) },
			'/graphql': ({ body }) => (body === query.body ? text : 'Wrong'),
		});
		let text = 'One';
		const renderByProxy = await open(context, {
			...BROWSER,
			chromiumArg: [...BROWSER.chromiumArg, `--proxy-server=${proxy.origin}`],
		});
		for (const [look, url] of [
			[renderByProxy, 'http://shop.test/'],
			[render, proxy.origin],
		]) {
			const { record } = await look(url, { check: {} });
			assert.equal((await look(url, { check: { record } })).outcome, 'unchanged');
			text += '!';
			assert.equal(filledText(await look(url, { check: { record } })), text);
		}
	});

	test('render in full to verify, after an edit of the rule, and after a fetching worker', async (context) => {
		const { site, first, again } = await recordPage(context, render, {
			'/': { etag: true, body: shell('fill("One")') },
		});
		const verified = await again({ check: { record: first.record, verify: true } });
		assert.deepEqual([filledText(verified), verified.inputsUnchanged], ['One', true]);
		const { record } = await fetchWithChecks([])(
			{ url: site.origin, deviceType: 'desktop', check: {} },
			context.signal,
		);
		for (const fields of [{ check: { record } }, { render: { remove: ['nav'] } }]) {
			const page = await again(fields);
			assert.deepEqual([filledText(page), page.inputsUnchanged], ['One', undefined]);
		}
	});
});

test('a record past its limit is not reported', async () => {
	const input = { kind: 'data', url: 'http://a.test/', digest: 'a' };
	for (const inputs of [
		Array.from({ length: MAX_INPUTS + 1 }, () => input),
		[{ ...input, body: 'x'.repeat(100_000) }],
	]) {
		assert.deepEqual(toRecord('browser', {}, { inputs }), { uncheckable: 'too-large' });
	}
});

test('only a GraphQL query counts as one', () => {
	const isGraphqlQuery = (body) => graphqlOf(new URL('http://a.test/'), body)?.onlyReads;
	const json = (query) => JSON.stringify({ query });
	for (const body of [
		json('{ a }'),
		json('# mutation\nquery A { ...F } fragment F on Q { mutation }'),
		`[${json('{ a }')}]`,
		'{ a }',
	]) {
		assert.ok(isGraphqlQuery(body), body);
	}
	const others = [
		json('query A { a } mutation B { b }'),
		`[${json('{ a }')},${json('mutation { b }')}]`,
		json('subscription { a }'),
	];
	for (const body of [
		...others,
		json('shoes'),
		json({ match: 1 }),
		'{"extensions":{"persistedQuery":{}}}',
		'[]',
		'',
		undefined,
	]) {
		assert.ok(!isGraphqlQuery(body), body);
	}
});

test('a cache buster gets a new value, and other parameters keep their spelling', () => {
	const now = Date.now();
	const { url, cacheBusters } = findCacheBusters(
		`http://a.test/?q=a%20b,c&v=1600000000&t=${Math.floor(now / 1000)}&${now}`,
		now,
	);
	assert.equal(url, 'http://a.test/?q=a%20b,c&v=1600000000&t=&');
	assert.match(withNewCacheBusters(url, cacheBusters), /\?q=a%20b,c&v=1600000000&t=\d{10}&\d{13}$/);
});
