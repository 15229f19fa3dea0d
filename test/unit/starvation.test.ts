import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { requestMiss } from '../../plugin/domain/transitions.ts';
import { normalizeRow } from '../../plugin/domain/row.ts';
import { retryFailing } from '../../plugin/lists/failures.ts';
import { renderNow } from '../../plugin/schedule/schedule.ts';
import { Rig } from '../support/rig.ts';
import { HOUR, keyOf, MINUTE, nameOf, range, SECOND, urlOf } from '../support/samples.ts';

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
		assert.equal(await retryFailing(rig.context, keys), 12);
		const rendered = await run(rig, 12 * HOUR);
		assert.ok(rendered > 0.99 * 12 * 200, `${rendered} renders`);
	});

	test('after a render-now of one during an outage that then ends', async () => {
		const rig = await siteOf(200, 0);
		await run(rig, HOUR / 2, () => true);
		await renderNow(rig.context, [{ url: urlOf('broken'), deviceType: 'desktop' }]);
		await run(rig, HOUR / 2, () => true);
		const rendered = await run(rig, 12 * HOUR);
		assert.ok(rendered > 0.99 * 12 * 200, `${rendered} renders`);
	});
});

const ONCE_RENDERED = { lastRenderedAt: 1 };
const SERVING = { serving: { hosts: ['a.test'], tokens: ['secret'] } };
const names = (prefix, count) => range(count).map((index) => `${prefix}-${index}`);
const isGood = (name) => name.startsWith('good');
const healthOf = ({ memory }) => memory.shm.set.hosts.breaker.healthOf(memory.shm.set.hosts.find('a.test'));
const ask = (rig, asked) =>
	renderNow(
		rig.context,
		asked.map((name) => ({ url: urlOf(name), deviceType: 'desktop' })),
	);

function miss(rig, asked) {
	const change = (key) => (stored) => requestMiss(key, normalizeRow(key, stored), rig.clock.now());
	return rig.writer.write(asked.map((name) => ({ key: keyOf(name), change: change(keyOf(name)) })));
}

async function add(rig, added, fields) {
	for (const name of added) rig.put(name, 0, fields);
	await rig.advance(1);
}

/** A fleet that takes `limit` jobs every 100 ms, and hands what fails to `onFailed`. Returns the good pages it rendered. */
async function work(rig, durationMs, limit, onFailed) {
	const rendered = new Set();
	for (let left = durationMs; left > 0; left -= 100) {
		const jobs = rig.claim(limit);
		const [good, failed] = [true, false].map((wanted) => jobs.filter((job) => isGood(nameOf(job)) === wanted));
		await rig.report(failed, ORIGIN_ERROR);
		await rig.report(good);
		for (const job of good) rendered.add(nameOf(job));
		await onFailed?.(rig, failed.map(nameOf));
		await rig.advance(100);
	}
	return rendered.size;
}

describe('50 sound pages are rendered while 15 broken ones are asked for whenever they fail', () => {
	const PASTS = { new: {}, 'once rendered': ONCE_RENDERED, failing: { failingSince: 1 }, unknown: undefined };
	for (const [setting, options, sizes] of [
		['with room', {}, {}],
		['with room for 10 rows', {}, { ready: 10 }],
		['one at a time', { hostLimits: { 'a.test': { concurrency: 1 } }, maxAttempts: 1 }, {}],
	]) {
		for (const [past, fields] of Object.entries(PASTS)) {
			test(`${setting}, if the broken ones are ${past}`, async () => {
				for (const goodFields of [PASTS.new, ONCE_RENDERED]) {
					const rig = await Rig.start({ retryDelay: 200, ...options }, { sizes });
					if (fields) await add(rig, names('broken', 15), fields);
					await ask(rig, names('broken', 15));
					await work(rig, 10 * SECOND, 4, ask);
					await add(rig, names('good', 50), goodFields);
					assert.equal(await work(rig, 15 * SECOND, 4, ask), 50);
				}
			});
		}
	}
});

test('a render-now row that has failed, and is asked for again, goes behind those that were asked for meanwhile', async () => {
	const rig = await Rig.start({ retryDelay: 200 });
	await ask(rig, names('broken', 15));
	await rig.advance(1);
	await ask(rig, names('good', 5));
	assert.equal(await work(rig, 3 * SECOND, 1, ask), 5);
});

describe('urgent rows leave turns for scheduled ones', () => {
	for (const [kind, request] of Object.entries({ misses: miss, 'render-now rows': ask })) {
		test(`when ${kind} want the whole of a host's limit, and another host takes the other grants`, async () => {
			const rig = await Rig.start({ ...SERVING, hostLimits: { 'a.test': { concurrency: 1 } } });
			await add(rig, names('other', 200), { host: 'b.test' });
			await add(rig, names('good', 10));
			await request(rig, names('junk', 40));
			assert.equal(await work(rig, 3 * SECOND, 4), 10);
		});
	}

	test('after 1,000 render-now rows in a row, though none fails', async () => {
		const rig = await Rig.start();
		await add(rig, names('good', 10));
		await ask(rig, names('urgent', 1100));
		const places = rig
			.claim()
			.concat(rig.claim())
			.flatMap((job, place) => (isGood(nameOf(job)) ? place : []));
		assert.deepEqual(
			places,
			range(10).map((index) => 1000 + 2 * index),
		);
	});
});

