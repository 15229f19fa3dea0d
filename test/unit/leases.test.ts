import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { MAX_QUEUED_WRITES_PER_THREAD, MAX_WAITING_CLAIMS_PER_THREAD } from '../../protocol/limits.ts';
import { ThreadRegistry } from '../../plugin/memory/shm/thread-registry.ts';
import { extendLeases, releaseLeases } from '../../plugin/jobs/leases.ts';
import { schedulePages } from '../../plugin/schedule/schedule.ts';
import { Writer } from '../../plugin/sync/writer.ts';
import { FAILURE, leased } from '../support/leased.ts';
import { Rig } from '../support/rig.ts';
import { DAY, HOUR, keyOf, MIDNIGHT, MINUTE, nameOf, range, SECOND, urlOf } from '../support/samples.ts';

const statusesOf = (answers) => answers.map(({ status }) => status);

describe('an expired lease', () => {
	test('granted again makes both posts of the first holder stale, and leaves the second untouched', async () => {
		const { rig, job } = await leased({ hostLimits: { 'a.test': { concurrency: 1 } } });
		await rig.advance(30 * SECOND);
		const [second] = rig.claim();
		await rig.schedule('waiting');
		assert.deepEqual([await rig.report(job), await rig.report(job)], [['stale'], ['stale']]);
		assert.deepEqual([second.attempt, rig.status.leased, rig.claim()], [2, 1, []]);
		assert.deepEqual(await rig.report(second), ['accepted']);
	});

	test('still counts while no later grant exists, and the row is not granted while that commits', async () => {
		const { rig, job } = await leased();
		await rig.advance(30 * SECOND);
		const gate = rig.holdAt('before commit');
		const answer = rig.report(job);
		await gate.reached;
		assert.deepEqual(rig.claim(), []);
		gate.open();
		assert.deepEqual([await answer, await rig.report(job)], [['accepted'], ['duplicate']]);
		assert.deepEqual([rig.row('page').nextRenderTime, rig.status.leased], [MIDNIGHT + HOUR, 0]);
	});

	test('whose expiry memory has yet to hear of is not granted while its late result commits', async () => {
		const { rig, job } = await leased();
		rig.clock.advance(30 * SECOND);
		rig.store.hooks.pause = (step) => assert.notEqual(step, 'before read');
		await rig.passes.expiry();
		const gate = rig.holdAt('before commit');
		const answer = rig.report(job);
		await gate.reached;
		await rig.passes.feed();
		assert.deepEqual(rig.claim(), []);
		gate.open();
		assert.deepEqual([await answer, rig.status.leased], [['accepted'], 0]);
	});

	for (const first of ['result', 'expiry']) {
		test(`that is handled as its result commits, the ${first} first, leaves the next slot and no failure`, async () => {
			const { rig, job } = await leased();
			rig.clock.advance(30 * SECOND);
			const gate = rig.holdAt('before commit');
			const steps = [() => rig.report(job), () => rig.passes.expiry()];
			const [earlier, later] = first === 'result' ? steps : steps.toReversed();
			const both = [earlier(), gate.reached.then(later)];
			await gate.reached;
			gate.open();
			await Promise.all(both);
			const { nextRenderTime, attempts, lastOutcome, failingSince } = rig.row('page');
			assert.deepEqual([nextRenderTime, attempts, lastOutcome], [MIDNIGHT + HOUR, null, 'rendered']);
			assert.deepEqual([failingSince, rig.status.leased], [undefined, 0]);
		});
	}

	test('is an attempt: a silent renderer gets three grants, and then none until the next slot', async () => {
		const { rig, job } = await leased();
		const attempts = [job.attempt];
		while (rig.clock.now() < MIDNIGHT + HOUR - MINUTE) {
			await rig.advance(MINUTE);
			attempts.push(...rig.claim().map(({ attempt }) => attempt));
		}
		await rig.advance(MINUTE);
		assert.deepEqual([attempts, rig.claim()[0].attempt], [[1, 2, 3], 1]);
	});
});

test('four threads reschedule a leased row unchanged 100 times: one row, one lease, one next slot', async () => {
	const { rig, job } = await leased();
	const processBuffer = new SharedArrayBuffer(ThreadRegistry.BYTE_LENGTH);
	const page = { url: urlOf('page'), deviceType: 'desktop', interval: HOUR };
	const answers = await Promise.all(
		range(4).flatMap(() => {
			const context = { ...rig.context, registry: new ThreadRegistry(processBuffer, rig.clock) };
			context.writer = new Writer(context);
			return range(25).map(() => schedulePages(context, [page]));
		}),
	);
	assert.equal(answers.filter(({ counts }) => counts.unchanged === 1).length, 100);
	assert.deepEqual([rig.store.rows.size, rig.status.leased, rig.claim()], [1, 1, []]);
	assert.deepEqual([await rig.report(job), rig.row('page').nextRenderTime], [['accepted'], MIDNIGHT + HOUR]);
});

