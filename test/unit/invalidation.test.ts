import assert from 'node:assert/strict';
import { test } from 'node:test';
import { invalidate, listInvalidations } from '../../plugin/invalidation/invalidate.ts';
import { MAX_INVALIDATIONS } from '../../protocol/limits.ts';
import { Rig } from '../support/rig.ts';
import { DAY, HOUR, keyOf, MIDNIGHT, nameOf, range, SECOND } from '../support/samples.ts';
import { standingOf } from '../../plugin/domain/standing.ts';
import { freshnessOf, lookUp } from '../../plugin/serving/look-up.ts';
import { audit } from '../../plugin/sweep/audit.ts';

const PAGE = { statusCode: 200, content: Buffer.from('<p>text') };

/** A second passes on either side, so that no grant shares its millisecond. */
async function send(rig, match, purge = false) {
	rig.clock.advance(SECOND);
	await invalidate(rig.context, rig.clock, match, purge);
	rig.clock.advance(SECOND);
}

async function walk(rig) {
	while ((await rig.passes.invalidations()) === 0);
	await rig.settle();
}

async function rendered(names, options) {
	const rig = await Rig.start(options);
	for (const name of names) await rig.schedule(name, { nextRenderTime: MIDNIGHT });
	await rig.report(rig.claim(), PAGE);
	return rig;
}

async function validityOf({ context, store }, name) {
	await context.invalidations.poll();
	const page = await store.pages.read(keyOf(name));
	const holdings = { key: keyOf(name), row: undefined, page };
	return page && standingOf(holdings, context.invalidations.current, context.options(), page.renderedAt);
}

// The steps of one render, and of an invalidation's walk, in every order that they can come in.
for (const [steps, isRenderedAgain] of [
	['grant result invalidate walk', true],
	['grant invalidate result walk', true],
	['grant invalidate walk result', true],
	['invalidate grant result walk', false],
	['invalidate grant walk result', false],
	['invalidate walk grant result', false],
]) {
	for (const isFirstRender of [true, false]) {
		test(`${steps}: a ${isFirstRender ? 'first' : 'later'} render ${isRenderedAgain ? 'is repeated' : 'counts'}`, async () => {
			const rig = await Rig.start();
			await rig.schedule('page', { nextRenderTime: MIDNIGHT });
			if (!isFirstRender) await rig.report(rig.claim(), PAGE).then(() => rig.advance(DAY));
			const slot = rig.clock.now() + DAY;
			let jobs;
			const actions = {
				grant: () => (jobs = rig.claim()),
				result: async () => assert.deepEqual(await rig.report(jobs, PAGE), ['accepted']),
				invalidate: () => send(rig, '/page', true),
				walk: () => walk(rig),
			};
			for (const step of steps.split(' ')) await actions[step]();
			assert.equal(await validityOf(rig, 'page'), isRenderedAgain ? 'purged' : 'fresh');
			await rig.settle();
			assert.deepEqual(await rig.drain(), isRenderedAgain ? ['page'] : []);
			assert.equal(rig.row('page').nextRenderTime, slot);
		});
	}
}

test('invalidated rows join the ordinary order, within host limits', async () => {
	const rig = await rendered(['a', 'b'], { hostLimits: { '*': { concurrency: 2 } } });
	rig.put('overdue', HOUR);
	await send(rig, '*');
	await walk(rig);
	const names = rig.claim().map(nameOf);
	assert.deepEqual([names.length, names[0], rig.status.due], [2, 'overdue', 1]);
});

test('a page that keeps failing stays stale, and waits for its slot', async () => {
	const rig = await rendered(['page'], { maxAttempts: 1 });
	await send(rig, '/page');
	await walk(rig);
	await rig.report(rig.claim(), { outcome: 'error' });
	assert.deepEqual([await validityOf(rig, 'page'), rig.row('page').nextRenderTime], ['invalidated', MIDNIGHT + DAY]);
});

test('a walk goes on from its checkpoint after a crash, and makes no row due twice', async () => {
	const crashed = await rendered(range(900));
	await send(crashed, '/*');
	// Each commit takes long enough to end the step.
	crashed.store.hooks.pause = async (step) => void (step === 'before update' && crashed.clock.advance(SECOND));
	await crashed.passes.invalidations();
	crashed.store.hooks.pause = async () => {};
	const [{ queued, isApplied }] = (await listInvalidations(crashed.context)).invalidations;
	assert.deepEqual([queued, isApplied], [500, false]);
	const first = await crashed.drain();

	const rig = await crashed.restart();
	await walk(rig);
	assert.deepEqual([...first, ...(await rig.drain())].toSorted(), range(900).map(String).toSorted());
	const [done] = (await listInvalidations(rig.context)).invalidations;
	assert.deepEqual([done.queued, done.isApplied], [900, true]);
});

