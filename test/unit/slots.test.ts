import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import * as fc from 'fast-check';
import { planRow } from '../../plugin/domain/plan.ts';
import { slotAfter } from '../../plugin/domain/slots.ts';
import { renderNow } from '../../plugin/schedule/schedule.ts';
import { Rig } from '../support/rig.ts';
import { DAY, HOUR, keyOf, MIDNIGHT, MINUTE, nameOf, range, SECOND, urlOf } from '../support/samples.ts';

const at = (time) => Date.parse(`2030-01-01T${time}Z`);
const goTo = (rig, time) => rig.advance(time - rig.clock.now());
const askFor = (rig, name) => renderNow(rig.context, [{ url: urlOf(name), deviceType: 'desktop' }]);

/** Renders the page each time it is due, and returns the due time after each render. */
async function dueTimesOver(rig, renders, renderMs = 0) {
	const times = [];
	for (const _ of range(renders)) {
		await goTo(rig, rig.row('page').nextRenderTime);
		const jobs = rig.claim();
		await rig.advance(renderMs);
		assert.deepEqual(await rig.report(jobs), ['accepted']);
		times.push(rig.row('page').nextRenderTime);
		await rig.settle();
	}
	return times;
}

describe('slots', () => {
	test('every 5 s from 10:23:03', async () => {
		const rig = await Rig.start();
		await rig.schedule('page', { interval: 5 * SECOND, nextRenderTime: at('10:23:03') });
		assert.deepEqual(await dueTimesOver(rig, 3), ['10:23:08', '10:23:13', '10:23:18'].map(at));
	});

	test('every 15 min at offset 3 min, created at 10:07', async () => {
		const rig = await Rig.start();
		await goTo(rig, at('10:07'));
		await rig.schedule('page', { interval: 15 * MINUTE, offset: 3 * MINUTE });
		assert.equal(rig.row('page').nextRenderTime, at('10:18'));
		assert.deepEqual(await dueTimesOver(rig, 2), ['10:33', '10:48'].map(at));
	});

	test('renders that take 7 s do not make a 60 s cadence drift', async () => {
		const rig = await Rig.start();
		await rig.schedule('page', { interval: MINUTE, offset: 0 });
		assert.equal((await dueTimesOver(rig, 100, 7 * SECOND)).at(-1), MIDNIGHT + 6000 * SECOND);
	});

	test('a result at the very instant of its slot leads to the next slot', async () => {
		const rig = await Rig.start();
		await rig.schedule('page', { interval: HOUR, nextRenderTime: at('10:00') });
		assert.deepEqual(await dueTimesOver(rig, 1), [at('11:00')]);
	});

	test('slots missed in an outage collapse into one render', async () => {
		const down = await Rig.start();
		await down.schedule('page', { interval: HOUR, nextRenderTime: at('10:15') });
		down.clock.advance(at('15:40') - MIDNIGHT);
		const rig = await down.restart();
		assert.deepEqual(await rig.drain(), ['page']);
		assert.equal(rig.row('page').nextRenderTime, at('16:15'));
	});

	test('two failures, a success and its repeat leave one next occurrence, on its slot', async () => {
		const rig = await Rig.start();
		await rig.schedule('page', { interval: HOUR, nextRenderTime: MIDNIGHT });
		for (const _ of range(2)) {
			await rig.report(rig.claim(), { outcome: 'error' });
			await rig.advance(2 * MINUTE);
		}
		const [job] = rig.claim();
		assert.equal(job.attempt, 3);
		assert.deepEqual(
			[...(await rig.report([job, job])), ...(await rig.report(job))],
			['accepted', 'duplicate', 'duplicate'],
		);
		assert.equal(rig.row('page').nextRenderTime, at('01:00'));
	});

	test('a daily page changed to hourly at 02:10 is due by 03:10', async () => {
		const rig = await Rig.start();
		await rig.schedule('page', { interval: DAY, nextRenderTime: MIDNIGHT });
		await rig.drain();
		await goTo(rig, at('02:10'));
		assert.equal((await rig.schedule('page', { interval: HOUR })).updated, 1);
		assert.equal(rig.row('page').nextRenderTime, at('03:00'));
	});

	for (const importedAs of [DAY, HOUR]) {
		test(`100,000 rows imported every ${importedAs} ms with no time spread evenly over a day`, () => {
			const perHour = range(24).map(() => 0);
			for (const index of range(100_000)) {
				const { row } = planRow(
					keyOf(`products/${index}`),
					undefined,
					{ interval: importedAs },
					{ defaultInterval: DAY, rules: [] },
					MIDNIGHT,
				);
				perHour[Math.floor((slotAfter(row.slotAnchor, DAY, MIDNIGHT) - MIDNIGHT - 1) / HOUR)]++;
			}
			assert.ok(Math.max(...perHour) <= (1.1 * 100_000) / 24, perHour.join());
		});
	}

	test('scheduling again unchanged writes nothing, and an overdue row stays overdue', async () => {
		const rig = await Rig.start();
		for (const [name, plan] of [
			['a', {}],
			['b', { interval: HOUR, offset: 0 }],
			['c', { nextRenderTime: 5 }],
		]) {
			await rig.schedule(name, plan);
			const row = rig.row(name);
			await rig.advance(DAY);
			assert.equal((await rig.schedule(name, plan)).unchanged, 1);
			assert.equal(rig.row(name), row);
		}
	});

	test('the slot after any time is on the grid, later, and the first such', () => {
		const time = fc.integer({ min: 0, max: 5e12 });
		const holds = (anchor, interval, now) => {
			const slot = slotAfter(anchor, interval, now);
			return (slot - anchor) % interval === 0 && slot > now && slot - interval <= now;
		};
		fc.assert(fc.property(time, fc.integer({ min: SECOND, max: 366 * DAY }), time, holds), { seed: 1, numRuns: 2000 });
	});
});

