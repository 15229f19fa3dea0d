import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { describe, test } from 'node:test';
import { promisify } from 'node:util';
import { verdictOfRobots } from '../../renderer/verdict.ts';
import { QueueClient, runWorker } from '../../client/index.ts';
import { quietForMs } from '../../client/worker/claimer.ts';
import { backoffMs } from '../../client/worker/waiting.ts';
import { range, urlOf } from '../support/samples.ts';
import { until } from '../support/wait.ts';
import { cli, serve, serveMockNode, startWorker } from './support.ts';

const never = () => new Promise(() => {});
const answering = (status) => (body) => ({
	results: (body.ids ?? body.results.map(({ id }) => id)).map((id) => ({ id, status, expiresAt: Date.now() + 90 })),
});

/** A node that has `count` jobs to give, and accepts whatever it is told. */
async function nodeWithJobs(context, count, routes = {}) {
	const left = range(count);
	const node = await serveMockNode(context, {
		claim({ limit, waitMs }) {
			if (left.length === 0 && waitMs) return never();
			const grant = { deviceType: 'desktop', expiresAt: Date.now() + 90, callbackOrigin: node.origin };
			return left.splice(0, limit).map((index) => ({ id: String(index), url: urlOf(index), ...grant }));
		},
		results: answering('accepted'),
		extend: answering('accepted'),
		release: answering('accepted'),
		...routes,
	});
	return node;
}

describe('the worker against mock nodes', () => {
	test('it shares its slots between nodes, never passes them, and batches results', async (context) => {
		const nodes = [await nodeWithJobs(context, 200), await nodeWithJobs(context, 200)];
		let running = 0;
		let most = 0;
		async function render() {
			most = Math.max(most, ++running);
			await until('every slot to be used', () => most === 20);
			running--;
		}
		const worker = startWorker(context, {
			nodes: nodes.map(({ origin }) => origin),
			render,
			concurrency: 20,
			untilIdle: true,
		});
		assert.deepEqual(await worker.done, { completed: 400, failed: 0, stale: 0, released: 0, lost: 0 });
		assert.equal(most, 20);
		for (const node of nodes) assert.ok(node.bodiesOf('results').length < 150);
	});

	test('it claims and reports quick checks many at a time, and still runs no more at once', async (context) => {
		const node = await nodeWithJobs(context, 400);
		let running = 0;
		let most = 0;
		async function render() {
			most = Math.max(most, ++running);
			await new Promise(setImmediate);
			running--;
			return { outcome: 'unchanged' };
		}
		const worker = startWorker(context, { nodes: [node.origin], render, concurrency: 2, untilIdle: true });
		assert.deepEqual([(await worker.done).unchanged, most], [400, 2]);
		for (const route of ['claim', 'results']) assert.ok(node.bodiesOf(route).length < 100, route);
		assert.equal(Math.max(...node.bodiesOf('claim').map(({ limit }) => limit)), 32);
	});

	test('it sends a result again until it is heard, and a dead node stops no other', async (context) => {
		let refusals = 2;
		const results = (body) => (refusals-- > 0 ? 503 : answering('accepted')(body));
		const node = await nodeWithJobs(context, 1, { results });
		const dead = await serve(context, (request) => request.destroy());
		const refusing = await serveMockNode(context, { claim: () => 401 });
		const worker = startWorker(context, { nodes: [dead, refusing.origin, node.origin], concurrency: 1, render() {} });
		await until('the report', () => worker.eventsOf('reported').length > 0);
		assert.equal((await worker.stop()).completed, 1);
		assert.equal(node.bodiesOf('results').length, 3);
		assert.ok(worker.eventsOf('warning').some(({ message }) => message.includes(`cannot reach ${dead}`)));
	});

	test('it stops claiming from a node that takes no results', async (context) => {
		const node = await nodeWithJobs(context, 100, {
			results: () => (isDown ? 503 : answering('accepted')(node.bodiesOf('results').at(-1))),
		});
		let isDown = true;
		const worker = startWorker(context, { nodes: [node.origin], concurrency: 2, render() {} });
		await until('a second try', () => node.bodiesOf('results').length > 1 && worker.eventsOf('started').length >= 4);
		assert.equal(worker.eventsOf('started').length, 4);
		isDown = false;
		await until('the rest', () => worker.eventsOf('reported').length === 100);
	});

	test('its waits double up to 30 seconds', () => {
		for (const [failures, mostMs] of [
			[1, 250],
			[2, 500],
			[5, 4000],
			[5000, 30_000],
		]) {
			const waitMs = backoffMs(failures);
			assert.ok(waitMs >= mostMs / 2 && waitMs <= mostMs, `${waitMs} after ${failures}`);
		}
	});

	test('a throw, a hang or a bad return is a failed attempt with its cause', async (context) => {
		const node = await nodeWithJobs(context, 5);
		const renders = [() => assert.fail('boom'), never, () => 7, () => ({ statusCode: 1n }), () => new Response('')];
		const render = ({ id }) => renders[id]();
		const summary = await startWorker(context, { nodes: [node.origin], render, timeoutMs: 50, untilIdle: true }).done;
		assert.equal(summary.failed, 5);
		const sent = node.bodiesOf('results').flatMap(({ results }) => results);
		for (const [id, cause] of [/boom/, /timed out/, /must return/, /BigInt/, /must return/].entries()) {
			assert.match(sent.find((result) => result.id === String(id)).error.message, cause);
		}
	});

	test('a render whose lease has ended is cancelled, and not reported', async (context) => {
		const node = await nodeWithJobs(context, 1, { extend: answering('stale') });
		let heard;
		const render = (_job, signal) => (heard = once(signal, 'abort'));
		assert.equal((await startWorker(context, { nodes: [node.origin], render, untilIdle: true }).done).lost, 1);
		await heard;
		assert.deepEqual(node.bodiesOf('results'), []);
	});

	test('on a stop, a render may finish within the grace', async (context) => {
		const node = await nodeWithJobs(context, 3);
		let finish;
		const render = () => new Promise((resolve) => (finish = resolve));
		const worker = startWorker(context, { nodes: [node.origin], render, concurrency: 1, graceMs: 60_000 });
		await until('a render', () => finish);
		const stopped = worker.stop();
		finish();
		assert.deepEqual(await stopped, { completed: 1, failed: 0, stale: 0, released: 0, lost: 0 });
	});

	test('jobs that arrive during a stop are released', async (context) => {
		const job = { id: '1', url: urlOf(1), expiresAt: Date.now() + 60_000 };
		const claim = () => (void worker.stop(), [{ ...job, callbackOrigin: node.origin }]);
		const node = await nodeWithJobs(context, 0, { claim });
		const worker = startWorker(context, { nodes: [node.origin], render: assert.fail });
		assert.equal((await worker.done).released, 1);
		assert.deepEqual(node.bodiesOf('release'), [{ ids: ['1'] }]);
	});

	test('it sleeps until the earliest upcoming minute, unless work is queued or the node is unheard', () => {
		const quiet = (status, earliestUpcomingMinute) => quietForMs({ status, earliestUpcomingMinute }, 50_000);
		assert.deepEqual([quiet('empty', 1), quiet('empty', null), quiet('paused', 1)], [10_000, Infinity, Infinity]);
		assert.deepEqual([quiet('queued', 1), quietForMs(undefined, 0)], [0, 0]);
	});

	test('imported by its public name, it heeds SIGTERM and leaves nothing running', async (context) => {
		const node = await nodeWithJobs(context, 1);
		const program = `
			import { runWorker } from 'harper-render-sweep/client';
			const render = () => new Promise(() => process.kill(process.pid));
			console.log((await runWorker({ nodes: [process.argv[1]], render, graceMs: 10 })).released);`;
		const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', program, node.origin]);
		assert.equal(stdout, '1\n');
	});

	test('bad options are named, and a refusal by every node ends it', async (context) => {
		const { origin } = await serveMockNode(context, { claim: () => 403 });
		const cases = [
			[{ render: undefined }, /^render:/],
			[{ nodes: [] }, /^nodes, mqttUrl:/],
			[{ nodes: ['no-scheme'] }, /not an http or https URL/],
			[{ mqttUrl: 'no-scheme' }, /^mqttUrl:/],
			[{ concurrency: 0 }, /^concurrency:/],
			[{}, /^claim answered 403/],
		];
		for (const [options, message] of cases) {
			await assert.rejects(runWorker({ nodes: [origin], render() {}, ...options }), { message });
		}
	});
});

