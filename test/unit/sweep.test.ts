import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { minuteOf } from '../../plugin/domain/slots.ts';
import { Feed } from '../../plugin/sweep/feed.ts';
import { audit } from '../../plugin/sweep/audit.ts';
import { INDEX_BOTTOM } from '../../plugin/ports/store.ts';
import { Rig } from '../support/rig.ts';
import { DAY, HOUR, keyOf, MINUTE, nameOf, range, SECOND } from '../support/samples.ts';

/** Each takes a rig that has not started, so that it can also be run against a sweep that is known to be wrong. */
const costCases = {
	async '300 due rows and 5,000 later ones: a full sweep reads 301'(rig) {
		for (const index of range(300)) rig.put(`due-${index}`, index * SECOND);
		for (const index of range(5000)) rig.put(`later-${index}`, -HOUR - index);
		await rig.settle();
		const { scanned, due, truncated } = await rig.sweep(true);
		assert.deepEqual({ scanned, due, truncated }, { scanned: 301, due: 300, truncated: false });
	},
	async 'nothing due: a sweep reads one row, and reports its minute'(rig) {
		for (const index of range(50)) rig.put(index, -(5 + index) * MINUTE);
		await rig.settle();
		const report = await rig.sweep();
		assert.equal(report.scanned, 1);
		assert.equal(report.earliestUpcomingMinute, minuteOf(rig.clock.now() + 5 * MINUTE));
	},
	async '250 rows with one due time and a cap of 100: truncated, continued, granted once each'(rig) {
		rig.setOptions({ sweepCap: 100 });
		for (const index of range(250)) rig.put(index, HOUR);
		for (const duty of ['pauses', 'journal', 'feed']) await rig.passes[duty]();
		const reports = [await rig.sweep(), await rig.sweep(), await rig.sweep()];
		assert.deepEqual(
			reports.map(({ scanned, truncated }) => [scanned, truncated]),
			[
				[100, true],
				[100, true],
				[50, false],
			],
		);
		assert.deepEqual(
			(await rig.drain()).map(Number).toSorted((a, b) => a - b),
			range(250),
		);
	},
	async '10,000 rows swept, then 5 come due: the next sweep reads those and its stopping row'(rig) {
		for (const index of range(10_000)) rig.put(`old-${index}`, HOUR + index);
		for (const index of range(5)) rig.put(`new-${index}`, -SECOND);
		rig.put('stop', -HOUR);
		await rig.settle();
		rig.store.reads = { indexEntries: 0, rows: 0 };
		await rig.advance(SECOND);
		assert.deepEqual(rig.store.reads, { indexEntries: 6, rows: 5 });
		assert.equal(rig.status.due, 10_005);
	},
};

describe('what a sweep costs', () => {
	const faults = {
		'drains to its cap': (scan) => ({ ...scan, horizon: Infinity }),
		'starts over': (scan) => ({ ...scan, after: INDEX_BOTTOM }),
	};
	for (const [index, [name, check]] of Object.entries(costCases).entries()) {
		test(name, () => check(new Rig()));

		const fault = Object.keys(faults)[index < 2 ? 0 : 1];
		test(`that case fails against a sweep that ${fault}`, async () => {
			const rig = new Rig();
			const { scanIndex } = rig.store.schedule;
			rig.store.schedule.scanIndex = (scan) => scanIndex(faults[fault](scan));
			await assert.rejects(check(rig), assert.AssertionError);
		});
	}

	test('a claim reads nothing from the store', async () => {
		const rig = new Rig();
		for (const index of range(2000)) rig.put(index, HOUR + index);
		await rig.settle();
		rig.store.reads = { indexEntries: 0, rows: 0 };
		assert.equal(rig.claim(1000).length, 1000);
		assert.deepEqual(rig.store.reads, { indexEntries: 0, rows: 0 });
	});

	test('a row that fails for ever does not pin the floor', async () => {
		const rig = new Rig({ maxAttempts: 100, retryDelay: 0 });
		rig.put('broken', DAY, { effectiveInterval: 30 * DAY });
		rig.put('stop', -DAY);
		await rig.settle();
		for (const _ of range(20)) {
			assert.deepEqual(await rig.report(rig.claim(), { outcome: 'error' }), ['accepted']);
			await rig.advance(MINUTE);
			assert.deepEqual([rig.status.lastSweep.scanned, rig.status.lastSweep.floor], [1, rig.clock.now()]);
		}
	});

	test('a long sweep yields once its time budget is spent', async () => {
		const rig = new Rig();
		for (const index of range(5000)) rig.put(index, HOUR);
		let yields = 0;
		rig.clock.sleep = async () => yields++;
		rig.store.hooks.pause = async (step) => step === 'scan' && (rig.clock.elapsed += 5);
		await rig.settle();
		assert.equal(yields, Math.ceil(5000 / rig.memory.batchSize));
	});
});

