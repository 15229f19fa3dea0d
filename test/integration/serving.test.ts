import assert from 'node:assert/strict';
import { afterEach, describe, test } from 'node:test';
import { gunzipSync } from 'node:zlib';
import { splitCacheKey } from '../../protocol/cache-key.ts';
import { hashOfNormalUrl } from '../../protocol/normal-url.ts';
import { startWorker } from '../rendering/support.ts';
import { crawl, GOOGLEBOT, htmlOf, postPage, TOKEN } from '../support/crawler.ts';
import { ADMIN, useHarper } from '../support/harper.ts';
import { APACHE, NGINX, PUBLISHED_REQUESTS } from '../support/published-requests.ts';
import { DAY, HOUR, keyOf, MINUTE, nameOf, range, SECOND, urlOf } from '../support/samples.ts';
import { until } from '../support/wait.ts';

const serving = { hosts: ['a.test', '*.b.test', 'c.test:8080'], tokens: [TOKEN] };
const rules = [
	{ match: '/cart*', exclude: true },
	{ match: '/coloured*', keepQuery: ['colour'] },
];
const harper = useHarper({ options: { serving, rules, retryDelay: '30s' } });
const PHONE =
	'Mozilla/5.0 (Linux; Android 6.0.1; Nexus 5X) Chrome/120 Mobile Safari/537.36 (compatible; Googlebot/2.1)';
const VERDICTS = { database: 'render_pages', table: 'PageVerdict' };

const get = (name, options) => crawl(harper, urlOf(name), options);
const outcomeOf = ({ status, source }) => [status, source];
const explain = (name) => harper.call(`explain?url=${encodeURIComponent(urlOf(name))}`);
const nextJob = async () => (await harper.claimAll(1))[0];
const setServing = (edits, others = {}) => harper.setOptions({ serving: { ...serving, ...edits }, ...others });
const recache = (body) => crawl(harper, 'recache', { method: 'POST', headers: { 'x-prerender-token': '' }, body });
/** Separate connections, so that every thread is asked. */
const onEveryThread = (ask) => Promise.all(range(8).map(ask));

async function store(url, text, row = {}, result = {}) {
	await harper.schedule([{ url, deviceType: 'desktop', interval: '1h', nextRenderTime: Date.now(), ...row }]);
	await postPage(harper, await nextJob(), htmlOf(text), result);
}

/** Asks for a page that is not stored, and ends its job in this way. */
async function missWith(name, end) {
	const answer = get(name);
	await end(await nextJob());
	return answer;
}

async function renderAgain(name, result) {
	await harper.call('render_now', { url: urlOf(name) });
	const job = await nextJob();
	assert.deepEqual([job.url, await harper.report(job, result)], [urlOf(name), ['accepted']]);
}

/** Harper drops this write if its clock is behind the time of the plugin's last, so it is read back. */
function ageVerdict(name, ageMs) {
	const [cacheKey, at] = [keyOf(name), Date.now() - ageMs];
	return until('the older verdict', async () => {
		await harper.operation({ operation: 'update', ...VERDICTS, records: [{ cacheKey, at }] });
		const query = { operation: 'search_by_hash', ...VERDICTS, ids: [cacheKey], get_attributes: ['at'] };
		return (await harper.operation(query))[0].at === at;
	});
}

afterEach(async () => {
	await harper.call('remove', { rows: (await harper.rows()).map(({ cacheKey }) => splitCacheKey(cacheKey)) });
	await harper.untilStatus('an empty queue', ({ due, retrying }) => due + retrying === 0);
});