test('two walks that overlap write the rows that are left only once', async () => {
	const rig = await rendered(range(900));
	await send(rig, '/*');
	rig.store.hooks.pause = async (step) => void (step === 'before update' && rig.clock.advance(SECOND));
	await rig.passes.invalidations();
	await send(rig, '*', true);
	await walk(rig);
	const { invalidations } = await listInvalidations(rig.context);
	assert.deepEqual(
		invalidations.map(({ queued }) => queued),
		[900, 500],
	);
	assert.ok(range(900).every((name) => rig.row(name).purgedAt === invalidations[0].at));
});

test('an old invalidation is forgotten, and the pages that were never rendered again keep its effect', async () => {
	const rig = await rendered(['stale', 'purged', 'untouched']);
	const verdict = { statusCode: 200, headers: {}, at: MIDNIGHT, grantedAt: MIDNIGHT, isConfirmed: true };
	await rig.store.verdicts.write(
		['purged-noindex', 'stale-noindex', 'untouched'].map((name) => [keyOf(name), verdict]),
	);
	await send(rig, '/stale*');
	await send(rig, '/purged*', true);
	await walk(rig);
	await rig.advance(3 * DAY);
	await walk(rig);
	const validities = () => Promise.all(['stale', 'purged', 'untouched'].map((name) => validityOf(rig, name)));
	assert.deepEqual(await validities(), ['invalidated', undefined, 'fresh']);
	assert.deepEqual(await rig.store.verdicts.read([keyOf('purged-noindex'), keyOf('untouched')]), [undefined, verdict]);
	assert.deepEqual([rig.context.invalidations.all, rig.store.checkpointsByName.size], [[], 0]);
	const { servable } = await lookUp(rig.context, keyOf('stale-noindex'));
	assert.equal(freshnessOf(rig.context, servable, verdict.at), 'stale');
	await rig.report(rig.claim(), PAGE);
	assert.deepEqual(await validities(), Array(3).fill('fresh'));
});

for (const purge of [true, false]) {
	test(`a read that outlasts ${purge ? 'a purge' : 'an invalidation'} is still judged by it`, async () => {
		const rig = await rendered(['page']);
		await send(rig, '/page', purge);
		await rig.context.invalidations.refresh();
		const { servable } = await lookUp(rig.context, keyOf('page'));
		await walk(rig);
		await rig.advance(3 * DAY);
		await walk(rig);
		await rig.context.invalidations.poll();
		assert.deepEqual(rig.context.invalidations.all, []);
		assert.equal(freshnessOf(rig.context, servable, MIDNIGHT), purge ? undefined : 'stale');
	});
}

test('past the limit an invalidation is refused, until older ones have been retired', async () => {
	const rig = await rendered(['page']);
	const old = range(MAX_INVALIDATIONS).map((at) => ({ id: String(at).padStart(15, '0'), match: '/old', at }));
	await rig.store.invalidations.add(old);
	await assert.rejects(send(rig, '/page'), { status: 429 });
	await walk(rig);
	await rig.advance(5 * SECOND);
	await rig.context.invalidations.poll();
	await send(rig, '/page');
	assert.equal(await validityOf(rig, 'page'), 'invalidated');
});

test('an invalidation holds at once, though the clock has stepped forward since it was made', async () => {
	const { context, clock } = await rendered(['page']);
	await invalidate(context, clock, '/page', true);
	clock.wall += HOUR;
	await context.invalidations.refresh();
	assert.equal(context.invalidations.all.length, 1);
});

test('an invalidation is kept while a job from before it is out', async () => {
	const rig = await Rig.start();
	await rig.schedule('page', { nextRenderTime: MIDNIGHT });
	const jobs = rig.claim();
	await send(rig, '/page', true);
	await walk(rig);
	rig.clock.wall += 3 * DAY;
	await walk(rig);
	await rig.report(jobs, PAGE);
	rig.clock.advance(5 * SECOND);
	assert.equal(await validityOf(rig, 'page'), 'purged');
});

test('a result whose lease had lapsed is stale if its page was purged since the grant', async () => {
	const rig = await Rig.start();
	await rig.schedule('a', { nextRenderTime: MIDNIGHT });
	const jobs = rig.claim();
	await rig.advance(HOUR);
	await send(rig, '/*', true);
	await walk(rig);
	assert.deepEqual(await rig.report(jobs, PAGE), ['stale']);
	assert.equal(await rig.store.pages.read(keyOf('a')), undefined);
	await rig.advance(HOUR);
	assert.deepEqual(await rig.drain(), ['a']);
});