describe('order', () => {
	test('an hourly page 2 h late comes before a 48-hour page 3 h late', async () => {
		const rig = new Rig();
		rig.put('slow', 3 * HOUR, { effectiveInterval: 48 * HOUR });
		rig.put('hourly', 2 * HOUR, { effectiveInterval: HOUR });
		await rig.settle();
		assert.deepEqual(rig.claim().map(nameOf), ['hourly', 'slow']);
	});

	for (const [waitMs, first] of [
		[SECOND, 'hourly'],
		[4 * SECOND, 'quick'],
	]) {
		test(`${waitMs} ms after a 10-second row comes due, with no sweep since, the first is ${first}`, async () => {
			const rig = new Rig();
			rig.put('hourly', 10 * MINUTE, { effectiveInterval: HOUR });
			rig.put('quick', 0, { effectiveInterval: 10 * SECOND });
			await rig.settle();
			rig.clock.advance(waitMs);
			assert.deepEqual(rig.claim(1).map(nameOf), [first]);
		});
	}

	test('an edit of sitemapBoost or defaultInterval reorders rows already in memory', async () => {
		const rig = new Rig();
		rig.put('plain', 3 * HOUR, { effectiveInterval: DAY });
		rig.put('sitemap', 2 * HOUR, { effectiveInterval: DAY, fromSitemap: true });
		rig.put('default', HOUR);
		await rig.settle();
		rig.setOptions({ sitemapBoost: 1, defaultInterval: '1h' });
		assert.deepEqual(rig.claim().map(nameOf), ['default', 'plain', 'sitemap']);
	});

	test('with room for 100, an hourly row is not hidden behind 10,000 weekly ones, and none is forgotten', async () => {
		const rig = new Rig({ readyCapacity: 100 });
		for (const index of range(10_000)) rig.put(index, 3 * DAY + index, { effectiveInterval: 7 * DAY });
		rig.put('hourly', 2 * HOUR, { effectiveInterval: HOUR });
		await rig.settle();
		assert.deepEqual([rig.status.due, rig.status.ranked, rig.status.spilled], [100, false, true]);
		const names = await rig.drain();
		assert.equal(names[0], 'hourly');
		assert.deepEqual([names.length, new Set(names).size], [10_001, 10_001]);
		assert.equal(rig.status.ranked, true);
	});

	test('more hourly rows than fit all come before the weekly ones', async () => {
		const rig = new Rig({ readyCapacity: 100 });
		for (const index of range(2000)) rig.put(`weekly-${index}`, 3 * DAY, { effectiveInterval: 7 * DAY });
		for (const index of range(350)) rig.put(`hourly-${index}`, 2 * HOUR, { effectiveInterval: HOUR });
		await rig.settle();
		assert.ok((await rig.drain(20)).slice(0, 350).every((name) => name.startsWith('hourly')));
	});
});

