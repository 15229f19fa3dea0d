import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { setPaused } from '../../plugin/jobs/pauses.ts';
import { Rig } from '../support/rig.ts';
import { DAY, HOUR, MINUTE, nameOf, range, SECOND } from '../support/samples.ts';

const ORIGIN_ERROR = { outcome: 'non-indexable', statusCode: 502 };

/** `count` due rows of a.test, the lowest number the most urgent. */
async function rigWith(count, options) {
	const rig = new Rig(options);
	for (const index of range(count)) rig.put(index, HOUR + count - index);
	await rig.settle();
	return rig;
}

async function addOtherHost(rig) {
	rig.put('other', 1, { host: 'b.test' });
	await rig.settle();
}

describe('hostLimits', () => {
	test('concurrency 1, and a more urgent row arrives in the middle of a claim: one lease in all', async () => {
		const rig = await rigWith(1, { hostLimits: { 'a.test': { concurrency: 1 } } });
		// A claim is one step under the lock, so the nearest that the row can come is between its read and its admission.
		const gate = rig.holdAt('after read');
		const arrival = rig.schedule('urgent', { nextRenderTime: rig.clock.now() - DAY });
		await gate.reached;
		const jobs = rig.claim();
		gate.open();
		await arrival;
		assert.deepEqual([jobs.map(nameOf), rig.claim()], [['0'], []]);
		await rig.report(jobs);
		assert.deepEqual(rig.claim().map(nameOf), ['urgent']);
	});

	for (const [perSecond, gapMs] of [
		[1, SECOND],
		[0.1, 10 * SECOND],
	]) {
		test(`perSecond ${perSecond} and 20 claims at once: one grant now, and the next after ${gapMs} ms`, async () => {
			const rig = await rigWith(20, { hostLimits: { '*': { perSecond } } });
			const counts = [0, gapMs - 1, 1].map((waitMs) => {
				rig.clock.advance(waitMs);
				return range(20).flatMap(() => rig.claim(1)).length;
			});
			assert.deepEqual(counts, [1, 0, 1]);
		});
	}

	test('a host at its limit with 100,000 due rows costs a claim no more than with 10', async (context) => {
		const looks = [];
		for (const count of [10, 100_000]) {
			const rig = await rigWith(count, { hostLimits: { 'a.test': { concurrency: 1 } } });
			await addOtherHost(rig);
			rig.claim(1);
			const { queues, hosts } = rig.memory.shm.set;
			const spies = [
				[queues, 'firstTime'],
				[queues, 'after'],
				[hosts, 'opensAt'],
			].map(([owner, name]) => context.mock.method(owner, name));
			assert.deepEqual(rig.claim().map(nameOf), ['other']);
			looks.push(spies.map(({ mock }) => mock.callCount()));
		}
		assert.deepEqual(looks[1], looks[0]);
	});

	test('an edit applies to the leases that are out', async () => {
		const rig = await rigWith(10);
		const jobs = rig.claim(3);
		rig.setOptions({ hostLimits: { 'A.test': { concurrency: 2 } } });
		await rig.report(jobs[0]);
		assert.equal(rig.claim().length, 0);
		await rig.report(jobs[1]);
		assert.equal(rig.claim().length, 1);
	});
});