for (const [why, lateMs, count, status] of [
	['is stale after a day', DAY + SECOND, 0, 'stale'],
	['is stale after so many invalidations that one may be retired', HOUR, MAX_INVALIDATIONS / 4, 'stale'],
	['counts before either', HOUR, MAX_INVALIDATIONS / 4 - 1, 'accepted'],
]) {
	test(`a page whose lease had lapsed ${why}`, async () => {
		const rig = await Rig.start();
		await rig.schedule('a', { nextRenderTime: MIDNIGHT });
		const jobs = rig.claim();
		await rig.advance(lateMs);
		for (const _ of range(count)) await invalidate(rig.context, rig.clock, '/other', false);
		assert.deepEqual(await rig.report(jobs, PAGE), [status]);
	});
}

test("a late page does not replace a later grant's verdict, though its row has forgotten that", async () => {
	const rig = await Rig.start({ serving: { hosts: ['a.test'], tokens: ['token'] } });
	await rig.schedule('a', { nextRenderTime: MIDNIGHT });
	const late = rig.claim();
	await rig.advance(HOUR);
	const lapsed = rig.row('a');
	await rig.advance(HOUR);
	assert.deepEqual(await rig.report(rig.claim(), { outcome: 'non-indexable', statusCode: 404 }), ['accepted']);
	rig.store.commit(keyOf('a'), lapsed);
	await rig.settle();
	assert.deepEqual(await rig.report(late, PAGE), ['stale']);
	assert.equal((await lookUp(rig.context, keyOf('a'))).servable.statusCode, 404);
});

test('after a step back of the clock, a most-hit page is not granted early, and holds up no other', async () => {
	const rig = await rendered(['most-hit']);
	rig.put('overdue', SECOND);
	await rig.store.hits.write([[keyOf('most-hit'), { hits: 1 }]]);
	await send(rig, '/most-hit');
	await walk(rig);
	rig.clock.wall = rig.row('most-hit').nextRenderTime - 1;
	assert.deepEqual(rig.claim().map(nameOf), ['overdue']);
	assert.equal(await audit(rig.scheduler.context, { isBehindOn: () => false }), 0);
	rig.clock.advance(1);
	assert.deepEqual(rig.claim().map(nameOf), ['most-hit']);
});

for (const readyCapacity of [5000, 1000]) {
	test(`the most-hit pages are granted first, whatever their cadence and the backlog, in a memory of ${readyCapacity}`, async () => {
		const rig = await Rig.start({ readyCapacity });
		const names = range(2000).map((index) => `page-${index}`);
		const hitsOf = (index) => (index * 7919) % names.length;
		for (const [index, name] of names.entries()) {
			const lastRenderedAt = index % 8 === 0 ? undefined : MIDNIGHT - 2 * DAY;
			const fields = { lastRenderedAt, effectiveInterval: [1, 7, 90][index % 3] * DAY };
			rig.put(name, index % 4 === 0 ? DAY : -DAY, fields);
		}
		await rig.store.hits.write(names.map((name, index) => [keyOf(name), { hits: hitsOf(index) }]));
		await rig.settle();
		await send(rig, '/page-*');
		// Every look at the clock ends a step, so the walk goes on from each of its places.
		const { monotonic } = rig.clock;
		rig.clock.monotonic = () => (rig.clock.elapsed += 200);
		await rig.passes.invalidations();
		const firstMarked = names.filter((name) => rig.store.rows.get(keyOf(name)).invalidatedAt);
		assert.ok(firstMarked.length < names.length);
		await walk(rig);
		rig.clock.monotonic = monotonic;

		const best = names.filter((_, index) => hitsOf(index) >= names.length - 20).toSorted();
		assert.ok(best.every((name) => firstMarked.includes(name)));
		const jobs = rig.claim(20);
		assert.deepEqual(jobs.map(nameOf).toSorted(), best);
		await rig.report(jobs, PAGE);
		assert.ok(best.every((name) => !rig.store.rows.get(keyOf(name)).headStart));
		assert.equal((await listInvalidations(rig.context)).invalidations[0].queued, names.length);
	});
}

test('a page that is an interval late waits for no more than a twentieth of the invalidated ones', async () => {
	const rig = await Rig.start();
	const names = range(400).map((index) => `page-${index}`);
	for (const name of names) rig.put(name, -DAY, { lastRenderedAt: MIDNIGHT - DAY });
	rig.put('late', DAY);
	await rig.store.hits.write(names.map((name, index) => [keyOf(name), { hits: 1e6 + index }]));
	await send(rig, '/page-*');
	await walk(rig);
	assert.ok(rig.claim(21).map(nameOf).includes('late'));
});
