import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { toJobId } from '../../plugin/domain/job-id.ts';
import { explainRow } from '../../plugin/explain/explain.ts';
import { failuresToCsv } from '../../plugin/lists/csv.ts';
import { readOverview } from '../../plugin/status/overview.ts';
import { readSeries } from '../../plugin/status/metrics-sampler.ts';
import { MAX_RENDERERS } from '../../plugin/memory/stats/renderer-registry.ts';
import { releaseLeases } from '../../plugin/jobs/leases.ts';
import { setPaused } from '../../plugin/jobs/pauses.ts';
import { renderNow } from '../../plugin/schedule/schedule.ts';
import { Rig } from '../support/rig.ts';
import { DAY, HOUR, keyOf, MINUTE, range, SECOND, urlOf } from '../support/samples.ts';

const HOURLY = { effectiveInterval: HOUR };
const overview = (rig) => readOverview(rig.context, async () => []);
const explained = (rig, name, host) => explainRow(rig.context, keyOf(name, host));
const claimAs = (rig, worker, limit) =>
	rig.scheduler.context.claims.claim({ limit, worker }).map(({ token, key }) => ({ id: toJobId(token, key) }));
const assertNear = (actual, expected, share) =>
	assert.ok(Math.abs(actual - expected) <= expected * share, `${actual} is not near ${expected}`);

async function rigWith(count, rowOf, options) {
	const rig = new Rig(options);
	for (const index of range(count)) rig.put(`p${index}`, ...rowOf(index));
	await rig.settle();
	return rig;
}

describe('explain', () => {
	test('ranks are the order of the grants, render-now first', async () => {
		const cadence = (index) => ({ effectiveInterval: (1 + (index % 5)) * HOUR, fromSitemap: index % 3 === 0 });
		const rig = await rigWith(40, (index) => [1009 * index ** 2 + 7, cadence(index)]);
		await renderNow(rig.context, [{ url: urlOf('p1'), deviceType: 'desktop' }]);
		const pages = await Promise.all(range(40).map((index) => explained(rig, `p${index}`)));
		assert.ok(pages.every(({ state, isRankExact }) => state === 'ready' && isRankExact));
		assert.deepEqual(
			pages.toSorted((one, other) => one.rank - other.rank).map(({ cacheKey, rank }) => [rank, cacheKey]),
			rig.claim().map(({ key }, index) => [index + 1, key]),
		);
	});

	test('a large backlog is sampled, says so, and is not fooled by alternating cadences', async () => {
		const count = 60_000;
		const rig = await rigWith(count, (index) => [HOUR + count - index, { effectiveInterval: index % 2 ? HOUR : DAY }]);
		const page = await explained(rig, 'p0');
		assert.equal(page.isRankExact, false);
		assertNear(page.rank, count / 2, 0.03);
		const { lateness, approximate } = await overview(rig);
		assertNear(lateness.p95, 1.015, 0.01);
		assert.equal(lateness.max, 1.017);
		assert.match(approximate.lateness, /sample/);
	});

	test('a wait follows from the rank and the rate of grants', async () => {
		const rig = await rigWith(100, (index) => [HOUR - index]);
		assert.equal((await explained(rig, 'p99')).estimatedWaitMs, null);
		await rig.passes.sample();
		rig.claim(20);
		await rig.advance(10 * SECOND);
		assert.equal((await explained(rig, 'p99')).estimatedWaitMs, 40 * SECOND);
	});

	for (const [cause, options, bringAbout] of [
		['concurrency', { hostLimits: { '*': { concurrency: 1 } } }, (rig) => rig.claim(1)],
		['rate', { hostLimits: { '*': { perSecond: 1 } } }, (rig) => rig.claim(1)],
		['hold', {}, (rig) => rig.report(rig.claim(1), { statusCode: 429, headers: { 'retry-after': '60' } })],
		['outage', {}, (rig) => rig.report(rig.claim(15), { statusCode: 500 })],
		['host-paused', {}, (rig) => setPaused(rig.context, { host: 'a.test' }, true)],
		['node-paused', {}, (rig) => setPaused(rig.context, {}, true)],
	]) {
		test(`names the block: ${cause}`, async () => {
			const rig = await rigWith(20, (index) => [HOUR - index], options);
			await bringAbout(rig);
			const { state, blockedBy, reason } = await explained(rig, 'p19');
			assert.deepEqual([state, blockedBy.cause, rig.claim()], ['blocked', cause, []]);
			assert.ok(reason.includes(blockedBy.detail));
		});
	}

	for (const [cause, limit, words] of [
		['concurrency', { concurrency: 4 }, '4 leases'],
		['rate', { perSecond: 4 }, '4 a second'],
	]) {
		test(`names a ${cause} limit of which this node has no share`, async () => {
			const rig = await rigWith(1, () => [HOUR], { hostLimits: { 'a.test': limit } });
			rig.context.memory.shm.set.hosts.shareLimits();
			const { blockedBy } = await explained(rig, 'p0');
			const detail = `a.test has a limit of ${words}, and none of this node's share of it is free`;
			assert.deepEqual(blockedBy, { cause, detail, until: null });
		});
	}

	test('follows a page that is given up, and knows an invalid row', async () => {
		const rig = await rigWith(1, () => [0, HOURLY], { maxAttempts: 1 });
		await rig.report(rig.claim(), { outcome: 'error', error: 'no route' });
		const page = await explained(rig, 'p0');
		assert.deepEqual([page.state, page.nextSlot, page.estimatedWaitMs], ['waiting', rig.clock.now() + HOUR, HOUR]);
		assert.match(page.reason, /failed.*1 hour.*no route/);
		rig.put('broken', 0, { nextRenderTime: 'soon' });
		assert.equal((await explained(rig, 'broken')).state, 'invalid');
	});
});

