import assert from 'node:assert/strict';
import { before, beforeEach, describe, test } from 'node:test';
import { connectAsync } from 'mqtt';
import { MAX_BODY_BYTES, MAX_KEY_BYTES } from '../../protocol/limits.ts';
import { minuteOf } from '../../plugin/domain/slots.ts';
import { useHarper } from '../support/harper.ts';
import { HOUR, keyOf, MINUTE, range, urlOf } from '../support/samples.ts';
import { until } from '../support/wait.ts';

describe('the routes on a real Harper', () => {
	const harper = useHarper({ options: { rendererRoles: ['renderer', 'fleet'], operatorRoles: ['ops'] } });
	const users = {};
	before(async () => {
		for (const role of ['renderer', 'fleet', 'ops', 'visitor'])
			users[role] = await harper.addUser(`${role}-user`, role);
	});
	beforeEach(() => harper.reset());

	test('no credentials get 401, and the wrong role 403', async () => {
		const open = ['claim', 'results', 'extend', 'release'];
		const closed = ['schedule', 'remove', 'render_now', 'pause', 'resume', 'sweep'];
		for (const route of [...open, ...closed]) {
			await harper.refuses(401, /credentials/, route, {}, { user: null });
			await harper.refuses(403, /"visitor" is not listed/, route, {}, { user: users.visitor });
		}
		assert.equal(
			(await harper.request('status', undefined, { user: { ...users.ops, password: 'wrong' } })).status,
			401,
		);
		for (const route of closed) await harper.refuses(403, /operatorRoles/, route, {}, { user: users.renderer });
		assert.deepEqual(await harper.call('claim', {}, { user: users.renderer }), []);
		assert.equal((await harper.call('status', undefined, { user: users.fleet })).hostname, '127.0.0.1');
		assert.equal((await harper.call('sweep', {}, { user: users.ops })).truncated, false);
	});

	test('another site cannot make a signed-in browser change the queue', async () => {
		for (const headers of [
			{ origin: 'https://elsewhere.test' },
			{ origin: 'null' },
			{ 'sec-fetch-site': 'same-site' },
		]) {
			await harper.refuses(403, /another site/, 'pause', {}, { headers });
		}
		await harper.call('resume', {}, { headers: { origin: harper.url } });
	});

	test('a job has its whole shape, and the longest key comes back byte for byte', async () => {
		const start = 'HTTPS://A.test:8443/é|x?q=%7e ';
		const url = start + 'y'.repeat(MAX_KEY_BYTES - Buffer.byteLength(`${start}|mobile`));
		const { created } = await harper.schedule([{ url, deviceType: 'mobile', nextRenderTime: 0, fromSitemap: true }]);
		assert.equal(created, 1);
		const [{ id, expiresAt, ...job }] = await harper.claim();
		const expected = {
			url,
			deviceType: 'mobile',
			dueAt: 0,
			attempt: 1,
			isFromSitemap: true,
			callbackOrigin: harper.url,
		};
		assert.deepEqual(job, { cacheKey: `${url}|mobile`, ...expected });
		assert.ok(expiresAt > Date.now() && expiresAt <= Date.now() + 10 * MINUTE);
		assert.deepEqual(await harper.report({ id }), ['accepted']);
	});

	test('a bad row is rejected by field and cause, and stops no other', async () => {
		const bad = [
			[{ url: 'ftp://a.test/' }, /^url: .* not an absolute http or https URL/],
			[{ url: urlOf('x'.repeat(1900)) }, /^url: too long/],
			[{ url: urlOf('a\nb') }, /^url: .* control character/],
			[{ url: urlOf('\ud800') }, /^url: .* not well-formed/],
			[{}, /^url: must be/],
			[{ url: urlOf(1), interval: 999 }, /^interval: "999" is not a duration from 1s to 366d/],
			[{ url: urlOf(1), interval: '367d' }, /^interval:/],
			[{ url: urlOf(1), nextRenderTime: '2030-02-30T00:00:00Z' }, /^nextRenderTime:/],
			[{ url: urlOf(1), nextRenderTime: '2030-01-01T00:00' }, /^nextRenderTime: .* with its zone/],
			[{ url: urlOf(1), deviceType: 'a|b' }, /^deviceType:/],
			[{ url: urlOf(1), intervall: '1h' }, /nearest known key is "interval"/],
			[null, /expected object/],
		];
		const { created, rejected } = await harper.schedule([...bad.map(([row]) => row), { url: urlOf('good') }]);
		assert.equal(created, 1);
		assert.deepEqual(
			rejected.map(({ index }) => index),
			range(bad.length),
		);
		for (const { index, reason } of rejected) assert.match(reason, bad[index][1]);
		assert.deepEqual(
			(await harper.rows()).map(({ cacheKey }) => cacheKey),
			[keyOf('good')],
		);
	});

	test('a malformed request gets 400, and an oversized one 413', async () => {
		await harper.refuses(400, /^body: not valid JSON/, 'schedule', '{"rows":');
		await harper.refuses(400, /^rows: /, 'schedule', { rows: 'all' });
		await harper.refuses(400, /^body: /, 'claim', []);
		await harper.refuses(400, /^limit: /, 'claim', { limit: 0 });
		await harper.refuses(400, /^waitMs: /, 'claim', { waitMs: HOUR });
		await harper.refuses(400, /^results\[0\]: outcome: /, 'results', { results: [{ id: 'x', outcome: 'fine' }] });
		await harper.refuses(400, /^host: /, 'pause', { host: 'https://a.test' });
		await harper.refuses(413, /^rows: .* 10000/, 'schedule', {
			rows: range(10_001).map((index) => ({ url: urlOf(index) })),
		});
		await harper.refuses(413, /^body: larger than/, 'results', ' '.repeat(MAX_BODY_BYTES + 1), {
			headers: { connection: 'keep-alive' },
		});
		await harper.refuses(404, /no route "nothing"/, 'nothing');
		await harper.refuses(405, /claim takes POST/, 'claim');
		assert.deepEqual(await harper.rows(), []);
	});

	test('bodies that arrive in several pieces, on many connections at once, are read whole', async () => {
		const send = async (first) => {
			for (let size = first; size < 260_000; size += 20_000)
				assert.equal((await harper.call('schedule', `{"rows":[]${' '.repeat(size)}}`)).created, 0);
		};
		await Promise.all([0, 1, 2, 3, 4, 5].map((index) => send(120_000 + 1000 * index)));
	});

	test('a page without a device means each of deviceTypes, and a claim is clamped to maxClaim', async () => {
		await harper.setOptions({ deviceTypes: ['desktop', 'mobile'], maxClaim: 3 });
		const rows = [{ url: urlOf('a') }, { url: urlOf('b') }];
		assert.deepEqual(await harper.schedule([...rows, rows[0]]), { created: 4, updated: 0, unchanged: 2, rejected: [] });
		const jobs = await harper.claim(1e9);
		assert.equal(jobs.length, 3);
		assert.deepEqual(await harper.call('remove', { rows: [...rows, { url: urlOf('never') }] }), { removed: 4 });
		assert.deepEqual(await harper.report(jobs), ['stale', 'stale', 'stale']);
		assert.deepEqual([await harper.claim(), await harper.rows()], [[], []]);
	});

	test('an expired lease is fenced', async () => {
		await harper.setOptions({ leaseTime: '200ms', retryDelay: 0, maxAttempts: 100 });
		await harper.schedule([{ url: urlOf('page') }]);
		const [first] = await harper.claim();
		const [second] = await harper.claim(1, 20_000);
		assert.equal(second.attempt, 2);
		assert.deepEqual(await harper.report([first, second]), ['stale', 'accepted']);
	});

	test('nothing is leased to a waiting claim that has hung up', async () => {
		await assert.rejects(harper.request('claim', { waitMs: 30_000 }, { signal: AbortSignal.timeout(300) }));
		await harper.schedule([{ url: urlOf('page'), nextRenderTime: Date.now() + 300 }]);
		await harper.untilStatus('a due row', ({ due }) => due === 1);
		assert.deepEqual(await harper.report(await harper.claim()), ['accepted']);
	});

	describe('the fleet topic', () => {
		async function listen(context, user) {
			const client = await connectAsync(harper.process.mqttUrl, { ...user, reconnectPeriod: 0 });
			context.after(() => client.endAsync(true));
			const messages = [];
			client.on('message', (topic, payload) => messages.push({ topic, ...JSON.parse(payload) }));
			await client.subscribeAsync('queue_status/#', { qos: 1 });
			const latest = (what, isMet) =>
				until(what, () => messages.length > 0 && isMet(messages.at(-1)) && messages.at(-1));
			return { client, messages, latest };
		}

		test('is retained, and follows the status and the earliest upcoming minute', async (context) => {
			const { latest } = await listen(context, users.renderer);
			const { updatedTime, ...retained } = await latest(
				'empty',
				(m) => m.status === 'empty' && m.earliestUpcomingMinute === null,
			);
			assert.deepEqual(retained, {
				topic: 'queue_status/127.0.0.1',
				hostname: '127.0.0.1',
				status: 'empty',
				earliestUpcomingMinute: null,
			});
			assert.ok(updatedTime <= Date.now());
			const later = Date.now() + HOUR;
			await harper.schedule([{ url: urlOf('now') }, { url: urlOf('later'), nextRenderTime: later }]);
			await latest('queued', (m) => m.status === 'queued' && m.earliestUpcomingMinute === minuteOf(later));
			await harper.call('pause', {});
			await latest('paused', (m) => m.status === 'paused');
			await harper.call('resume', {});
		});

		test('reaches every renderer role, and no other', async (context) => {
			await (await listen(context, users.fleet)).latest('a message', Boolean);
			await assert.rejects(listen(context, users.visitor));
		});

		test('cannot be written by a renderer', async (context) => {
			const { client } = await listen(context, users.renderer);
			const watcher = await listen(context, users.ops);
			const forged = JSON.stringify({ hostname: 'forged', status: 'queued' });
			const answered = new Promise((resolve) =>
				client.on('close', resolve).on('packetreceive', ({ cmd }) => cmd === 'puback' && resolve()),
			);
			for (const retain of [true, false]) client.publish('queue_status/forged', forged, { qos: 1, retain }, () => {});
			await answered;
			await harper.schedule([{ url: urlOf('now') }]);
			await watcher.latest('queued', (m) => m.status === 'queued');
			assert.deepEqual(new Set(watcher.messages.map(({ hostname }) => hostname)), new Set(['127.0.0.1']));
		});
	});
});
