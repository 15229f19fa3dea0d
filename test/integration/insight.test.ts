import assert from 'node:assert/strict';
import { execFile, spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { beforeEach, describe, test } from 'node:test';
import { promisify } from 'node:util';
import { parse } from 'csv-parse/sync';
import { QueueClient } from '../../client/index.ts';
import { COUNTED_AT_ONCE } from '../../plugin/status/indexed-counts.ts';
import { cli } from '../rendering/support.ts';
import { ADMIN, useHarper } from '../support/harper.ts';
import { findProgram } from '../support/programs.ts';
import { HOUR, keyOf, range, urlOf } from '../support/samples.ts';
import { until } from '../support/wait.ts';

const promtool = findProgram('promtool');

describe("the operator's routes on a real Harper", () => {
	const harper = useHarper({ options: { retryDelay: '10m' } });
	beforeEach(() => harper.reset());
	const explain = (name) => harper.call(`explain?${new URLSearchParams({ url: urlOf(name) })}`);
	const claimAs = (worker, limit) => harper.call('claim', { limit }, { headers: { 'x-worker-id': worker } });
	const metrics = async () => (await harper.request('metrics')).text();
	const valueOf = (text, series) => Number(text.split(`\nrender_sweep_${series} `)[1].split('\n')[0]);

	/** Each on a host of its own, so that no host is taken to be down. */
	async function renderPages(count, result) {
		const urls = range(count).map((index) => urlOf('page', `${result.outcome}-${index}.test`));
		await harper.schedule(urls.map((url) => ({ url, nextRenderTime: Date.now() - 1000 })));
		await harper.report(await harper.claimAll(count), result);
		return urls;
	}

	test('plan does not say that a node with no renderer keeps up', async () => {
		await harper.untilStatus('the verdict', ({ capacity }) => capacity.verdict === 'keeping-up');
		assert.match((await cli(['plan', '--url', harper.url])).stdout, /^No renderer is working\.\n\n/);
	});

	test('a page is explained in each state that it passes through', async () => {
		const dueAt = Date.now() - 2 * HOUR;
		await harper.schedule([{ url: urlOf('a&b'), interval: '1h', nextRenderTime: dueAt }]);
		const ready = await explain('a&b');
		assert.deepEqual(
			[ready.cacheKey, ready.state, ready.rank, ready.interval, ready.intervalSource, ready.nextSlot, ready.owner],
			[keyOf('a&b'), 'ready', 1, HOUR, 'row', dueAt + 3 * HOUR, '127.0.0.1'],
		);
		assert.equal(Math.round(ready.score), 2);

		const jobs = await claimAs('renderer-7', 1);
		for (const _ of range(6)) assert.equal((await explain('a&b')).lease.holder, 'renderer-7');
		await harper.report(jobs, { statusCode: 502 });
		const retrying = await explain('a&b');
		assert.deepEqual([retrying.state, retrying.attempts, retrying.lastError], ['retrying', 1, 'HTTP 502']);

		assert.deepEqual(await harper.call('retry', { cacheKeys: [keyOf('a&b'), keyOf('unknown')] }), {
			queued: 1,
			next: null,
		});
		await harper.report(await harper.claimAll(1), { outcome: 'non-indexable' });
		assert.equal((await explain('a&b')).state, 'parked');
		const { parked, failing, renderers, approximate } = await harper.call('status');
		assert.deepEqual([parked, failing, approximate.parked], [1, 0, undefined]);
		assert.equal(renderers.find(({ id }) => id === 'renderer-7').failureRate, 1);
	});

	test('bad questions and wrong roles are refused', async () => {
		await harper.refuses(404, /not scheduled/, `explain?url=${urlOf('unknown')}`);
		await harper.refuses(400, /url/, 'explain');
		await harper.refuses(400, /limit/, 'failures?limit=many');
		await harper.refuses(400, /after/, 'failures?after=nonsense');
		await harper.refuses(400, /last/, 'history?last=2h');
		await harper.refuses(400, /cacheKeys\[0\]/, 'retry', { cacheKeys: ['nonsense'] });
		await harper.refuses(404, /no file/, 'dashboard/..%2Fplugin%2Findex.js');
		const user = await harper.addUser('a-renderer', 'renderer');
		for (const route of ['explain', 'failures', 'history', 'metrics', 'dashboard', 'dashboard/main.js', 'retry']) {
			await harper.refuses(403, /operatorRoles/, route, undefined, { user });
		}
		await harper.refuses(401, /credentials/, 'metrics', undefined, { user: null });
	});

	for (const indexAccess of ['auto', 'search']) {
		test(`failing pages are paged, exported and retried (${indexAccess})`, async () => {
			await harper.setOptions({ indexAccess });
			const urls = await renderPages(25, { outcome: 'error', error: '=1+1' });
			const listed = [];
			for (let after = ''; after !== null;) {
				const { failures, next } = await harper.call(`failures?limit=7${after && `&after=${after}`}`);
				listed.push(...failures.map(({ url }) => url));
				after = next;
			}
			assert.deepEqual(listed.toSorted(), urls.toSorted());
			const rows = parse(await (await harper.request('failures?format=csv')).text(), { columns: true });
			assert.deepEqual([rows.length, rows[0].lastError], [25, "'=1+1"]);

			assert.equal((await harper.call('retry', { host: 'error-3.test' })).queued, 1);
			assert.equal((await harper.call('status')).due, 1);
			assert.equal((await harper.call('retry', {})).queued, 25);
			await harper.report(await harper.claimAll(25));
			assert.deepEqual(await harper.call('failures'), { failures: [], next: null });
		});
	}

	test('failing pages are counted by host, with what a retry would wait for', async () => {
		const client = new QueueClient({ url: harper.url, ...ADMIN });
		await harper.schedule([urlOf(1, 'two.test'), urlOf(2, 'two.test'), urlOf(1, 'one.test')].map((url) => ({ url })));
		await harper.report(await harper.claimAll(3), { statusCode: 502 });
		await client.pause({ host: 'one.test' });
		assert.deepEqual(await client.pauses(), { pauses: [{ host: 'one.test' }] });
		const { hosts, next } = await client.failingHosts();
		await client.resume({ host: 'one.test' });
		assert.deepEqual(
			[next, ...hosts.map(({ host, failing, lastError, blockedBy }) => [host, failing, lastError, blockedBy?.cause])],
			[null, ['two.test', 2, 'HTTP 502', undefined], ['one.test', 1, 'HTTP 502', 'host-paused']],
		);
	});

	test('more parked rows than a request can count are counted in the background, with their age', async () => {
		const count = COUNTED_AT_ONCE + 100;
		await renderPages(count, { outcome: 'non-indexable' });
		const { approximate } = await harper.untilStatus('the count', ({ parked }) => parked === count);
		assert.match(approximate.parked, /counted .* ago/);
	});

	test("metrics sum over the threads, and hold no outsider's text", async () => {
		const before = await metrics();
		await harper.schedule(range(12).map((index) => ({ url: urlOf(index), nextRenderTime: Date.now() - 1000 })));
		for (const _ of range(12)) await harper.report(await claimAs('outsider"}', 1), { renderTime: 300 });
		const after = await metrics();
		for (const series of [
			'grants_total',
			'results_total{outcome="rendered"}',
			'claim_duration_seconds_count',
			'grant_lateness_cadences_bucket{le="+Inf"}',
			'render_duration_seconds_bucket{le="0.5"}',
			'http_requests_total{route="claim",code="2xx"}',
		]) {
			assert.equal(valueOf(after, series) - valueOf(before, series), 12, series);
		}
		assert.ok(valueOf(after, 'sweep_duration_seconds_count') > 0);
		assert.doesNotMatch(after, /outsider|\.test/);
		for (const name of readFileSync('docs/alerts.yml', 'utf8').match(/render_sweep_\w+/g)) {
			assert.ok(after.includes(`# TYPE ${name} `), `the alerts use ${name}`);
		}
	});

	test('promtool accepts the metrics and the alert rules', { skip: promtool.skip }, async () => {
		for (const [args, input] of [[['check', 'metrics'], await metrics()], [['check', 'rules', 'docs/alerts.yml']]]) {
			const { status, stdout, stderr } = spawnSync(promtool.path, args, { input, encoding: 'utf8' });
			assert.equal(status, 0, stdout + stderr);
		}
	});

	test("the headline figures reach Harper's analytics", async () => {
		const search = { search_attribute: 'id', search_value: '*', get_attributes: ['*'] };
		await until('the analytics', async () => {
			const table = { database: 'system', table: 'hdb_raw_analytics' };
			const reports = await harper.operation({ operation: 'search_by_value', ...table, ...search });
			return JSON.stringify(reports).includes('"render-sweep-due"');
		});
	});

	test('status and plan say so when every page of a small host has been given up', async () => {
		await harper.setOptions({ maxAttempts: 1 });
		await renderPages(50, { outcome: 'rendered' });
		await harper.schedule(range(3).map((index) => ({ url: urlOf(index, 'broken.test'), nextRenderTime: Date.now() })));
		await harper.report(await harper.claimAll(3), { statusCode: 500 });
		await harper.untilStatus('the census', ({ upcoming }) => upcoming?.rows === 53);
		const { capacity } = await harper.untilStatus('the verdict', (status) => status.capacity.verdict === 'failing');
		assert.deepEqual([capacity.backlog, capacity.isFailing], [0, true]);
		assert.match((await cli(['plan', '--url', harper.url])).stdout, /^Failing: the last render of 3 pages failed\.\n/m);
	});

	test('plan sizes the fleet', async () => {
		await harper.schedule(range(600).map((index) => ({ url: urlOf(index), interval: '1m' })));
		await harper.untilStatus('the census', ({ capacity }) => capacity.demandPerSecond === 10);
		const env = { ...process.env, HDB_ADMIN_USERNAME: ADMIN.username, HDB_ADMIN_PASSWORD: ADMIN.password };
		const args = ['dist/cli/main.js', 'plan', '--url', harper.url, '--render-time', '2s', '--drain-in', '30s'];
		const plan = async (...more) => (await promisify(execFile)(process.execPath, [...args, ...more], { env })).stdout;
		const { slotsNeeded, slotsToDrain, backlog } = JSON.parse(await plan('--json'));
		assert.deepEqual([backlog, slotsNeeded, slotsToDrain], [600, 20, 60]);
		assert.match(await plan(), /^Slots to drain in 30 seconds +60$/m);
	});

	test('the OpenAPI description has every route, with the schemas that validate it', async () => {
		const { paths } = await harper.call('openapi');
		const { error } = await (await harper.request('no-such-route')).json();
		assert.deepEqual(
			Object.keys(paths).map((path) => path.slice(1)),
			error.split('there are ')[1].split(', '),
		);
		const { rows } = paths['/schedule'].post.requestBody.content['application/json'].schema.properties;
		assert.deepEqual([rows.maxItems, rows.items.required], [10_000, ['url']]);
		assert.deepEqual(
			paths['/explain'].get.parameters.map(({ name, required }) => [name, required]),
			[
				['url', true],
				['deviceType', false],
			],
		);
	});
});