describe('status', () => {
	test('the census counts every slot of the coming day, and parked rows at their recheck', async () => {
		const rig = await rigWith(1, () => [0]);
		await rig.report(rig.claim(), { outcome: 'non-indexable' });
		rig.put('quarterly', MINUTE, { effectiveInterval: 15 * MINUTE });
		rig.put('daily', -5.5 * HOUR);
		rig.put('later', -2 * DAY, HOURLY);
		await rig.settle();
		assert.equal((await overview(rig)).upcoming, null);
		await rig.passes.tableStats();
		await rig.advance(5 * SECOND);
		const { upcoming, capacity, approximate } = await overview(rig);
		assert.deepEqual(
			upcoming.hours,
			range(24).map((hour) => (hour === 5 ? 5 : 4)),
		);
		assert.deepEqual([upcoming.rows, upcoming.ageMs, approximate.upcoming], [4, 5000, 'counted 5 seconds ago']);
		assertNear(capacity.demandPerSecond, (96 + 1 + 24 + 1 / 7) / 86_400, 0.001);
	});

	test('each end of a lease is counted once, against its holder', async () => {
		const rig = await rigWith(10, () => [0]);
		const [done, failed, released] = claimAs(rig, 'one', 4);
		claimAs(rig, 'two', 2);
		await rig.report([done, done, { id: 'nonsense' }], { renderTime: 1500 });
		await rig.report(failed, { statusCode: 500, renderTime: 1e300 });
		await releaseLeases(rig.context, [released.id]);
		const brief = async () =>
			(await overview(rig)).renderers.map(({ id, leased, completed, failed }) => [id, leased, completed, failed]);
		assert.deepEqual(await brief(), [
			['one', 1, 1, 1],
			['two', 2, 0, 0],
		]);
		await rig.advance(11 * MINUTE);
		assert.deepEqual(await brief(), [
			['one', 0, 1, 2],
			['two', 0, 0, 2],
		]);
		const { meters } = rig.memory.shm;
		assert.deepEqual(meters.flow, { grants: 6, completed: 1, failed: 4, timedRenders: 2, renderSeconds: 1.5 });
		assert.deepEqual([meters.read().outcomes.released, meters.totals.duplicate, meters.totals.stale], [1, 1, 1]);
	});

	test('a full roster gives a newcomer the place of one who has left, and never that of a holder', async () => {
		const rig = await rigWith(1, () => [0]);
		for (const index of range(MAX_RENDERERS + 5)) claimAs(rig, `w${index}`, 1);
		await rig.advance(3 * MINUTE);
		claimAs(rig, 'é'.repeat(500), 1);
		const { renderers, rendererCounts } = await overview(rig);
		assert.deepEqual(rendererCounts, { known: MAX_RENDERERS, active: 2 });
		assert.ok(renderers.some(({ id }) => id === 'é'.repeat(64)));
		assert.equal((await explained(rig, 'p0')).lease.holder, 'w0');
	});

	test('of many hosts, those in trouble come first, and then the busiest', async () => {
		const rig = await rigWith(1003, (index) => [0, { host: `h${Math.min(index, 999)}.test` }]);
		await setPaused(rig.context, { host: 'h700.test' }, true);
		const { hosts, hostCounts, approximate, capacity } = await overview(rig);
		assert.match(capacity.summary, /host blocks 1 page\.$/);
		assert.deepEqual([hosts[0].host, hosts[1].host, hosts[1].due], ['h700.test', 'h999.test', 4]);
		assert.deepEqual(hostCounts, { known: 1000, paused: 1, held: 0, down: 0, suspect: 0 });
		assert.equal(approximate.hosts, '100 of 1,000 are listed');
	});
});

