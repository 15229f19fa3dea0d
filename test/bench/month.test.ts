import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { seededRandom, zipfHits } from '../../bench/queue-index/cadence/hits.ts';
import { replayAdaptive } from '../../bench/queue-index/month/adaptive.ts';
import { dayOf } from '../../bench/queue-index/month/calendar.ts';
import { fitCosts, staleHitsOf } from '../../bench/queue-index/month/figures.ts';

describe('the month of the benchmark', () => {
	it('has 20 deploys, of which 4 change every page, 2% of changes a day and one sale', () => {
		const random = seededRandom(1);
		const days = Array.from({ length: 28 }, (_, number) => dayOf(number, 10_000, random));
		const count = (deploy) => days.filter((day) => day.deploy === deploy).length;
		assert.deepEqual([count('nothing'), count('every-page')], [16, 4]);
		const percents = days.map(({ changes }) => Math.round(changes.size / 100)).toSorted((one, other) => one - other);
		assert.deepEqual(percents.slice(0, -1), Array(27).fill(2));
		assert.ok(Math.abs(percents.at(-1) - 61) <= 1);
	});

	it('prices a render and a check from days with different shares of each', () => {
		const dayWith = (renders, changed) => ({
			cost: { worker: 5 * (100 - renders), browser: 200 * renders, harper: 0, requests: 0, renders },
			hasChanged: Array.from({ length: 100 }, (_, page) => page < changed),
		});
		const { renderMs, checkMs, looks } = fitCosts([dayWith(100, 100), dayWith(20, 0), dayWith(0, 0)], 100);
		assert.deepEqual([Math.round(renderMs), Math.round(checkMs), looks.extraRenders], [200, 5, 0.1]);
	});

	it('counts half a day of hits for a change that is found, and all of them while it is missed', () => {
		const days = [{ before: [true, true, false], after: [false, true, false] }];
		assert.equal(
			staleHitsOf(days, [10, 100, 1000], (day) => [day.before, day.after]),
			105,
		);
	});

	it('needs a larger adaptive budget when checks save nothing', () => {
		const hits = zipfHits(30, seededRandom(1));
		const [cheap, dear] = [0.05, 1].map((extraRenders) => replayAdaptive(hits, { check: 0.02, extraRenders }));
		assert.ok(cheap.staleHits <= 1 && dear.staleHits <= 1);
		assert.ok(cheap.rendersPerHour < dear.rendersPerHour);
		assert.deepEqual([cheap.checks > 0, dear.checks], [true, 0]);
	});
});
