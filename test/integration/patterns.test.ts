import assert from 'node:assert/strict';
import { before, beforeEach, describe, test } from 'node:test';
import { QueueClient } from '../../client/index.ts';
import { ADMIN, useHarper } from '../support/harper.ts';
import { DAY, HOUR, keyOf, nameOf, range, urlOf } from '../support/samples.ts';
import { runCommand } from '../support/sitemaps.ts';
import { until } from '../support/wait.ts';

const query = (route, fields) => `${route}?${new URLSearchParams(fields)}`;
const pathOf = ({ url }) => new URL(url).pathname.slice(1);

describe('rules, pages and invalidate on a real Harper', () => {
	const harper = useHarper({ options: { maxAttempts: 1 } });
	let client;
	before(() => (client = new QueueClient({ url: harper.url, ...ADMIN })));
	beforeEach(() => harper.reset());

	const run = (...args) => runCommand([...args, '--url', harper.url]);
	const later = (name, fields = {}) => ({ url: urlOf(name), nextRenderTime: Date.now() + DAY, ...fields });
	const listed = async (filter) => (await client.pages(filter)).pages.map(pathOf);
	const explain = (name) => client.explain({ url: urlOf(name) });
	const statusOf = async (name) => (await harper.request(query('page', { url: urlOf(name) }))).status;
	const applied = ({ id }) =>
		until('the walk', async () => (await client.invalidations()).find((one) => one.id === id && one.isApplied));
	async function store(jobs) {
		for (const job of jobs) await client.jobResult({ id: job.id, outcome: 'rendered', statusCode: 200 }, job.url);
	}
	async function render(...names) {
		await harper.schedule(names.map((name) => ({ url: urlOf(name) })));
		await store(await harper.claimAll(names.length));
	}

	test('pages filters by pattern and state, sorts, and pages through the whole list', async () => {
		await render('shop/c');
		await harper.schedule([{ url: urlOf('shop/gone') }, { url: urlOf('shop/broken') }]);
		for (const job of await harper.claimAll(2)) {
			await harper.report(
				job,
				nameOf(job) === 'gone' ? { outcome: 'non-indexable' } : { outcome: 'error', error: '=1' },
			);
		}
		await harper.schedule([later('shop/a', { interval: '1h' }), { url: urlOf('blog/x', 'b.test') }]);

		assert.deepEqual(await listed({ match: '/shop/*' }), ['shop/a', 'shop/broken', 'shop/c', 'shop/gone']);
		assert.deepEqual(await listed({ match: 'https://B.test/*' }), ['blog/x']);
		const expected = { failing: ['shop/broken'], parked: ['shop/gone'], ready: ['blog/x'], stale: [] };
		for (const [state, paths] of Object.entries(expected)) assert.deepEqual(await listed({ state }), paths, state);
		assert.equal(await client.countPages({ match: '/shop/*', state: 'never-rendered' }), 2);
		assert.deepEqual(await listed({ sort: 'interval', limit: 1 }), ['shop/a']);
		const soonest = await client.pages({ sort: 'nextRenderTime', limit: 1 });
		assert.deepEqual(soonest.pages.map(pathOf), ['blog/x']);
		assert.equal((await listed({ sort: 'nextRenderTime', after: soonest.next })).length, 4);

		const [page] = (await client.pages({ match: '/shop/c' })).pages;
		const { nextRenderTime, lastRenderedAt } = await harper.row(keyOf('shop/c'));
		assert.deepEqual(
			[page.deviceType, page.state, page.nextRenderTime, page.interval, page.renderedAt, page.hits],
			['desktop', 'waiting', nextRenderTime, DAY, lastRenderedAt, 0],
		);
		const csv = await (await client.pagesCsv({ state: 'failing' })).text();
		assert.match(csv, /^url,.*\r\n"https:\/\/a.test\/shop\/broken",.*"\d{4}-\d\d-\d\dT[\d:.]+Z",.*"'=1"\r\n$/);
	});

	test('the command line and the CSV give a list that is longer than one answer', async () => {
		await harper.schedule(range(1100).map((index) => later(index)));
		const [json, text, count, csv] = await Promise.all([
			run('pages', '--json'),
			run('pages', '/109*', '--desc', '--limit', '2'),
			run('pages', '/1*', '--count'),
			run('pages', '--csv'),
		]);
		assert.equal(new Set(JSON.parse(json.stdout).pages.map(pathOf)).size, 1100);
		assert.match(text.stdout, /^STATE .*\nwaiting .*\/109 .*\nwaiting .*\/1099 .*\n$/);
		assert.equal(count.stdout, '211 pages\n');
		assert.equal(csv.stdout.trim().split('\r\n').length, 1101);
	});

	test('bad input is refused with its cause, and a renderer may call none of the routes', async () => {
		await harper.refuses(400, /^match: .* can match no URL/, query('pages', { match: 'shop/*' }));
		await harper.refuses(400, /^state: /, query('page_count', { state: 'fine' }));
		await harper.refuses(400, /^limit: /, query('pages', { limit: 1001 }));
		await harper.refuses(400, /^after: /, query('pages', { after: 'x' }));
		await harper.refuses(400, /^sort: /, query('pages', { format: 'csv', sort: 'hits' }));
		await harper.refuses(400, /^match: /, 'invalidate', {});
		await harper.refuses(400, /^match: /, 'invalidate', { match: ' ' });
		await harper.refuses(400, /^purge: /, 'invalidate', { match: '/x', purge: 'yes' });
		const user = await harper.addUser('worker', 'renderer');
		await harper.refuses(403, /operatorRoles/, 'invalidate', { match: '*' }, { user });
		for (const route of ['pages', 'page_count', 'invalidations']) {
			await harper.refuses(403, /operatorRoles/, route, undefined, { user });
		}
		const { paths } = await harper.call('openapi');
		assert.ok(paths['/pages'].get.parameters.some(({ name }) => name === 'match'));
		assert.deepEqual(paths['/invalidate'].post.requestBody.content['application/json'].schema.required, ['match']);
	});

	test('an invalidated page is stale and due, and goes back to its slot', async () => {
		await render('sale/a', 'other');
		const { nextRenderTime } = await harper.row(keyOf('sale/a'));
		const invalidation = JSON.parse((await run('invalidate', '/sale/*', '--json')).stdout);
		assert.deepEqual(await listed({ state: 'stale' }), ['sale/a']);
		assert.equal((await applied(invalidation)).queued, 1);
		assert.equal(await statusOf('sale/a'), 200);
		await store(await harper.claimAll(1));
		assert.equal((await harper.row(keyOf('sale/a'))).nextRenderTime, nextRenderTime);
		assert.deepEqual([await listed({ state: 'stale' }), await harper.claim()], [[], []]);
	});

	test('a purge holds at once on every thread, also for a render that was under way', async () => {
		await render('secret/a');
		await harper.call('render_now', { url: urlOf('secret/a') });
		const underWay = await harper.claimAll(1);
		const invalidation = await client.invalidate({ match: '/secret/*', purge: true });
		assert.deepEqual(new Set(await Promise.all(range(8).map(() => statusOf('secret/a')))), new Set([404]));
		await applied(invalidation);
		await store(underWay);
		assert.equal(await statusOf('secret/a'), 404);
		await store(await harper.claimAll(1));
		assert.equal(await statusOf('secret/a'), 200);
	});

	test('rules give cadences and settings for the browser, and an edit reaches rows that exist', async () => {
		await harper.upsert([
			{ cacheKey: keyOf('p/listed'), nextRenderTime: Date.now() + DAY, effectiveInterval: DAY, fromSitemap: true },
			{ cacheKey: keyOf('p/own'), nextRenderTime: Date.now() + DAY, effectiveInterval: DAY },
		]);
		await render('cart');
		await harper.call('render_now', { url: urlOf('cart') });
		const rules = [
			{ match: '/cart*', exclude: true },
			{ match: '/p/new', waitFor: '#app', remove: '.banner' },
			{ match: '/p/*', interval: '1h' },
		];
		await harper.setOptions({ rules });
		await until('the edit', async () => (await explain('p/listed')).nextRenderTime <= Date.now() + HOUR);
		const cadenceOf = ({ interval, intervalSource }) => [interval, intervalSource];
		assert.deepEqual(cadenceOf(await explain('p/listed')), [HOUR, 'rule']);
		assert.deepEqual(cadenceOf(await explain('p/own')), [DAY, 'row']);

		const counts = await harper.schedule([{ url: urlOf('cart/new') }, { url: urlOf('p/new') }]);
		assert.deepEqual([counts.created, counts.excluded], [1, 1]);
		const jobs = await harper.claimAll(1);
		assert.deepEqual(
			jobs.map((job) => [pathOf(job), job.render]),
			[['p/new', { waitFor: '#app', remove: ['.banner'] }]],
		);
		await store(jobs);
		assert.deepEqual([await listed({ state: 'excluded' }), await statusOf('cart')], [['cart'], 404]);
		await harper.refuses(409, /"\/cart\*" excludes/, 'render_now', { url: urlOf('cart') });

		await harper.setOptions({});
		assert.equal(await statusOf('cart'), 200);
		const lifted = await harper.claimAll(1);
		assert.deepEqual(lifted.map(pathOf), ['cart']);
		await store(lifted);
	});
});