describe('pages that never rendered', () => {
	test('do not shut their host when crawlers ask for them, or delay the miss of a known page', async () => {
		const rig = await Rig.start(SERVING);
		rig.put('good-known', -HOUR, ONCE_RENDERED);
		await miss(rig, names('junk', 200));
		await work(rig, SECOND, 10);
		assert.equal(healthOf(rig), 'healthy');
		await miss(rig, ['good-known']);
		assert.deepEqual(rig.claim(1).map(nameOf), ['good-known']);
	});

	test('do not shut a host that has just had a success, even if they are scheduled', async () => {
		const rig = await Rig.start();
		await add(rig, ['good', ...names('broken', 200)]);
		await rig.report(rig.claim(1));
		await work(rig, SECOND, 20);
		assert.deepEqual([healthOf(rig), rig.status.retrying], ['healthy', 200]);
	});

	test('keep their attempts if the origin goes down in the middle of a first import', async () => {
		const rig = await Rig.start({ defaultInterval: '365d' });
		await add(rig, names('page', 500));
		await rig.report(rig.claim(100));
		await run(rig, HOUR, () => true);
		assert.equal(healthOf(rig), 'down');
		assert.equal(await run(rig, 10 * MINUTE), 400);
	});

	test('hold back no good page and no miss when they all fail, and one success ends their hold', async () => {
		for (const bring of [(rig) => add(rig, ['good'], ONCE_RENDERED), (rig) => miss(rig, ['good'])]) {
			const rig = await Rig.start(SERVING);
			await add(rig, names('broken', 40));
			await rig.report(rig.claim(20), ORIGIN_ERROR);
			await bring(rig);
			const jobs = rig.claim();
			assert.deepEqual([healthOf(rig), jobs.map(nameOf)], ['down', ['good']]);
			await rig.report(jobs);
			assert.deepEqual([healthOf(rig), rig.claim().length], ['healthy', 20]);
		}
	});

	test('do not probe a host that is down, or lengthen its hold', async () => {
		const rig = await Rig.start({ ...SERVING, retryDelay: '10s' });
		await add(rig, names('good', 12), ONCE_RENDERED);
		await rig.report(rig.claim(), ORIGIN_ERROR);
		await miss(rig, names('junk', 20));
		assert.deepEqual(rig.claim(), []);
		// The hold ends before the good pages' own waits do.
		await rig.advance(10 * SECOND);
		await rig.report(rig.claim(), ORIGIN_ERROR);
		await rig.advance(3 * SECOND);
		assert.equal(await work(rig, SECOND, 4), 12);
	});
});

describe('a job whose renderer is silent', () => {
	const WAYS = {
		'a crawler': (rig) => rig.memory.misses.awaitLease(keyOf('page')),
		'render-now': (rig) => ask(rig, ['page']),
	};
	async function leased(options) {
		const rig = await Rig.start({ ...SERVING, maxAttempts: 1, ...options });
		await add(rig, ['page']);
		return [rig, ...rig.claim()];
	}
	const claimAfter = async (rig, durationMs) => (await rig.advance(durationMs), rig.claim().map(({ id }) => id));

	for (const [who, wait] of Object.entries(WAYS)) {
		test(`goes to another after 15 seconds once ${who} waits for it, and the first result counts`, async () => {
			const [rig, job] = await leased();
			assert.deepEqual(await claimAfter(rig, 5 * SECOND), []);
			await wait(rig);
			assert.deepEqual(await claimAfter(rig, 9 * SECOND), []);
			assert.deepEqual(await claimAfter(rig, SECOND), [job.id]);
			assert.deepEqual(await rig.report([job, job]), ['accepted', 'duplicate']);
			assert.equal(rig.row('page').lastOutcome, 'rendered');
		});
	}

	test('goes to two others at most, and then expires as one attempt', async () => {
		const rig = await Rig.start(SERVING);
		await miss(rig, ['page']);
		const [{ id }] = rig.claim();
		for (const expected of [[id], [id], []]) assert.deepEqual(await claimAfter(rig, 15 * SECOND), expected);
		await rig.advance(10 * MINUTE);
		assert.equal(rig.row('page').attempts, 1);
	});

	test('goes to another if it keeps a miss out of its host', async () => {
		const [rig, job] = await leased({ hostLimits: { 'a.test': { concurrency: 1 } } });
		assert.deepEqual(await claimAfter(rig, MINUTE), []);
		await miss(rig, ['wanted']);
		assert.deepEqual(await claimAfter(rig, SECOND), [job.id]);
		await rig.report(job);
		assert.deepEqual(rig.claim().map(nameOf), ['wanted']);
	});

	test('stays where it is while it is extended, or its host is held', async () => {
		const [rig, job] = await leased();
		await ask(rig, ['page']);
		for (const _ of range(6)) {
			rig.memory.leases.extend([job], 10 * MINUTE);
			assert.deepEqual(await claimAfter(rig, 10 * SECOND), []);
		}
		rig.memory.hosts.hold('a.test', MINUTE, rig.options);
		assert.deepEqual(await claimAfter(rig, MINUTE - SECOND), []);
		assert.deepEqual(await claimAfter(rig, SECOND), [job.id]);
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
