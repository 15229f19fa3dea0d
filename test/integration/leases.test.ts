import assert from 'node:assert/strict';
import { beforeEach, describe, test } from 'node:test';
import { MAX_WAITING_CLAIMS_PER_THREAD } from '../../protocol/limits.ts';
import { useHarper } from '../support/harper.ts';
import { DAY, HOUR, keyOf, MINUTE, nameOf, range, SECOND, urlOf } from '../support/samples.ts';
import { until } from '../support/wait.ts';

const READY_CAPACITY = 100;

describe('leases and limits on a real Harper', () => {
	const hostLimits = { 'three.test': { concurrency: 3 }, 'slow.test': { perSecond: 2 } };
	const harper = useHarper({ options: { readyCapacity: READY_CAPACITY, hostLimits } });
	beforeEach(() => harper.reset());

	/** Returns their due time. */
	async function scheduleHourly(names, host) {
		const nextRenderTime = Date.now() - MINUTE;
		await harper.schedule(names.map((name) => ({ url: urlOf(name, host), interval: '1h', nextRenderTime })));
		return nextRenderTime;
	}
	const claimAtOnce = async () => (await Promise.all(range(20).map(() => harper.claim(2)))).flat();
	const send = async (route, ids) => (await harper.call(route, { ids })).results;
	const statusesOf = (answers) => answers.map(({ status }) => status);

	test('claims on every thread together take exactly the concurrency, and a full host blocks no other', async () => {
		await scheduleHourly(range(30), 'three.test');
		const jobs = await claimAtOnce();
		assert.equal(jobs.length, 3);
		await scheduleHourly(['free']);
		const free = await claimAtOnce();
		assert.deepEqual(free.map(nameOf), ['free']);
		await harper.report([...free, jobs.pop()]);
		jobs.push(...(await claimAtOnce()));
		assert.deepEqual(await harper.report(jobs), Array(3).fill('accepted'));
	});

	test('no second holds more grants than perSecond', async () => {
		await scheduleHourly(range(5), 'slow.test');
		const jobs = (await Promise.all(range(5).map(() => harper.claim(1, 30_000)))).flat();
		const times = jobs.map(({ expiresAt }) => expiresAt).toSorted((a, b) => a - b);
		// The rate is kept by the monotonic clock, and `expiresAt` is rounded to the wall clock's millisecond.
		for (const index of [2, 3, 4]) assert.ok(times[index] - times[index - 2] >= SECOND - 1, String(times));
		await harper.report(jobs);
	});

	test('each result has the effect that the manual gives it', async () => {
		const cases = [
			...[401, 403, 408, 429, 500, 503].map((statusCode) => [{ outcome: 'rendered', statusCode }, 'retry']),
			[{ outcome: 'non-indexable', statusCode: 502 }, 'retry'],
			[{ outcome: 'error', error: { name: 'TimeoutError', message: 'too slow' } }, 'retry'],
			[{ outcome: 'rendered', statusCode: 200 }, 'next slot'],
			[{ outcome: 'redirected', statusCode: 302, redirectedTo: '/temporary' }, 'next slot'],
			[{ outcome: 'redirected', statusCode: 301, redirectedTo: '/moved' }, 'parked'],
			[{ outcome: 'redirected', statusCode: 308, redirectedTo: 'https://elsewhere.test/' }, 'parked'],
			[{ outcome: 'non-indexable', statusCode: 404 }, 'parked'],
		];
		const dueAt = await scheduleHourly(range(cases.length), 'results.test');
		for (const job of await harper.claimAll(cases.length)) {
			const [result, effect] = cases[nameOf(job)];
			assert.deepEqual(await harper.report([job, job], result), ['accepted', 'duplicate']);
			const row = await harper.row(job.cacheKey);
			const expected = { retry: dueAt, 'next slot': dueAt + HOUR, parked: row.lastEndedAt + 7 * DAY }[effect];
			assert.deepEqual([row.nextRenderTime, row.attempts], [expected, effect === 'retry' ? 1 : null], effect);
		}
		const moved = await harper.claim();
		assert.deepEqual(moved.map(nameOf), ['moved']);
		assert.equal((await harper.row(moved[0].cacheKey)).effectiveInterval, HOUR);
		assert.deepEqual([(await harper.rows()).length, (await harper.call('status')).retrying], [cases.length + 1, 8]);
		await harper.report(moved);
	});

	test('a silent renderer gets three grants, and the row then waits for its next slot', async () => {
		await harper.setOptions({ leaseTime: 100, retryDelay: 20 });
		const dueAt = await scheduleHourly(['page']);
		const jobs = await harper.claimAll(3);
		assert.deepEqual(
			jobs.map(({ attempt }) => attempt),
			[1, 2, 3],
		);
		await harper.untilStatus('the last expiry', ({ status }) => status === 'empty');
		assert.equal((await harper.row(keyOf('page'))).nextRenderTime, dueAt + HOUR);
	});

	test('extend moves the expiry, release costs no attempt, and render_now leaves the slots alone', async () => {
		const dueAt = await scheduleHourly(['page']);
		const [first] = await harper.claim();
		await harper.setOptions({ leaseTime: '1h' });
		const [extended] = await send('extend', [first.id]);
		assert.ok(extended.status === 'accepted' && extended.expiresAt >= first.expiresAt + 50 * MINUTE);
		assert.deepEqual(statusesOf(await send('release', [first.id])), ['accepted']);
		const [second] = await harper.claim();
		assert.deepEqual([second.attempt, statusesOf(await send('extend', [first.id]))], [1, ['stale']]);

		for (const name of ['page', 'page', 'unknown']) await harper.call('render_now', { url: urlOf(name) });
		await scheduleHourly(['overdue']);
		await harper.report(second);
		const jobs = await harper.claim();
		assert.deepEqual(jobs.map(nameOf), ['page', 'unknown', 'overdue']);
		await harper.report(jobs);
		assert.deepEqual([await harper.claim(), await harper.row(keyOf('unknown'))], [[], undefined]);
		assert.equal((await harper.row(keyOf('page'))).nextRenderTime, dueAt + HOUR);
	});

	test('retry-after holds the whole host for that long', async () => {
		await scheduleHourly(range(2), 'busy.test');
		const [first] = await harper.claim(1);
		const reportedAt = Date.now();
		await harper.report(first, { statusCode: 429, headers: { 'Retry-After': '1' } });
		const [second] = await harper.claimAll(1);
		assert.ok(second.expiresAt - 10 * MINUTE >= reportedAt + SECOND - 1);
		await harper.report(second);
	});

	test('an origin that is down is probed, loses no attempts, and is reopened gradually', async () => {
		await harper.setOptions({ retryDelay: 100, maxAttempts: 1 });
		await scheduleHourly(range(70), 'down.test');
		await harper.report(await harper.claim(20), { outcome: 'error', statusCode: 503 });
		const rounds = [];
		for (const statusCode of [503, 503, 200, 200, 200, 200, 200, 200]) {
			if (statusCode === 200) await harper.untilStatus('the retries', ({ retrying }) => retrying === 0);
			const jobs = await harper.claim(100, 30_000);
			rounds.push(jobs.length);
			await harper.report(jobs, { statusCode });
		}
		assert.deepEqual(rounds, [1, 1, 1, 2, 4, 8, 16, 39]);
		assert.deepEqual(new Set((await harper.rows()).map(({ lastOutcome }) => lastOutcome)), new Set(['rendered']));
	});

	test('a broken page that is urgent does not keep its host shut once an outage has ended', async () => {
		await harper.setOptions({ retryDelay: 100 });
		await scheduleHourly(range(20), 'mended.test');
		await harper.report(await harper.claimAll(20), { outcome: 'error', statusCode: 503 });
		await harper.call('render_now', { url: urlOf('broken', 'mended.test') });
		const probes = [];
		while (probes.length < 5 && probes.every((name) => name === 'broken')) {
			const [job] = await harper.claimAll(1);
			probes.push(job.url.split('/').at(-1));
			await harper.report(job, { statusCode: probes.at(-1) === 'broken' ? 500 : 200 });
		}
		assert.notEqual(probes.at(-1), 'broken', `the probes were ${probes}`);
	});

	test('broken pages that fill memory, and are asked for whenever they fail, keep out no sound page', async () => {
		await harper.setOptions({ retryDelay: 200 });
		const host = 'pressed.test';
		const ask = (name) => harper.call('render_now', { url: urlOf(name, host) });
		const broken = range(READY_CAPACITY + 15).map((index) => `broken-${index}`);
		await scheduleHourly(broken, host);
		await Promise.all(broken.map(ask));
		await scheduleHourly(range(50), host);
		let rendered = 0;
		await until('the sound pages', async () => {
			for (const job of await harper.claim(10, SECOND)) {
				const isBroken = nameOf(job).startsWith('broken');
				await harper.report(job, { statusCode: isBroken ? 500 : 200 });
				if (isBroken) await ask(nameOf(job));
				else rendered++;
			}
			return rendered === 50;
		});
	});

	test('a pause of everything, this node or a host stops grants until its resume', async () => {
		for (const [index, scope] of [{}, { node: harper.host }, { host: 'a.test' }].entries()) {
			await harper.call('pause', scope);
			await scheduleHourly([index]);
			assert.deepEqual(await claimAtOnce(), []);
			await harper.call('resume', scope);
			assert.deepEqual(await harper.report(await harper.claim()), ['accepted']);
		}
	});

	test('a forged, foreign or garbled id changes nothing', async () => {
		await scheduleHourly(['one', 'two']);
		const jobs = await harper.claimAll(2);
		const before = await harper.rows();
		const [token] = jobs[0].id.split(':');
		const ids = [`1:${jobs[0].cacheKey}`, `${token}:${jobs[1].cacheKey}`, `${token}:${keyOf('unknown')}`];
		ids.push('', 'null', `${jobs[0].id}\0`, `${token}:\ud800`, jobs[0].id.repeat(1000));
		const stale = ids.map(() => 'stale');
		assert.deepEqual(await harper.report(ids.map((id) => ({ id }))), stale);
		for (const route of ['extend', 'release']) assert.deepEqual(statusesOf(await send(route, ids)), stale);
		assert.deepEqual([await harper.rows(), await harper.claim()], [before, []]);
		assert.deepEqual(await harper.report(jobs), ['accepted', 'accepted']);
	});

	test('rows that do not fit wait in the table, status says so, and each is granted once', async () => {
		await scheduleHourly(range(350));
		const { ranked, due } = await harper.untilStatus('the spill', ({ spilled }) => spilled);
		assert.deepEqual([ranked, due], [false, READY_CAPACITY]);
		const jobs = await harper.claimAll(350);
		assert.equal(new Set(jobs.map(nameOf)).size, 350);
		await harper.report(jobs);
		await harper.untilStatus('the end of the spill', (status) => status.ranked && status.status === 'empty');
	});

	test('a claim past the limit of waiting claims is refused while the others still wait', async () => {
		const hangUp = new AbortController();
		const answers = [];
		let first;
		while (!first && answers.length <= harper.threads * MAX_WAITING_CLAIMS_PER_THREAD) {
			for (const _ of range(100)) {
				const asked = harper.exchange('claim', { waitMs: MINUTE }, { signal: AbortSignal.any([hangUp.signal]) });
				answers.push(
					asked.then(
						(answer) => (first ??= answer),
						() => {},
					),
				);
			}
			await harper.call('status');
		}
		await Promise.race(answers);
		assert.deepEqual([first.status, first.headers['retry-after']], [429, '1']);
		assert.ok(answers.length > MAX_WAITING_CLAIMS_PER_THREAD);
		hangUp.abort();
	});
});