describe('retry-after', () => {
	const inAMinute = (rig) => new Date(rig.clock.now() + MINUTE).toUTCString();
	for (const [what, statusCode, header, holdMs] of [
		['seconds on a 429', 429, () => '60', MINUTE],
		['a date on a 503', 503, inAMinute, MINUTE],
		['a year', 429, () => '31536000', DAY],
	]) {
		test(`of ${what} holds the whole host, and no other`, async () => {
			const rig = await rigWith(3);
			await rig.report(rig.claim(1), { statusCode, headers: { 'retry-after': header(rig) } });
			await addOtherHost(rig);
			assert.deepEqual(await rig.drain(), ['other']);
			rig.clock.advance(holdMs - 1);
			assert.deepEqual(rig.claim(), []);
			rig.clock.advance(1);
			assert.equal(rig.claim().length, 3);
		});
	}

	test('outlasts a crash, and a shorter one does not replace it', async () => {
		const rig = await rigWith(3);
		const jobs = rig.claim(2);
		await rig.report(jobs[0], { statusCode: 429, headers: { 'retry-after': '600' } });
		await rig.report(jobs[1], { statusCode: 429, headers: { 'retry-after': '1' } });
		rig.clock.advance(MINUTE);
		const heir = await rig.restart();
		await heir.advance(9 * MINUTE - 1);
		assert.deepEqual(heir.claim(), []);
		await heir.advance(1);
		assert.equal(heir.claim().length, 3);
	});

	test('of junk, or of a page that was failing already, holds the host only on a 429', async () => {
		for (const fields of [{ oneOff: true }, { failingSince: 1 }]) {
			for (const statusCode of [503, 429]) {
				const rig = await rigWith(3);
				rig.put('bad', DAY, fields);
				await rig.settle();
				await rig.report(rig.claim(1), { statusCode, headers: { 'retry-after': '60' } });
				assert.equal(rig.claim().length, statusCode === 429 ? 0 : 3);
			}
		}
	});

	test('on a 500, or garbled, holds nothing', async () => {
		const rig = await rigWith(3);
		await rig.report(rig.claim(1), { statusCode: 500, headers: { 'retry-after': '60' } });
		await rig.report(rig.claim(1), { statusCode: 429, headers: { 'retry-after': 'soon' } });
		assert.equal(rig.claim().length, 1);
	});

	test('in a late result holds the host too', async () => {
		const rig = await rigWith(3, { leaseTime: '30s' });
		const jobs = rig.claim(1);
		await rig.advance(30 * SECOND);
		assert.deepEqual(await rig.report(jobs, { statusCode: 429, headers: { 'retry-after': '60' } }), ['accepted']);
		assert.deepEqual(rig.claim(), []);
	});
});

describe('an origin outage', () => {
	test('is held, probed at doubling gaps, uses up no attempts, and reopens gradually', async () => {
		const rig = await rigWith(200, { retryDelay: '10s', maxAttempts: 1 });
		await rig.report(rig.claim(11), ORIGIN_ERROR);
		await addOtherHost(rig);
		assert.deepEqual(await rig.drain(), ['other']);
		let probes;
		for (const holdMs of [10 * SECOND, 20 * SECOND, 40 * SECOND]) {
			if (probes) await rig.report(probes, ORIGIN_ERROR);
			await rig.advance(holdMs - 1);
			assert.deepEqual(rig.claim(), []);
			await rig.advance(1);
			probes = rig.claim();
			assert.equal(probes.length, 1);
		}
		const rounds = [];
		for (let jobs = probes; jobs.length > 0; jobs = rig.claim()) {
			rounds.push(jobs.length);
			assert.ok(jobs.every(({ attempt }) => attempt === 1));
			await rig.report(jobs);
		}
		assert.deepEqual(rounds, [1, 2, 4, 8, 16, 169]);
	});

	test('is not half of the last 20 results', async () => {
		const rig = await rigWith(50);
		await rig.report(rig.claim(10), ORIGIN_ERROR);
		await rig.report(rig.claim(10));
		assert.equal(rig.claim().length, 30);
	});

	test('is not nine rows that fail again and again', async () => {
		const rig = await rigWith(50, { retryDelay: 0, maxAttempts: 100 });
		for (const _ of range(5)) await rig.report(rig.claim(9), ORIGIN_ERROR);
		assert.equal(rig.claim().length, 50);
	});

	test('is not a run of expired leases', async () => {
		const rig = await rigWith(50, { retryDelay: 0 });
		rig.claim();
		await rig.advance(10 * MINUTE);
		assert.deepEqual(
			rig.claim().map(({ attempt }) => attempt),
			Array(50).fill(2),
		);
	});
});

describe('a pause', () => {
	for (const [scope, granted] of [
		[{}, []],
		[{ node: 'node-a' }, []],
		[{ node: 'node-b' }, ['0', 'other']],
		[{ host: 'a.test' }, ['other']],
		[{ host: 'a.test', node: 'node-b' }, ['0', 'other']],
	]) {
		test(`of ${JSON.stringify(scope)} leaves [${granted}], across a restart and until its resume`, async () => {
			const rig = await rigWith(1);
			await addOtherHost(rig);
			await setPaused(rig.context, scope, true);
			assert.deepEqual(rig.claim().map(nameOf), granted);
			// The leases were not flushed, so the same rows are free again.
			const heir = await rig.restart();
			assert.deepEqual(heir.claim().map(nameOf), granted);
			await setPaused(heir.context, scope, false);
			assert.equal(heir.claim().length, 2 - granted.length);
		});
	}
});