describe('the client and commands against a mock node', () => {
	test('explain prints whatever fields it gets, as plain text', async (context) => {
		const explanation = { state: 'retrying', nextRenderTime: Date.UTC(2030, 0), last: { error: '\u001b[2Jx' } };
		const node = await serveMockNode(context, { explain: ({ deviceType }) => (deviceType ? explanation : 404) });
		const url = urlOf('a?b=c&d=+');
		const explain = (...flags) => cli(['explain', url, '--url', node.origin, ...flags]);
		const [text, json, missing] = await Promise.all([
			explain('--device=m'),
			explain('--device=m', '--json'),
			explain(),
		]);
		assert.equal(
			text.stdout,
			'state           retrying\nnextRenderTime  2030-01-01T00:00:00.000Z\nlast.error      \\x1b[2Jx\n',
		);
		assert.deepEqual(JSON.parse(json.stdout), explanation);
		assert.deepEqual([text.code, missing.code, missing.stdout], [0, 1, '']);
		assert.ok(node.bodiesOf('explain').every((query) => query.url === url));
	});

	test('an answer that is not JSON is named, but is right for metrics', async (context) => {
		const client = new QueueClient({ url: await serve(context, (_request, response) => response.end('up 1')) });
		await assert.rejects(client.status(), /did not answer status with JSON/);
		assert.equal(await client.metrics(), 'up 1');
	});

	test('robots rules count only when they are for every crawler', () => {
		for (const rule of ['NoIndex', 'nofollow, noindex', 'none', 'max-snippet:5, noindex']) {
			assert.ok(verdictOfRobots(200, [rule]), rule);
		}
		for (const rule of ['index', 'max-image-preview:none', 'otherbot: nofollow, noindex']) {
			assert.ok(!verdictOfRobots(200, [rule]), rule);
		}
	});
});