describe('capacity', () => {
	/** 1,200 pages, all due, ask for 10 renders a second. Each slot renders one page a second. */
	async function runFleet(slots, until) {
		const rig = await rigWith(1200, (index) => [index * 100, { effectiveInterval: 2 * MINUTE }]);
		await rig.passes.tableStats();
		const capacities = [];
		while (!until(rig, capacities.length)) {
			await rig.passes.sample();
			const jobs = rig.claim(slots);
			rig.clock.advance(SECOND);
			await rig.report(jobs);
			await rig.settle();
			capacities.push((await overview(rig)).capacity);
		}
		return { rig, capacities };
	}

	test('the forecast comes true', async () => {
		const { rig, capacities } = await runFleet(20, (rig) => rig.status.due <= 20);
		const { verdict, drainMs, slotsNeeded, slotsBusy } = capacities[9];
		assert.deepEqual([verdict, slotsNeeded, slotsBusy], ['catching-up', 10, 20]);
		assertNear(drainMs, (capacities.length - 10) * SECOND, 0.05);
		assert.equal(capacities.at(-1).verdict, 'keeping-up');
		assert.deepEqual(readSeries(rig.context, 4 * SECOND).completedPerSecond, [20, 20, 20]);
	});

	/** Daily pages, so that the demand is next to nothing. Each second, ten are rendered if any may be. */
	async function tick(rig, seconds, slots = 10) {
		for (const _ of range(seconds)) {
			await rig.passes.sample();
			const jobs = slots > 0 ? rig.claim(slots) : [];
			rig.clock.advance(SECOND);
			await rig.report(jobs);
			await rig.settle();
		}
		return (await overview(rig)).capacity;
	}

	for (const [what, lateMs, before] of [
		['a quiet spell', -90 * SECOND, (rig) => tick(rig, 90)],
		['a spell with no renderers', 0, (rig) => tick(rig, 90, 0)],
		[
			'a pause',
			0,
			async (rig) => {
				await setPaused(rig.context, {}, true);
				assert.equal((await tick(rig, 90)).drainMs, null);
				await setPaused(rig.context, {}, false);
			},
		],
	]) {
		test(`after ${what}, the time to drain is right or is not given`, async () => {
			const rig = await rigWith(805, (index) => [index < 5 ? HOUR : lateMs]);
			await rig.passes.tableStats();
			await tick(rig, 2, 1);
			await before(rig);
			const forecasts = [];
			for (const _ of range(20)) {
				const { drainMs, backlog } = await tick(rig, 1);
				if (drainMs !== null) forecasts.push(drainMs / ((backlog / 10) * SECOND));
			}
			assert.ok(forecasts.length >= 3);
			for (const share of forecasts) assertNear(share, 1, 0.25);
		});
	}

	test('the time to drain leaves out the pages of a paused host', async () => {
		const rig = await rigWith(1200, (index) => [HOUR - index, { host: index < 400 ? 'small.test' : 'large.test' }]);
		await rig.passes.tableStats();
		assertNear((await tick(rig, 10)).drainMs, 110 * SECOND, 0.05);
		await setPaused(rig.context, { host: 'large.test' }, true);
		const partly = await tick(rig, 1);
		assertNear(partly.drainMs, 29 * SECOND, 0.05);
		assert.match(partly.summary, /1,090 pages due, of which 290 will take/);
		await setPaused(rig.context, { host: 'small.test' }, true);
		const wholly = (await overview(rig)).capacity;
		assert.deepEqual([wholly.drainMs, wholly.summary.split(':')[0]], [null, 'Held up']);
	});

	test('a queue that is empty because its renders fail does not say that it keeps up', async () => {
		const rig = await rigWith(20, (index) => [0, { host: `h${index}.test` }]);
		await rig.passes.sample();
		await rig.report(rig.claim(), { statusCode: 500 });
		assert.match((await overview(rig)).capacity.summary, /^Failing/);
	});

	const FAILING = /^Failing: the last render of 4 pages failed\.$/;
	for (const [sound, host, verdict, summary] of [
		[0, 'a.test', 'failing', FAILING],
		[30, 'a.test', 'failing', FAILING],
		[300, 'a.test', 'keeping-up', /^Keeping up: .* But the last render of 4 pages failed\.$/],
		[300, 'a.test.example', 'failing', FAILING],
	]) {
		test(`4 pages that were given up, with ${sound} sound ones on ${host}, are named until they render`, async () => {
			const rig = await rigWith(4 + sound, (index) => (index < 4 ? [0, {}] : [-HOUR, { host }]), { maxAttempts: 1 });
			await rig.report(rig.claim(), { statusCode: 500 });
			for (const _ of range(3)) await rig.advance(MINUTE).then(() => rig.passes.sample());
			await rig.passes.tableStats();
			const { capacity } = await overview(rig);
			assert.deepEqual([capacity.backlog, capacity.failuresPerSecond, capacity.verdict], [0, 0, verdict]);
			assert.match(capacity.summary, summary);
			await rig.advance(DAY);
			await rig.drain();
			assert.match((await overview(rig)).capacity.summary, /^Keeping up: [^.]*\.$/);
		});
	}

	test('a fleet that sleeps between claims, and empties the queue each time, keeps up', async () => {
		const rig = await rigWith(120, (index) => [-index * SECOND, { effectiveInterval: 2 * MINUTE }]);
		await rig.passes.tableStats();
		for (const second of range(100)) {
			if (second % 15 === 0) await rig.report(rig.claim());
			await rig.passes.sample();
			if (second > 15) assert.equal((await overview(rig)).capacity.verdict, 'keeping-up');
			await rig.advance(SECOND);
		}
	});

	test('too small a fleet never drains, and the log says so once', async () => {
		const { rig, capacities } = await runFleet(4, (_rig, seconds) => seconds === 200);
		assert.deepEqual([capacities.at(-1).verdict, capacities.at(-1).drainMs], ['falling-behind', null]);
		assert.equal(rig.warnings.length, 1);
		assert.match(rig.warnings[0], /outgrows.*takes 10 renderer slots/);
	});
});

test('text in CSV stays text', () => {
	const failure = { url: 'https://a.test/a,b', deviceType: '@x', failingSince: 1, attempts: 0, nextAttemptAt: 2 };
	assert.equal(
		failuresToCsv([{ ...failure, lastError: '=SUM("a")\nb' }]).split('\r\n')[1],
		`"https://a.test/a,b","'@x",1,0,2,"'=SUM(""a"")\nb"`,
	);
});
