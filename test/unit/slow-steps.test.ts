import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { invalidate } from '../../plugin/invalidation/invalidate.ts';
import { completeJobs } from '../../plugin/jobs/complete-jobs.ts';
import { releaseLeases } from '../../plugin/jobs/leases.ts';
import { removePages, renderNow } from '../../plugin/schedule/schedule.ts';
import { Refill } from '../../plugin/sweep/refill.ts';
import { reconcile } from '../../plugin/sync/reconcile.ts';
import { FAILURE, leased } from '../support/leased.ts';
import { Rig } from '../support/rig.ts';
import { HOUR, keyOf, MIDNIGHT, MINUTE, range, urlOf } from '../support/samples.ts';

test('a removed page cannot be scheduled again until its stored page is gone, so no new render is dropped', async () => {
	const rig = await Rig.start();
	await rig.schedule('a');
	const drop = rig.holdAt('before page drop');
	const removal = removePages(rig.context, [{ url: urlOf('a'), deviceType: 'desktop' }]);
	await drop.reached;
	const scheduling = rig.scheduler.context.writer.write(
		// So many writes start a second group, which does not wait for the first.
		['a', ...range(100)].map((name) => ({ key: keyOf(name), change: () => ({ nextRenderTime: 0 }) })),
	);
	while (!rig.row(99)) await rig.clock.sleep();
	assert.equal(rig.row('a'), undefined);
	drop.open();
	await Promise.all([removal, scheduling]);
	assert.ok(rig.row('a'));
});

test('a read from before a full sweep does not bring back a row whose deletion the feed missed', async () => {
	const rig = await Rig.start();
	rig.put('a', MINUTE);
	await rig.settle();
	const read = rig.holdAt('after read');
	const reading = reconcile(rig.context, [keyOf('a')]);
	await read.reached;
	rig.store.breakSubscriptions();
	rig.store.commit(keyOf('a'), null);
	await rig.settle();
	read.open();
	await reading;
	assert.deepEqual(rig.claim(), []);
});

test('a result whose page was refused stays stale, though an outsider moves the row back before its commit', async () => {
	const rig = await Rig.start();
	rig.put('a', MINUTE);
	await rig.settle();
	const [{ id }] = rig.claim();
	rig.put('a', 2 * MINUTE);
	const update = rig.holdAt('before update');
	const report = { id, outcome: 'rendered', content: Buffer.from('<p>new') };
	const answer = completeJobs(rig.context, [report]);
	await update.reached;
	rig.put('a', MINUTE);
	update.open();
	assert.deepEqual(await answer, ['stale']);
	assert.equal(rig.claim().length, 1);
});

describe('an outsider puts a row back just after our commit, which the feed has seen', () => {
	async function whilePutBack(rig, request) {
		const row = rig.row('page');
		const commit = rig.holdAt('after commit');
		const answer = request();
		await commit.reached;
		await rig.passes.feed();
		rig.store.commit(keyOf('page'), { ...row, theirs: 'kept' });
		await rig.passes.feed();
		commit.open();
		return answer;
	}

	test('a render is accepted, and is not granted again', async () => {
		const { rig, job } = await leased();
		const statuses = await whilePutBack(rig, () => rig.report(job, { content: Buffer.from('<p>new') }));
		const { nextRenderTime, theirs } = rig.row('page');
		assert.deepEqual([statuses, nextRenderTime, theirs], [['accepted'], MIDNIGHT + HOUR, 'kept']);
		assert.deepEqual(rig.claim(), []);
	});

	test('a failure is counted once', async () => {
		const { rig, job } = await leased();
		assert.deepEqual(await whilePutBack(rig, () => rig.report(job, FAILURE)), ['accepted']);
		assert.equal(rig.claim()[0].attempt, 2);
	});

	test('a release is accepted', async () => {
		const { rig, job } = await leased();
		const [{ status }] = await whilePutBack(rig, () => releaseLeases(rig.context, [job.id]));
		assert.deepEqual([status, rig.row('page').lastOutcome], ['accepted', 'released']);
	});

	test('the row of a page that was wanted once is deleted', async () => {
		const rig = await Rig.start();
		await renderNow(rig.context, [{ url: urlOf('page'), deviceType: 'desktop' }]);
		const [job] = rig.claim();
		assert.deepEqual([await whilePutBack(rig, () => rig.report(job)), rig.row('page')], [['accepted'], undefined]);
	});
});

test('a refill that the process was paused in does not put off the next for hours', async () => {
	const rig = await Rig.start({}, { sizes: { groups: 2 } });
	for (const index of range(6)) rig.put('page', MINUTE, { host: `${index}.test` });
	await rig.settle();
	const refill = new Refill(rig.context);
	const read = rig.holdAt('after read');
	const running = refill.run();
	await read.reached;
	rig.clock.advance(60 * MINUTE);
	read.open();
	await running;
	assert.deepEqual([rig.memory.sweeps.spillState(), refill.isWanted], ['full', false]);
	rig.clock.advance(MINUTE);
	assert.equal(refill.isWanted, true);
});

test('a late result does not replace the page of a later grant that a crash has forgotten', async () => {
	const rig = await Rig.start({ leaseTime: '1m', retryDelay: 0 });
	const finish = (on, { id }, text) =>
		completeJobs(on.context, [{ id, outcome: 'rendered', content: Buffer.from(text) }]);
	rig.put('a', MINUTE);
	await rig.settle();
	const [first] = rig.claim();
	await rig.advance(2 * MINUTE);
	const [second] = rig.claim();
	const update = rig.holdAt('before update');
	void finish(rig, second, '<p>new');
	await update.reached;
	const restarted = await rig.restart();
	assert.deepEqual(await finish(restarted, first, '<p>old'), ['stale']);
	assert.equal(String(await (await rig.store.pages.read(keyOf('a'))).readContent()), '<p>new');
	assert.equal(restarted.claim().length, 1);
});

const WAYS_TO_MAKE_DUE = {
	'render-now': (rig) => renderNow(rig.context, [{ url: urlOf('a'), deviceType: 'desktop' }]),
	'an invalidation': async (rig) => {
		await invalidate(rig.context, rig.clock, '/*', false);
		rig.clock.advance(1);
		while ((await rig.passes.invalidations()) === 0);
	},
};

for (const [way, makeDue] of Object.entries(WAYS_TO_MAKE_DUE)) {
	test(`${way} after a step back of the clock does not revive a grant that a later one has replaced`, async () => {
		const rig = await Rig.start({ leaseTime: '1m', retryDelay: 0 });
		rig.put('a', MINUTE);
		await rig.settle();
		const [first] = rig.claim();
		await rig.advance(2 * MINUTE);
		const [second] = rig.claim();
		rig.clock.wall -= 60 * MINUTE;
		await makeDue(rig);
		assert.deepEqual([...(await rig.report(second)), ...(await rig.report(first))], ['stale', 'stale']);
	});
}

test('a failure is not counted twice when the journal missed its end and that of the next grant', async () => {
	const rig = await Rig.start({ retryDelay: 0 });
	rig.put('a', MINUTE);
	await rig.settle();
	const [first] = rig.claim();
	await rig.passes.journal();
	await rig.report(first, FAILURE);
	await rig.report(rig.claim(), FAILURE);
	const restarted = await rig.restart();
	assert.deepEqual(await restarted.report(first, FAILURE), ['stale']);
	assert.equal(restarted.row('a').attempts, 2);
});