describe('render-now', () => {
	test('comes first, oldest request first, and leaves a future due time where it was', async () => {
		const rig = await Rig.start();
		rig.put('overdue', 300 * DAY, { effectiveInterval: SECOND });
		await rig.schedule('second', { interval: HOUR, nextRenderTime: 5 });
		await rig.schedule('first', { interval: HOUR, nextRenderTime: MIDNIGHT + 3 * DAY });
		for (const name of ['first', 'second', 'first']) {
			await askFor(rig, name);
			await rig.advance(10);
		}
		assert.deepEqual(await rig.drain(), ['first', 'second', 'overdue']);
		assert.equal(rig.row('first').nextRenderTime, MIDNIGHT + 3 * DAY);
	});

	test('during a lease queues exactly one follow-up', async () => {
		const rig = await Rig.start();
		await rig.schedule('page', { interval: HOUR, offset: 0 });
		const [job] = rig.claim();
		for (const _ of range(3)) await askFor(rig, 'page');
		assert.deepEqual(rig.claim(), []);
		assert.deepEqual(await rig.report(job), ['accepted']);
		assert.deepEqual(await rig.drain(), ['page']);
		assert.equal(rig.row('page').nextRenderTime, at('01:00'));
	});

	test('of an unknown page survives a restart, renders once and leaves no row', async () => {
		const before = await Rig.start();
		await askFor(before, 'unknown');
		const rig = await before.restart();
		assert.deepEqual(await rig.drain(), ['unknown']);
		assert.deepEqual([rig.store.rows.size, rig.status.leased], [0, 0]);
	});

	test('of a page that is scheduled meanwhile leaves its row', async () => {
		const rig = await Rig.start();
		await askFor(rig, 'page');
		const jobs = rig.claim();
		assert.equal((await rig.schedule('page', { interval: HOUR, offset: MINUTE })).created, 1);
		await rig.report(jobs);
		assert.equal(rig.row('page').nextRenderTime, at('00:01'));
	});

	test('unparks a page only if it now renders', async () => {
		const rig = await Rig.start({ maxAttempts: 1 });
		await rig.schedule('page', { interval: HOUR, offset: 0 });
		await rig.report(rig.claim(), { outcome: 'non-indexable' });
		for (const [outcome, dueAt] of [
			['error', MIDNIGHT + 7 * DAY],
			['rendered', at('01:00')],
		]) {
			await askFor(rig, 'page');
			const jobs = rig.claim();
			assert.deepEqual(jobs.map(nameOf), ['page']);
			await rig.report(jobs, { outcome });
			assert.equal(rig.row('page').nextRenderTime, dueAt);
		}
		assert.equal(rig.row('page').parkedUntil, undefined);
	});
});