describe('the change feed', () => {
	test('a row written 2 s ahead wakes a sweeper that stopped at a row 5 h ahead', async () => {
		const rig = new Rig();
		rig.put('far', -5 * HOUR);
		await rig.settle();
		rig.put('near', -2 * SECOND);
		await rig.advance(2 * SECOND - 1);
		assert.deepEqual(rig.claim(), []);
		await rig.advance(20);
		assert.deepEqual(rig.claim().map(nameOf), ['near']);
	});

	test('a result that commits after a running sweep has read its row is not undone', async () => {
		const rig = await Rig.start();
		await rig.schedule('page');
		const [job] = rig.claim();
		const gate = rig.holdAt('after read');
		const sweep = rig.sweep(true);
		await gate.reached;
		assert.deepEqual(await rig.report(job), ['accepted']);
		gate.open();
		await sweep;
		assert.deepEqual(rig.claim(), []);
	});

	test('a row that commits behind the floor is granted once, with no audit', async () => {
		const rig = new Rig();
		rig.put('b', 0);
		await rig.settle();
		rig.put('a', 5);
		await rig.settle();
		assert.deepEqual(await rig.drain(), ['a', 'b']);
		assert.equal(rig.status.audits, 0);
	});

	test('moved and deleted rows leave memory, and the upcoming minute follows', async () => {
		const rig = new Rig();
		for (const name of ['moved', 'deleted']) rig.put(name, HOUR);
		rig.put('next', -10 * MINUTE);
		await rig.settle();
		rig.put('moved', -HOUR);
		for (const name of ['deleted', 'next']) rig.store.commit(keyOf(name), null);
		await rig.advance(50);
		assert.deepEqual(rig.claim(), []);
		assert.equal(rig.status.earliestUpcomingMinute, minuteOf(rig.row('moved').nextRenderTime));
	});

	test('a broken subscription is reopened, and what it missed is caught up', async () => {
		const rig = new Rig();
		rig.put('deleted', HOUR);
		await rig.settle();
		rig.store.breakSubscriptions();
		rig.put('missed', DAY);
		rig.store.commit(keyOf('deleted'), null);
		await rig.settle();
		assert.deepEqual(rig.claim().map(nameOf), ['missed']);
		assert.match(rig.warnings.join(), /change feed broke/);
	});

	test('the audit finds nothing, until writes raise no event', async () => {
		const rig = new Rig();
		for (const name of ['kept', 'deleted']) rig.put(name, HOUR);
		await rig.settle();
		const idleFeed = new Feed(rig.context);
		assert.equal(await audit(rig.context, idleFeed), 0);
		rig.store.hooks.deliver = () => {};
		rig.put('unseen', DAY);
		rig.store.commit(keyOf('deleted'), null);
		assert.equal(await audit(rig.context, idleFeed), 2);
		assert.equal(rig.status.auditRepairs, 2);
		assert.deepEqual(rig.claim().map(nameOf), ['unseen', 'kept']);
	});
});

describe('rows that others wrote', () => {
	test('epoch seconds are rewritten, and not run early', async () => {
		const rig = new Rig();
		const dueAt = rig.clock.now() + 90 * SECOND;
		rig.store.commit(keyOf('old'), { nextRenderTime: dueAt / 1000, theirField: 'kept' });
		await rig.settle();
		assert.deepEqual([rig.row('old').nextRenderTime, rig.row('old').theirField], [dueAt, 'kept']);
		await rig.advance(90 * SECOND - 1);
		assert.deepEqual(rig.claim(), []);
		await rig.advance(20);
		assert.deepEqual(rig.claim().map(nameOf), ['old']);
	});

	test('a row of two fields is granted once, and then follows the default cadence', async () => {
		const rig = new Rig();
		rig.put('bare', 3 * DAY + HOUR);
		await rig.settle();
		assert.deepEqual(await rig.drain(), ['bare']);
		assert.equal(rig.row('bare').nextRenderTime, rig.clock.now() + 23 * HOUR);
	});

	test('a time below 1e9 means at once, whatever its type', async () => {
		const rig = new Rig();
		for (const time of [0, 1, -5, 999_999_999, 7n]) rig.store.commit(keyOf(time), { nextRenderTime: time });
		await rig.settle();
		assert.equal((await rig.drain()).length, 5);
	});

	test('invalid rows are counted, never granted, and counted out when mended', async () => {
		const rig = new Rig();
		rig.store.commit(keyOf('timeless'), {});
		rig.store.commit('not a key', { nextRenderTime: 1 });
		await rig.settle();
		await rig.passes.tableStats();
		rig.store.commit(keyOf('text'), { nextRenderTime: 'soon' });
		rig.put('odd', HOUR, { effectiveInterval: -3, fromSitemap: 'yes', attempts: 'many' });
		await rig.settle();
		assert.equal(rig.status.invalid, 3);
		assert.deepEqual(await rig.drain(), ['odd']);
		rig.put('timeless', -HOUR);
		await rig.settle();
		assert.equal(rig.status.invalid, 2);
	});
});