describe('extend and release', () => {
	test('extend gives a whole leaseTime from now, and cannot revive an expired lease', async () => {
		const { rig, job } = await leased();
		await rig.advance(20 * SECOND);
		const expiresAt = MIDNIGHT + 50 * SECOND;
		assert.deepEqual(extendLeases(rig.context, [job.id]), [{ id: job.id, status: 'accepted', expiresAt }]);
		await rig.advance(30 * SECOND - 1);
		assert.deepEqual(rig.claim(), []);
		rig.clock.advance(1);
		assert.deepEqual(statusesOf(extendLeases(rig.context, [job.id])), ['stale']);
	});

	test('a release uses up no attempt', async () => {
		let { rig, job } = await leased({ maxAttempts: 1, retryDelay: '1m' });
		for (const _ of range(5)) {
			const answers = await releaseLeases(rig.context, [job.id, job.id]);
			assert.deepEqual(statusesOf(answers), ['accepted', 'duplicate']);
			[job] = rig.claim();
			assert.equal(job.attempt, 1);
		}
	});
});

describe('a failed attempt', () => {
	test('waits retryDelay, doubled each time and jittered by up to 25%, and keeps its due time', async () => {
		const rig = new Rig({ retryDelay: '10s', maxAttempts: 5 });
		for (const index of range(100)) rig.put(index, 0, { host: `h${index}.test`, effectiveInterval: DAY });
		await rig.settle();
		for (const delayMs of [10 * SECOND, 20 * SECOND, 40 * SECOND]) {
			await rig.report(rig.claim(), FAILURE);
			const waits = [...rig.store.rows.values()].map(({ retryAt }) => (retryAt - rig.clock.now()) / delayMs);
			const [least, most] = [Math.min(...waits), Math.max(...waits)];
			assert.ok(least >= 1 && least < 1.05 && most > 1.2 && most <= 1.25, `${least} to ${most}`);
			await rig.advance(delayMs - 1);
			assert.deepEqual([rig.claim(), rig.status.retrying], [[], 100]);
			await rig.advance(delayMs / 4 + 1);
		}
		assert.deepEqual(new Set(rig.claim().map(({ dueAt }) => dueAt)), new Set([MIDNIGHT]));
	});

	test('never waits past the next slot, and keeps its count and its wait across a restart', async () => {
		const { rig, job } = await leased({ retryDelay: '5h' });
		await rig.report(job, FAILURE);
		const heir = await rig.restart();
		await heir.advance(HOUR - 1);
		assert.deepEqual(heir.claim(), []);
		await heir.advance(1);
		assert.equal(heir.claim()[0].attempt, 2);
	});

	test('after a good render leaves the record of that render', async () => {
		const { rig, job } = await leased({ retryDelay: '10s' });
		await rig.report(job);
		await rig.advance(HOUR);
		await rig.report(rig.claim(), FAILURE);
		const { lastRenderedAt, lastError } = rig.row('page');
		assert.deepEqual([lastRenderedAt, lastError, rig.status.retrying], [MIDNIGHT, 'timed out', 1]);
	});
});

test('a forged, foreign or garbled id changes nothing', async () => {
	const { rig, job } = await leased();
	await rig.schedule('other');
	const before = [...rig.store.rows.values()];
	const ids = [`${job.token + 1}:${job.key}`, `${job.token}:${keyOf('other')}`, `${job.token}:${keyOf('unknown')}`];
	ids.push('', ':', `0:${job.key}`, `0${job.id}`, `${job.id} `, job.key, `${job.token}:\ud800`, job.id.repeat(1000));
	const jobs = ids.map((id) => ({ id }));
	const stale = ids.map(() => 'stale');
	assert.deepEqual(await rig.report(jobs, { statusCode: 429, headers: { 'retry-after': '60' } }), stale);
	assert.deepEqual(await rig.report(jobs, { outcome: 'redirected', statusCode: 301, redirectedTo: '/new' }), stale);
	assert.deepEqual(statusesOf(extendLeases(rig.context, ids)), stale);
	assert.deepEqual(statusesOf(await releaseLeases(rig.context, ids)), stale);
	assert.deepEqual([...rig.store.rows.values()], before);
	assert.deepEqual([rig.claim().map(nameOf), await rig.report(job)], [['other'], ['accepted']]);
});

describe('past a stated limit', () => {
	test('a waiting claim is refused at once, and the others keep their turn', async (context) => {
		const rig = await Rig.start();
		const { claims } = rig.scheduler.context;
		context.after(() => claims.dismissWaiters());
		const [first] = range(MAX_WAITING_CLAIMS_PER_THREAD).map(() => claims.claim({ limit: 1, waitMs: MINUTE }));
		assert.throws(() => claims.claim({ limit: 1, waitMs: MINUTE }), { status: 429 });
		await rig.schedule('page');
		assert.deepEqual((await first).map(nameOf), ['page']);
	});

	test('writes are refused, and none of them is made', async () => {
		const rig = await Rig.start();
		const write = { key: keyOf('page'), change: () => ({ nextRenderTime: 0 }) };
		await assert.rejects(rig.writer.write(range(MAX_QUEUED_WRITES_PER_THREAD + 1).map(() => write)), { status: 429 });
		assert.equal(rig.store.rows.size, 0);
	});
});
