import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { backoffOf, wakeOnHit } from '../../plugin/domain/miss.ts';
import { requestMiss } from '../../plugin/domain/transitions.ts';
import { normalizeRow } from '../../plugin/domain/row.ts';
import { renderNow } from '../../plugin/schedule/schedule.ts';
import { Rig } from '../support/rig.ts';
import { DAY, HOUR, keyOf, MIDNIGHT, MINUTE, nameOf, range, SECOND, urlOf } from '../support/samples.ts';

const serving = (fields = {}) => ({ serving: { hosts: ['a.test'], tokens: ['secret'], ...fields } });

function edit(rig, name, toRow) {
	const key = keyOf(name);
	return rig.writer.write([{ key, change: (stored) => toRow(normalizeRow(key, stored), key, rig.clock.now()) }]);
}

const miss = (rig, name) => edit(rig, name, (row, key, now) => requestMiss(key, row, now));
const hit = (rig, name) => edit(rig, name, (row, _key, now) => wakeOnHit(row, now, now));

describe('the share of misses', () => {
	for (const [missShare, expected] of [
		[0, 0],
		[0.1, 4],
		[0.5, 20],
		[0.75, 30],
		[1, 40],
	]) {
		test(`at ${missShare} they get ${expected} of 40 grants, and all that no other row wants`, async () => {
			const rig = await Rig.start(serving({ missShare }));
			for (const index of range(40)) rig.put(`row${index}`, HOUR);
			await rig.settle();
			for (const index of range(40)) await miss(rig, `miss${index}`);
			const names = range(40).map(() => nameOf(rig.claim(1)[0]));
			const misses = names.filter((name) => name.startsWith('miss'));
			assert.deepEqual(
				misses,
				range(expected).map((index) => `miss${index}`),
			);
			assert.equal(rig.claim().length, 40);
		});
	}

	test('a lone miss goes first, however long the backlog', async () => {
		const rig = await Rig.start(serving());
		for (const index of range(10)) rig.put(`row${index}`, DAY);
		await rig.settle();
		for (const name of ['one', 'two']) {
			rig.claim(2);
			await miss(rig, name);
			assert.equal(nameOf(rig.claim(1)[0]), name);
		}
	});
});

describe('the count of misses', () => {
	test('covers those that are ready, leased or waiting to retry, and survives a restart', async () => {
		let rig = await Rig.start(serving());
		for (const name of ['fails', 'leased', 'done', 'ready']) await miss(rig, name);
		const [fails, , done] = rig.claim(3);
		await rig.report(fails, { outcome: 'error' });
		await rig.report(done);
		assert.equal(rig.memory.misses.count, 3);
		rig = await rig.restart(serving());
		assert.equal(rig.memory.misses.count, 3);
		assert.deepEqual([rig.memory.misses.reserve(4), rig.memory.misses.reserve(4)], [true, false]);
		rig.memory.misses.release(1);
		assert.equal(rig.memory.misses.reserve(4), true);
	});

	test('holds when memory is full', async () => {
		const rig = await Rig.start(serving(), { sizes: { ready: 8 } });
		for (const index of range(3)) await miss(rig, `miss${index}`);
		await rig.report(rig.claim(1), { outcome: 'error' });
		for (const index of range(50)) rig.put(`row${index}`, HOUR);
		await rig.settle();
		assert.equal(rig.status.spilled, true);
		assert.equal(rig.memory.misses.count, 3);
	});
});

describe('a page that only a crawler asked for', () => {
	async function discover() {
		const rig = await Rig.start({ ...serving(), defaultInterval: '1h' });
		await miss(rig, 'page');
		await rig.report(rig.claim());
		return rig;
	}

	test('is rendered again only after a hit, and not before its slot', async () => {
		const rig = await discover();
		await rig.advance(DAY);
		assert.deepEqual(rig.claim(), []);
		await hit(rig, 'page');
		assert.deepEqual(await rig.drain(), ['page']);
		await hit(rig, 'page');
		assert.deepEqual(rig.claim(), []);
		await rig.advance(HOUR);
		assert.deepEqual(await rig.drain(), ['page']);
	});

	test('is rendered on request without a hit', async () => {
		const rig = await discover();
		await renderNow(rig.context, [{ url: urlOf('page'), deviceType: 'desktop' }]);
		assert.deepEqual(await rig.drain(), ['page']);
	});

	test('becomes an ordinary page when it is scheduled', async () => {
		const rig = await discover();
		await rig.schedule('page');
		assert.equal(rig.row('page').crawledAt, undefined);
		await rig.advance(HOUR);
		assert.deepEqual(await rig.drain(), ['page']);
	});

	test('leaves no row if it is gone or redirects', async () => {
		const rig = await Rig.start(serving());
		for (const name of ['gone', 'moved']) await miss(rig, name);
		const [gone, moved] = rig.claim();
		await rig.report(gone, { outcome: 'non-indexable', statusCode: 404 });
		await rig.report(moved, { outcome: 'redirected', statusCode: 301, redirectedTo: urlOf('there') });
		assert.deepEqual([...rig.store.rows.keys()], []);
	});
});

test('a failing page is left alone for its retry, and for five minutes once it is given up', async () => {
	const rig = await Rig.start({ ...serving(), maxAttempts: 2, retryDelay: '8s' });
	const backoff = () => backoffOf(normalizeRow(keyOf('page'), rig.row('page')), rig.clock.now());
	await rig.schedule('page', { nextRenderTime: rig.clock.now() });
	await rig.report(rig.claim(), { outcome: 'error' });
	assert.ok(backoff() >= 8 * SECOND && backoff() <= 10 * SECOND);
	await rig.advance(10 * SECOND);
	assert.equal(backoff(), 0);
	await miss(rig, 'page');
	await rig.report(rig.claim(), { outcome: 'error' });
	assert.equal(backoff(), 5 * MINUTE);
});

test('a hit does not move a discovered page that is requested, which would void its render', () => {
	const dormant = {
		cacheKey: keyOf('a'),
		nextRenderTime: MIDNIGHT,
		occurrence: MIDNIGHT,
		crawledAt: MIDNIGHT,
		awaitsHit: true,
	};
	const woken = [dormant, { ...dormant, requestedAt: MIDNIGHT }].map((row) =>
		wakeOnHit(row, MIDNIGHT + 1, MIDNIGHT + 2),
	);
	assert.deepEqual(
		woken.map(({ nextRenderTime }) => nextRenderTime),
		[MIDNIGHT + 2, MIDNIGHT],
	);
	assert.ok(woken.every(({ awaitsHit }) => !awaitsHit));
});
