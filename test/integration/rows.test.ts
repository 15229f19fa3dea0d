import assert from 'node:assert/strict';
import { beforeEach, describe, test } from 'node:test';
import { ADMIN, useHarper } from '../support/harper.ts';
import { DAY, HOUR, keyOf, urlOf } from '../support/samples.ts';
import { runCommand, urlset, useSite } from '../support/sitemaps.ts';
import { until } from '../support/wait.ts';

const query = (route, url, fields = {}) => `${route}?${new URLSearchParams({ url, ...fields })}`;

describe('rows and what is said of them, on a real Harper', () => {
	const harper = useHarper({ options: { metricsRoles: ['scraper'] } });
	const site = useSite();
	beforeEach(() => harper.reset());

	const run = (args, input) => runCommand([...args, '--url', harper.url], input);
	const explain = (url) => harper.call(query('explain', url));
	const keys = async () => (await harper.rows()).map(({ cacheKey }) => cacheKey).toSorted();
	const later = (url, fields = {}) => ({ url, nextRenderTime: Date.now() + DAY, ...fields });
	async function store(job, content, result = {}) {
		const metadata = JSON.stringify({ id: job.id, outcome: 'rendered', statusCode: 200, ...result });
		const headers = { 'x-metadata-size': String(Buffer.byteLength(metadata)) };
		const answer = await harper.request('job_result', metadata + content, { headers });
		assert.equal(answer.headers.get('x-result-status'), 'accepted');
	}
	const pageOf = async (url) => (await harper.request(query('page', url))).text();

	test('explain, render_now and page find a row from any spelling, and remove does not', async () => {
		for (const [scheduled, asked, deviceType = 'desktop'] of [
			['https://a.test/one', 'https://A.TEST:443/one#top'],
			['https://a.test/caf%c3%a9?b=2&a=1', 'https://a.test/café?a=1&utm_source=x&b=2'],
			['https://b.test', 'https://b.test/'],
			['https://c.test/', 'https://c.test'],
			['https://a.test/phone', 'https://a.test/phone', 'mobile'],
		]) {
			const key = `${scheduled}|${deviceType}`;
			await harper.schedule([later(scheduled, { deviceType })]);
			assert.equal((await explain(asked)).cacheKey, key);
			assert.deepEqual(await harper.call('render_now', { url: asked }), { queued: 1 });
			const [job] = await harper.claimAll(1);
			assert.equal(job.cacheKey, key);
			await store(job, key);
			assert.equal(await pageOf(asked), key);
			assert.deepEqual(await harper.call('remove', { rows: [{ url: asked }] }), { removed: 0 });
		}
	});

	test('the exact spelling comes first, then the normal form, and an outside row is found too', async () => {
		await harper.schedule([later('https://A.test/two'), later('https://a.test/two')]);
		assert.equal((await explain('https://A.test/two')).url, 'https://A.test/two');
		assert.equal((await explain('https://a.TEST/two')).url, 'https://a.test/two');
		await harper.upsert([{ cacheKey: 'https://A.test/outside|desktop', nextRenderTime: Date.now() + DAY }]);
		await until('the census', async () => (await harper.request(query('explain', urlOf('outside')))).ok);
	});

	test('a near miss names the row that was probably meant', async () => {
		await harper.schedule([later(urlOf('near/'))]);
		const hint = /did you mean "https:\/\/a.test\/near\/"\?/;
		await harper.refuses(400, hint, query('explain', 'a.test/near/'));
		await harper.refuses(400, hint, 'render_now', { url: 'a.test/near/' });
		await harper.refuses(404, hint, query('explain', 'http://www.a.test/near'));
		await harper.refuses(404, hint, query('page', urlOf('near')));
		await harper.refuses(404, /device "desktop"/, query('explain', urlOf('near/'), { deviceType: 'mobile' }));
		assert.match((await run(['render-now', urlOf('near')])).stderr, hint);
	});

	test('rows keyed by a bare URL become one row for each device', async () => {
		await harper.setOptions({ deviceTypes: ['desktop', 'mobile'] });
		await harper.upsert([
			{ cacheKey: urlOf('due'), nextRenderTime: Date.now() - HOUR, effectiveInterval: HOUR, team: 'seo' },
			{ cacheKey: urlOf('later'), nextRenderTime: Date.now() + DAY },
		]);
		const jobs = await harper.claimAll(2);
		assert.deepEqual(jobs.map(({ cacheKey }) => cacheKey).toSorted(), [keyOf('due'), `${urlOf('due')}|mobile`]);
		await harper.report(jobs);
		await until(
			'the bare rows to go',
			async () => (await keys()).filter((key) => key.includes('|')).length === 4 && (await keys()).length === 4,
		);
		const { effectiveInterval, team } = await harper.row(keyOf('due'));
		assert.deepEqual([effectiveInterval, team, (await harper.call('status')).invalid], [HOUR, 'seo', 0]);
	});

	test("an operator's cadence outlasts its sitemap's, also through an export", async () => {
		const sitemap = (changefreq) =>
			urlset(['own', 'listed'].map((name) => [name, `<changefreq>${changefreq}</changefreq>`]));
		const cadenceOf = (name) => explain(urlOf(name)).then(({ interval, intervalSource }) => [interval, intervalSource]);
		await run(['import', '-'], sitemap('daily'));
		await harper.schedule([{ url: urlOf('own'), interval: '1h' }]);
		const { rows } = await harper.call('export');
		await harper.reset();
		await harper.schedule(rows);
		await run(['import', '-'], sitemap('weekly'));
		assert.deepEqual(await cadenceOf('own'), [HOUR, 'row']);
		assert.deepEqual(await cadenceOf('listed'), [7 * DAY, 'sitemap']);
	});

	test("a script's redirect leaves the stored page", async () => {
		const url = urlOf('product');
		const render = async (content, result) => {
			await harper.call('render_now', { url });
			await store((await harper.claimAll(1))[0], content, result);
			return [await pageOf(url), (await explain(url)).lastOutcome];
		};
		await harper.schedule([later(url)]);
		assert.deepEqual(await render('product', { redirectedTo: `${url}?tab=1#a` }), ['product', 'rendered']);
		assert.deepEqual(await render('login', { redirectedTo: '/login' }), ['product', 'redirected']);
		assert.deepEqual(await render('', { outcome: 'non-indexable', redirectedTo: '/login' }), ['product', 'redirected']);
	});

	test('remove says that it deleted a page that had no row', async () => {
		await harper.call('render_now', { url: urlOf('once') });
		await store((await harper.claimAll(1))[0], 'once');
		assert.match((await run(['remove', urlOf('once')])).stdout, /0 rows removed, and 1 stored page that had no row/);
		assert.deepEqual(await harper.call('remove', { rows: [{ url: urlOf('once') }] }), { removed: 0 });
	});

	test('a password is in jobs and exports, and in no error or report', async () => {
		const url = 'https://user:secret@a.test/private';
		await harper.schedule([{ url }]);
		const [job] = await harper.claimAll(1);
		await harper.report(job, { outcome: 'error', error: `could not fetch ${url}` });
		assert.deepEqual([job.url, (await harper.call('export')).rows[0].url], [url, url]);
		const [{ displayUrl, lastError }] = (await harper.call('failures')).failures;
		const refusal = await (await harper.request(query('explain', `${url}/other`))).text();
		const csv = await (await harper.request('failures?format=csv')).text();
		for (const text of [lastError, refusal, csv, (await run(['explain', url])).stdout, displayUrl]) {
			assert.match(text, /user:\*\*\*@a\.test/);
			assert.doesNotMatch(text, /secret/);
		}
	});

	test("a renderer's status holds no sitemap's token", async () => {
		const user = await harper.addUser('worker', 'renderer');
		await harper.setOptions({ sitemaps: [`${site.url}/missing.xml?token=secret`] });
		await harper.untilStatus('a refresh', ({ sitemaps }) => sitemaps[0].outcome === 'failed');
		assert.match(JSON.stringify(await harper.call('status', undefined, { user: ADMIN })), /token=secret/);
		const status = await harper.call('status', undefined, { user });
		assert.equal(status.sitemaps[0].url, `${site.url}/missing.xml?***`);
		assert.doesNotMatch(JSON.stringify(status), /secret/);
	});

	test('a role in metricsRoles may scrape, and call no other route', async () => {
		const user = await harper.addUser('prometheus', 'scraper');
		assert.match(await (await harper.request('metrics', undefined, { user })).text(), /render_sweep_rows/);
		const { paths } = await harper.call('openapi');
		for (const [path, { post }] of Object.entries(paths).filter(([name]) => name !== '/metrics')) {
			await harper.refuses(403, /not listed/, path.slice(1), post && {}, { user });
		}
	});
});