describe('a stored page', () => {
	test("is sent as it was stored, with the protocol's headers and none of the origin's secrets", async () => {
		const headers = { 'set-cookie': 'id=1', etag: '"shell"', 'cache-control': 'public', 'content-language': 'de' };
		await store(urlOf('page'), 'Grüße', {}, { headers });
		const asked = { 'accept-encoding': 'gzip', 'x-prerender-request-id': 'id-1', authorization: 'Basic bm86Ym9keQ==' };
		const answer = await get('page', { headers: asked });
		assert.deepEqual(outcomeOf(answer), [200, 'hit']);
		assert.equal(gunzipSync(answer.bytes).toString(), htmlOf('Grüße'));
		const { etag, age, ...rest } = answer.headers;
		assert.match(etag, /^W\/"(?!shell)/);
		assert.ok(Number(age) < 60);
		for (const [name, value] of Object.entries({
			'content-type': 'text/html;charset=UTF-8',
			'content-language': 'de',
			vary: 'User-Agent, Accept-Encoding',
			'cache-control': 'private',
			'x-prerender-requestid': 'id-1',
			'x-prerender-user-id': '1',
			'set-cookie': undefined,
			'content-security-policy': undefined,
		})) {
			assert.equal(rest[name], value, name);
		}

		assert.equal((await get('page')).text, htmlOf('Grüße'));
		const head = await get('page', { method: 'HEAD' });
		assert.deepEqual([head.status, head.text, head.headers.etag], [200, '', etag]);
		assert.equal((await get('page', { headers: { 'if-none-match': etag } })).status, 304);
		assert.equal((await get('page', { headers: { 'if-none-match': '"shell"' } })).status, 200);
	});

	test('is replaced on every thread as soon as a render is acknowledged, and gone as soon as it is removed', async () => {
		for (const text of ['one', 'two', 'three']) {
			await store(urlOf('changing'), text);
			for (const answer of await onEveryThread(() => get('changing'))) assert.equal(answer.text, htmlOf(text));
		}
		await harper.call('remove', { rows: [{ url: urlOf('changing') }] });
		assert.equal((await missWith('changing', (job) => postPage(harper, job, htmlOf('four')))).text, htmlOf('four'));
	});

	test('is found under any spelling, and the exact one comes first', async () => {
		await store(urlOf('caf%C3%A9?a=1&b=2'), 'normal');
		await store(urlOf('caf%C3%A9?b=2&a=1'), 'exact');
		await store(urlOf('other?z=1&utm_source=feed&y=é'), 'other');
		await store(urlOf('coloured?colour=red'), 'red');
		for (const [url, text] of [
			[urlOf('caf%C3%A9?b=2&a=1'), 'exact'],
			[urlOf('caf%c3%a9?utm_source=x&b=2&gclid=y&a=1&_escaped_fragment_='), 'normal'],
			['HTTPS://A.test:443/x/../caf%C3%A9?a=1&b=2', 'normal'],
			['https:/a.test/caf%C3%A9?a=1&b=2', 'normal'],
			[`/${urlOf('caf%C3%A9?a=1&b=2')}`, 'normal'],
			[encodeURIComponent(urlOf('caf%C3%A9?a=1&b=2')), 'normal'],
			[urlOf('other?y=%C3%A9&z=1'), 'other'],
			[urlOf('coloured?sort=up&colour=red'), 'red'],
		]) {
			assert.equal((await crawl(harper, url)).text, htmlOf(text), url);
		}
	});

	test('is found by a click id, and a hash route only by its escaped fragment', async () => {
		for (const name of ['k', 'x#!/kettles', 'x#!/teapots']) await store(urlOf(name), name);
		assert.deepEqual(outcomeOf(await get('k?srsltid=abc')), [200, 'hit']);
		for (const route of ['kettles', 'teapots']) {
			assert.equal((await get(`x?_escaped_fragment_=/${route}`)).text, htmlOf(`x#!/${route}`));
		}
		for (const [asked, rendered] of [
			['x', 'x'],
			['x?_escaped_fragment_=/cups', 'x#!/cups'],
		]) {
			const answer = await missWith(asked, (job) => postPage(harper, job, htmlOf(job.url)));
			assert.equal(answer.text, htmlOf(urlOf(rendered)));
		}
	});

	test('is found under the key and the hash that an earlier normal form gave it', async () => {
		await store(urlOf('k?srsltid=abc'), 'kettle');
		await store(urlOf('x#!/cups'), 'cups');
		const records = [
			{ cacheKey: keyOf('k?srsltid=abc'), normalHash: null },
			{ cacheKey: keyOf('x#!/cups'), normalHash: hashOfNormalUrl(urlOf('x')) },
		];
		await harper.operation({ operation: 'update', database: 'render_schedule', table: 'RenderSchedule', records });
		assert.equal((await get('k?utm_source=x&srsltid=abc')).text, htmlOf('kettle'));
		assert.equal((await get('x?_escaped_fragment_=/cups')).text, htmlOf('cups'));
	});

	test("is found by the requests of Prerender's nginx and Apache recipes", async () => {
		for (const page of new Set(PUBLISHED_REQUESTS.map(({ page }) => page))) await store(page, page);
		for (const { page, path, headers } of PUBLISHED_REQUESTS) {
			assert.equal((await crawl(harper, '', { path, headers })).text, htmlOf(page), path);
		}
		const withoutToken = await crawl(harper, '', { path: '/http://a.test/', headers: { 'x-prerender-token': '' } });
		assert.equal(withoutToken.source, undefined);
	});

	test('goes without what its caller would choke on or corrupt', async () => {
		const link = range(100)
			.map((index) => `<https://a.test/chunk-${index}.js>; rel=modulepreload`)
			.join();
		await store(urlOf('linked'), 'linked', {}, { headers: { link } });
		const [nginx, apache] = await Promise.all([NGINX, APACHE].map((headers) => get('linked', { headers })));
		assert.deepEqual([nginx.text, nginx.headers.link, apache.headers.link], [htmlOf('linked'), undefined, link]);

		await store(urlOf('a.avif'), 'bytes', {}, { headers: { 'content-type': 'image/avif' } });
		const headers = { 'x-prerender-int-type': 'Node' };
		const answers = await Promise.all([get('a.avif'), get('a.avif', { headers }), get('linked', { headers })]);
		assert.deepEqual(
			answers.map(({ status }) => status),
			[200, 504, 200],
		);
	});

	test('is stale once invalidated or an interval late, and a miss once purged or maxStale late', async () => {
		const makeLate = (lateMs) => harper.schedule([{ url: urlOf('aging'), nextRenderTime: Date.now() - lateMs }]);
		await store(urlOf('aging'), 'old');
		await makeLate(50 * MINUTE);
		assert.deepEqual(outcomeOf(await get('aging')), [200, 'hit']);
		await makeLate(70 * MINUTE);
		assert.deepEqual(outcomeOf(await get('aging')), [200, 'stale']);
		await makeLate(31 * DAY);
		const waiting = get('aging');
		await harper.untilStatus('the miss', (status) => status.serving.waitingMisses === 1);
		await postPage(harper, await nextJob(), htmlOf('new'));
		assert.deepEqual([...outcomeOf(await waiting), (await waiting).text], [200, 'miss', htmlOf('new')]);

		await onEveryThread(() => get('aging'));
		await harper.call('invalidate', { match: '/aging' });
		for (const answer of await onEveryThread(() => get('aging'))) assert.equal(answer.source, 'stale');
		await harper.call('invalidate', { match: '/aging', purge: true });
		const answers = onEveryThread(() => get('aging'));
		await postPage(harper, await nextJob(), htmlOf('newest'));
		for (const answer of await answers) assert.equal(answer.text, htmlOf('newest'));
	});

	test('that has no row is served, and joins the schedule once it is stale', async () => {
		await harper.call('render_now', { url: urlOf('one-off') });
		await postPage(harper, await nextJob(), htmlOf('once'));
		assert.deepEqual([...outcomeOf(await get('one-off')), await harper.rows()], [200, 'hit', []]);
		await harper.call('invalidate', { match: '/one-off' });
		assert.equal((await get('one-off')).source, 'stale');
		await postPage(harper, await nextJob(), htmlOf('again'));
		assert.equal((await explain('one-off')).isDiscovered, true);
	});

	test('has its hits counted, without a write of its row', async () => {
		await store(urlOf('counted'), 'text');
		const row = await harper.row(keyOf('counted'));
		await onEveryThread(() => get('counted'));
		await get('counted?utm_medium=x', { headers: { 'user-agent': 'bingbot/2.0' } });
		await until('the hits', async () => (await explain('counted')).hits === 9);
		assert.equal((await harper.call('pages?match=/counted')).pages[0].hits, 9);
		assert.deepEqual(await harper.row(keyOf('counted')), row);

		const { requests } = await harper.call('crawler_log?match=/counted*&crawler=google');
		assert.equal(requests.length, 8);
		const { url, userAgent, result, status, deviceType } = requests[0];
		assert.deepEqual(
			[url, userAgent, result, status, deviceType],
			[urlOf('counted'), GOOGLEBOT, 'hit', 200, 'desktop'],
		);
		const overview = await harper.call('status');
		assert.equal(overview.serving.crawlers.find(({ crawler }) => crawler === 'bing').hit, 1);
		const metrics = await (await harper.request('metrics')).text();
		assert.match(metrics, /^render_sweep_crawler_requests_total\{crawler="bing",result="hit"\} 1$/m);
		assert.match(metrics, /^render_sweep_served_age_seconds_count\{crawler="bing"\} 1$/m);
		assert.ok(![JSON.stringify(overview), metrics, harper.process.output].some((text) => text.includes(TOKEN)));
	});
});

describe('a miss', () => {
	test('is one render however many ask, and the page is rendered again only after a hit', async () => {
		const answers = Promise.all(range(40).map((index) => get(`new?utm_term=${index}`)));
		const job = await nextJob();
		assert.equal(job.url, urlOf('new'));
		await postPage(harper, job, htmlOf('new'));
		const sources = new Set((await answers).map(({ status, text, source }) => [status, text, source].join()));
		sources.delete(`200,${htmlOf('new')},hit`);
		assert.deepEqual([...sources], [`200,${htmlOf('new')},miss`]);
		assert.deepEqual(await harper.claim(), []);
		const metrics = await (await harper.request('metrics')).text();
		assert.match(metrics, /^render_sweep_miss_wait_seconds_count\{crawler="google"\} [1-9]/m);

		await missWith('once', (once) => postPage(harper, once, htmlOf('once')));
		const before = await explain('once');
		assert.deepEqual([before.isDiscovered, before.state], [true, 'waiting']);
		assert.match(before.reason, /only after a hit/);
		await get('once');
		await until('the hit', async () => /not due/.test((await explain('once')).reason));
		const { pages } = await harper.call('pages?state=discovered');
		assert.deepEqual(
			pages.map(({ url }) => url),
			[urlOf('new'), urlOf('once')],
		);
	});

	test('that fails is a 504, and asking again does not cut the wait short', async () => {
		const failed = await missWith('broken', (job) => harper.report(job, { outcome: 'error', statusCode: 500 }));
		const { retryAt } = await harper.row(keyOf('broken'));
		for (const answer of [failed, await get('broken')]) {
			assert.deepEqual([...outcomeOf(answer), answer.text], [504, 'rendering-error', '']);
			assert.ok(Date.now() + answer.headers['retry-after'] * SECOND >= retryAt);
		}
		assert.deepEqual(await harper.claim(), []);
		assert.deepEqual(outcomeOf(await missWith('empty', (job) => harper.report(job))), [504, 'rendering-error']);
	});

	test('of junk that the origin fails on leaves its host healthy, and the other misses are rendered', async () => {
		const host = 'junk.b.test';
		const junk = Promise.all(range(40).map((index) => crawl(harper, urlOf(index, host))));
		await harper.report(await harper.claimAll(40), { statusCode: 500 });
		assert.deepEqual(new Set((await junk).map(({ status }) => status)), new Set([504]));
		const answer = crawl(harper, urlOf('sound', host));
		await postPage(harper, await nextJob(), htmlOf('sound'));
		assert.deepEqual(outcomeOf(await answer), [200, 'miss']);
		const { hosts } = await harper.call('status');
		assert.equal(hosts.find((load) => load.host === host).health, 'healthy');
	});

	test('is rendered by another worker if its own has died, and left with one that is only slow', async (context) => {
		const start = (render) => startWorker(context, { nodes: [harper.url], ...ADMIN, concurrency: 1, render });
		let finish;
		const slow = start(() => new Promise((resolve) => (finish = resolve)));
		const answers = [get('slow')];
		await until('the slow render', () => finish);

		// To the node, a worker that was killed is one that never reports or extends.
		answers.push(get('awaited'));
		await harper.schedule(['asked-later', 'recached'].map((name) => ({ url: urlOf(name), deviceType: 'desktop' })));
		await harper.claimAll(3);
		answers.push(get('asked-later'));
		await recache(JSON.stringify({ prerenderToken: TOKEN, url: urlOf('recached'), adaptiveType: 'desktop' }));
		const heir = start(({ url }) => htmlOf(url));
		const rendered = () => new Set(heir.eventsOf('reported').map(({ job }) => nameOf(job)));
		await until('the pages of the dead worker', () => rendered().size >= 3);
		finish(htmlOf('slow'));
		await Promise.all(answers);
		await until('the slow result', () => slow.eventsOf('reported').length > 0);
		assert.deepEqual(rendered(), new Set(['awaited', 'asked-later', 'recached']));
		for (const name of ['slow', ...rendered()]) assert.equal((await get(name)).status, 200, name);
		await Promise.all([slow.stop(), heir.stop()]);
	});

	test('gets the verdict of the origin, which is remembered and leaves no row', async () => {
		const noindex = '<meta name="robots" content="noindex"><p>Private</p>';
		const cases = {
			moved: [
				{ outcome: 'redirected', statusCode: 301, redirectedTo: '/thére' },
				301,
				{ location: urlOf('th%C3%A9re') },
			],
			away: [
				{ outcome: 'redirected', statusCode: 302, redirectedTo: 'https://x.test/' },
				302,
				{ location: 'https://x.test/' },
			],
			gone: [{ outcome: 'non-indexable', statusCode: 410 }, 410, {}],
			stub: [{ outcome: 'non-indexable', statusCode: 200 }, 200, { 'x-robots-tag': 'noindex' }],
		};
		for (const [name, [result, status, headers]] of Object.entries(cases)) {
			const answers = [await missWith(name, (job) => harper.report(job, result)), await get(name)];
			assert.deepEqual(answers.map(outcomeOf), [
				[status, 'miss'],
				[status, 'hit'],
			]);
			for (const header in headers) assert.equal(answers[1].headers[header], headers[header]);
			assert.notEqual(answers[1].text, '');
		}
		await missWith('private', (job) => postPage(harper, job, noindex, { outcome: 'non-indexable' }));
		assert.equal((await get('private')).text, noindex);
		assert.deepEqual([await harper.rows(), await harper.claim()], [[], []]);
		await harper.refuses(404, /no page is stored/, `page?url=${urlOf('private')}`);

		await ageVerdict('gone', 5 * MINUTE);
		const asking = until('the verdict to be forgotten', async () => (await get('gone')).status === 200);
		await postPage(harper, await nextJob(), htmlOf('back'));
		await asking;
	});

	test('is left to the origin if that redirects to the very spelling that was asked for', async () => {
		const asked = urlOf('coloured?lang=en');
		const answer = crawl(harper, asked);
		await harper.report(await nextJob(), { outcome: 'redirected', statusCode: 301, redirectedTo: asked });
		assert.deepEqual(outcomeOf(await answer), [504, 'rendering-error']);
	});
});

describe('a stored page is displaced', () => {
	for (const [name, result, status, statusOfGetPage] of [
		['deleted', { outcome: 'non-indexable', statusCode: 404 }, 404, 404],
		['renamed', { outcome: 'redirected', statusCode: 301, redirectedTo: 'https://x.test/' }, 301, 200],
	]) {
		test(`by a ${status} only once a retry gives it again, a minute later`, async () => {
			await store(urlOf(name), 'good');
			await renderAgain(name, result);
			const waiting = await explain(name);
			assert.deepEqual([waiting.state, waiting.verdict.isConfirmed], ['retrying', false]);
			assert.ok(waiting.retryAt >= waiting.verdict.at + MINUTE);
			await renderAgain(name, result);
			assert.equal((await get(name)).text, htmlOf('good'));

			await ageVerdict(name, MINUTE);
			await renderAgain(name, result);
			assert.deepEqual(outcomeOf(await get(name)), [status, 'hit']);
			assert.equal((await harper.request(`page?url=${urlOf(name)}`)).status, statusOfGetPage);
			await ageVerdict(name, HOUR);
			assert.equal((await explain(name)).verdict.statusCode, status);

			await harper.call('render_now', { url: urlOf(name) });
			await postPage(harper, await nextJob(), htmlOf('good'));
			assert.deepEqual(outcomeOf(await get(name)), [200, 'hit']);
			await renderAgain(name, result);
			assert.deepEqual(outcomeOf(await get(name)), [200, 'hit']);
		});
	}

	test("by no failure, no script's redirect within its interval, and no two verdicts that differ", async () => {
		await store(urlOf('kept'), 'good');
		await renderAgain('kept', { outcome: 'non-indexable', statusCode: 404 });
		for (const result of [
			{ outcome: 'non-indexable', statusCode: 503 },
			{ outcome: 'redirected', statusCode: 302, redirectedTo: '/maintenance' },
			{ outcome: 'redirected', statusCode: 200, redirectedTo: urlOf('login') },
			{ outcome: 'rendered', statusCode: 200, redirectedTo: urlOf('login') },
		]) {
			await ageVerdict('kept', HOUR / 10);
			await renderAgain('kept', result);
			assert.equal((await get('kept')).text, htmlOf('good'));
		}
		const { failures } = await harper.call('failures');
		assert.match(failures[0].lastError, /redirected to "https:\/\/a.test\/login": .* a script/);
	});
});

describe('refusals', () => {
	test('are those of the protocol, and nothing is queued', async () => {
		const withToken = (token) => get('page', { headers: { 'x-prerender-token': token } });
		assert.deepEqual(outcomeOf(await withToken('')), [403, 'no-x-prerender-token-provided']);
		assert.deepEqual(outcomeOf(await withToken(`${TOKEN}x`)), [401, 'invalid-x-prerender-token-provided']);
		for (const url of [
			'',
			'not-a-url',
			'ftp://a.test/',
			'https://',
			'https://me:pw@a.test/',
			urlOf('x'.repeat(3000)),
		]) {
			assert.deepEqual(outcomeOf(await crawl(harper, url)), [404, 'url-invalid'], url);
		}
		for (const url of [
			'https://x.test/',
			'https://a.test.x.test/',
			'https://a.test@x.test/',
			'https://x.test\\@a.test/',
			'https://x.test#@a.test/',
			'https://a.test:8443/',
			'https://b.test/',
			'https://c.test/',
			urlOf('cart'),
			urlOf('x/../%63art?y=1'),
		]) {
			assert.deepEqual(outcomeOf(await crawl(harper, url)), [504, 'ignored-domain'], url);
		}
		assert.equal((await get('page', { method: 'DELETE' })).status, 405);
		assert.deepEqual(await harper.rows(), []);
	});

	test('meet a token on every route of the queue', async () => {
		const answer = await harper.request('status', undefined, { user: null, headers: { 'x-prerender-token': TOKEN } });
		assert.equal(answer.status, 401);
	});
});

describe('recache', () => {
	test('renders known and new pages, and names what it skipped', async () => {
		await store(urlOf('known'), 'old');
		const urls = [urlOf('known?utm_source=x'), 'https://www.b.test/new', 'https://x.test/', urlOf('cart'), 'nonsense'];
		const answer = await recache(JSON.stringify({ prerenderToken: TOKEN, urls }));
		assert.deepEqual(JSON.parse(answer.text), {
			queued: 2,
			skipped: [
				{ url: urls[2], reason: 'ignored-domain' },
				{ url: urls[3], reason: 'ignored-domain' },
				{ url: urls[4], reason: 'url-invalid' },
			],
		});
		const jobs = await harper.claimAll(2);
		assert.deepEqual(jobs.map(({ url }) => url).toSorted(), [urlOf('known'), urls[1]]);
		assert.equal((await get('known')).text, htmlOf('old'));
		await harper.report(jobs);
	});

	test('refuses bad input with its cause', async () => {
		const send = (body) => recache(JSON.stringify({ prerenderToken: TOKEN, ...body }));
		assert.equal((await send({ prerenderToken: undefined, url: urlOf('a') })).status, 403);
		assert.equal((await send({ prerenderToken: 'wrong', url: urlOf('a') })).status, 401);
		for (const [answer, cause] of [
			[await recache('{'), /not valid JSON/],
			[await send({}), /give url or urls/],
			[await send({ url: 'shop' }), /not an absolute/],
			[await send({ urls: range(1001).map((index) => urlOf(index)) }), /limit of 1000/],
		]) {
			assert.equal(answer.status, 400);
			assert.match(answer.text, cause);
		}
		assert.deepEqual(await harper.rows(), []);
	});
});

describe('under other options', () => {
	test('a flood is held to maxMisses, and gets its share of the grants', async () => {
		await setServing({ missTimeout: 0, maxMisses: 20, maxDiscovered: 5 }, { deviceTypes: ['desktop', 'mobile'] });
		await harper.schedule(
			range(20).map((index) => ({ url: urlOf(`due${index}`), deviceType: 'desktop', nextRenderTime: 1 })),
		);
		const answers = await Promise.all(range(60).map((index) => get(`made-up${index}`)));
		const counts = [504, 503].map((status) => answers.filter((answer) => answer.status === status).length);
		assert.deepEqual(counts, [20, 40]);
		assert.ok(answers.every(({ headers }) => Number(headers['retry-after']) > 0));
		assert.equal((await harper.rows()).length, 40);
		const jobs = await harper.claimAll(20);
		assert.equal(jobs.filter(({ url }) => url.includes('due')).length, 10);
		await harper.report([...jobs, ...(await harper.claimAll(20))]);
		await harper.untilStatus('the excess to be forgotten', (status) => status.serving.discovered === 5);
		assert.equal((await harper.rows()).length, 25);
	});

	test('a phone gets the mobile page', async () => {
		await store(urlOf('both'), 'wide');
		await store(urlOf('both'), 'narrow', { deviceType: 'mobile' });
		assert.equal((await get('both')).text, htmlOf('wide'));
		assert.equal((await get('both', { headers: { 'user-agent': PHONE } })).text, htmlOf('narrow'));
	});

	test('a discovered page is forgotten unless it has hits, and a miss times out', async () => {
		await setServing({ forgetAfter: '2s', path: '/bots', missTimeout: '300ms' });
		const ask = (name) => crawl(harper, '', { path: `/bots/${urlOf(name)}` });
		for (const name of ['wanted', 'unwanted']) {
			assert.deepEqual(outcomeOf(await ask(name)), [504, 'rendering-error']);
			await postPage(harper, await nextJob(), htmlOf(name));
		}
		await until('one row', async () => (await ask('wanted')).status === 200 && !(await harper.row(keyOf('unwanted'))));
		assert.equal((await explain('wanted')).isDiscovered, true);
		await harper.refuses(404, /no page is stored/, `page?url=${urlOf('unwanted')}`);
	});

	test('nothing is served once serving is off', async () => {
		await harper.setOptions({ serving: null });
		assert.deepEqual(outcomeOf(await get('both')), [503, undefined]);
		assert.equal((await get('both', { headers: { 'x-prerender-token': '' } })).status, 404);
		assert.equal((await harper.call('status')).serving, null);
	});
});
