import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { retryFailing } from '../../plugin/lists/failures.ts';
import { renderNow } from '../../plugin/schedule/schedule.ts';
import { HOUR, keyOf, MINUTE, nameOf, range, Rig, urlOf } from '../support/rig.ts';

const ORIGIN_ERROR = { outcome: 'error', statusCode: 500 };

async function siteOf(good, broken) {
	const rig = new Rig({ defaultInterval: '1h' });
	for (const index of range(good)) rig.put(`good-${index}`, -Math.round((index * HOUR) / good));
	for (const index of range(broken)) rig.put(`broken-${index}`, 0);
	await rig.settle();
	return rig;
}

/** Renders whatever is granted, a minute at a time. Returns the number of good renders. */
async function run(rig, durationMs, isBroken = (name) => name.startsWith('broken')) {
	let rendered = 0;
	for (let left = durationMs; left > 0; left -= MINUTE) {
		for (let jobs = rig.claim(20); jobs.length > 0; jobs = rig.claim(20)) {
			const good = jobs.filter((job) => !isBroken(nameOf(job)));
			const failed = jobs.filter((job) => !good.includes(job));
			await rig.report(failed, ORIGIN_ERROR);
			await rig.report(good);
			rendered += good.length;
		}
		await rig.advance(MINUTE);
	}
	return rendered;
}

describe('pages that always fail do not shut their host', () => {
	test('after a retry of them all', async () => {
		const rig = await siteOf(200, 12);
		await run(rig, HOUR / 2);
		const keys = range(12).map((index) => keyOf(`broken-${index}`));
		assert.equal(await retryFailing(rig.context, rig.writer, keys), 12);
		const rendered = await run(rig, 12 * HOUR);
		assert.ok(rendered > 0.99 * 12 * 200, `${rendered} renders`);
	});

	test('after a render-now of one during an outage that then ends', async () => {
		const rig = await siteOf(200, 0);
		await run(rig, HOUR / 2, () => true);
		await renderNow(rig.context, rig.writer, [{ url: urlOf('broken'), deviceType: 'desktop' }]);
		await run(rig, HOUR / 2, () => true);
		const rendered = await run(rig, 12 * HOUR);
		assert.ok(rendered > 0.99 * 12 * 200, `${rendered} renders`);
	});
});

describe('with more pairs of host and interval than memory holds', () => {
	async function overflow(pairs, groups) {
		const rig = new Rig({}, { sizes: { groups } });
		for (const index of range(pairs)) rig.put(index, HOUR, { effectiveInterval: HOUR + index });
		await rig.settle();
		return rig;
	}

	test('an eviction judges a bounded number of them', async (context) => {
		const rig = await overflow(20_000, 20_000);
		const judged = context.mock.method(rig.memory.shm.set.hosts, 'opensAt');
		await rig.schedule('one-more', { nextRenderTime: rig.clock.now() - HOUR, interval: MINUTE });
		assert.equal(rig.memory.shm.set.groups.ids.inUse, 20_000);
		assert.ok(judged.mock.callCount() <= 1024, `${judged.mock.callCount()} were judged`);
		assert.deepEqual(rig.claim(1).map(nameOf), ['one-more']);
	});

	test('every row is still rendered', async () => {
		const rig = await overflow(5000, 2000);
		assert.ok(rig.status.spilled);
		assert.equal(new Set(await rig.drain()).size, 5000);
	});
});
