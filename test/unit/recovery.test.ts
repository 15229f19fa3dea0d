import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { maintenancePasses } from '../../plugin/app/maintenance.ts';
import { audit } from '../../plugin/sweep/audit.ts';
import { Feed } from '../../plugin/sweep/feed.ts';
import { FAILURE, leased } from '../support/leased.ts';
import { Rig } from '../support/rig.ts';
import { HOUR, MIDNIGHT, MINUTE, nameOf, range, SECOND } from '../support/samples.ts';

describe('a clock step during a 30 s lease', () => {
	for (const stepMs of [HOUR, -HOUR]) {
		test(`by ${stepMs / HOUR} h: it expires after 30 elapsed seconds, and no row is stranded`, async () => {
			const rig = new Rig({ leaseTime: '30s', retryDelay: 0 });
			rig.put('leased', 2 * HOUR);
			await rig.settle();
			rig.claim();
			rig.clock.wall += stepMs;
			rig.put('new', -10 * SECOND);
			await rig.advance(30 * SECOND - 1);
			assert.deepEqual(await rig.drain(), ['new']);
			await rig.advance(1);
			assert.deepEqual(await rig.drain(), ['leased']);
		});
	}

	test('backwards ends a retry wait, and the audit takes that for no fault', async () => {
		const { rig, job } = await leased({ retryDelay: '30s' });
		await rig.advance(20 * SECOND);
		await rig.report(job, FAILURE);
		rig.clock.wall -= 10 * SECOND;
		await rig.settle();
		await rig.advance(15 * SECOND);
		assert.equal(await audit(rig.context, new Feed(rig.context)), 0);
		assert.equal(rig.claim().length, 1);
	});

	test('backwards makes a row in memory wait until it is due again', async () => {
		const rig = new Rig();
		rig.put('page', MINUTE);
		await rig.settle();
		rig.clock.wall -= HOUR;
		assert.deepEqual(rig.claim(), []);
		await rig.advance(59 * MINUTE - 1);
		assert.deepEqual(rig.claim(), []);
		await rig.advance(20);
		assert.deepEqual(await rig.drain(), ['page']);
	});
});

describe('a hard restart', () => {
	test('keeps five leases: they count against limits, are not granted again, and take their results', async () => {
		const rig = new Rig({ hostLimits: { '*': { concurrency: 5 } } });
		for (const index of range(6)) rig.put(index, HOUR - index);
		await rig.settle();
		const jobs = rig.claim();
		assert.ok((await rig.passes.journal()) < SECOND / 2, 'flushes come well within a second of each other');
		const heir = await rig.restart();
		assert.deepEqual([heir.status.leased, heir.claim()], [5, []]);
		assert.deepEqual(await heir.report(jobs), Array(5).fill('accepted'));
		assert.deepEqual(await heir.drain(), ['5']);
	});

	test('brings back no lease whose result was committed after the last flush', async () => {
		const { rig, job } = await leased();
		await rig.passes.journal();
		await rig.report(job);
		const heir = await rig.restart();
		assert.deepEqual([heir.status.leased, await heir.report(job)], [0, ['duplicate']]);
	});
});

describe('a sweeper that has been replaced', () => {
	/** The old sweeper's passes stay in `rig.passes`. */
	async function replaceSweeper(rig) {
		rig.clock.advance(3 * SECOND);
		rig.context.memory.leader.tryAcquire(rig.context.registry.thread, 3 * SECOND);
		const { journal } = maintenancePasses(rig.context, rig.stop.signal, () => {});
		await journal();
		return journal;
	}

	test('cannot undo the journal of its heir with a write that lands late', async () => {
		const { rig, job } = await leased();
		const gate = rig.holdAt('journal');
		const lateFlush = rig.passes.journal();
		await gate.reached;
		await rig.report(job, FAILURE);
		const second = rig.claim();
		await replaceSweeper(rig);
		gate.open();
		await lateFlush;
		assert.deepEqual(await (await rig.restart()).report(second), ['accepted']);
	});

	test('leaves new leases for its heir to save', async () => {
		const rig = await Rig.start();
		const flush = await replaceSweeper(rig);
		await rig.schedule('page');
		const jobs = rig.claim();
		rig.store.hooks.pause = () => assert.fail('it wrote');
		await rig.passes.journal();
		rig.store.hooks.pause = () => {};
		await flush();
		assert.deepEqual(await (await rig.restart()).report(jobs), ['accepted']);
	});
});

describe('a failed commit', () => {
	const failAt = (rig, step) => (rig.store.hooks.pause = async (at) => assert.notEqual(at, step, 'disk full'));

	for (const [step, status] of [
		['before commit', 'accepted'],
		['after commit', 'duplicate'],
	]) {
		test(`(${step}) is not acknowledged, and the result sent again is ${status}`, async () => {
			const { rig, job } = await leased();
			failAt(rig, step);
			await assert.rejects(rig.report(job), /disk full/);
			failAt(rig, 'nothing');
			assert.deepEqual([await rig.report(job), rig.row('page').nextRenderTime], [[status], MIDNIGHT + HOUR]);
			assert.equal(rig.status.leased, 0);
		});
	}

	test('does not forget its row, even if the expiry fails too', async () => {
		const { rig, job } = await leased();
		failAt(rig, 'before commit');
		await assert.rejects(rig.report(job), /disk full/);
		await rig.advance(30 * SECOND);
		failAt(rig, 'nothing');
		await rig.settle();
		assert.deepEqual(rig.claim().map(nameOf), ['page']);
	});
});
