import assert from 'node:assert/strict';
import { test } from 'node:test';
import { ServingMemory } from '../../plugin/memory/index.ts';
import { completeJobs } from '../../plugin/jobs/complete-jobs.ts';
import { removePages } from '../../plugin/schedule/schedule.ts';
import { dropEndedVerdicts, dropOrphanHits } from '../../plugin/serving/cleanup.ts';
import { PageCache } from '../../plugin/serving/page-cache.ts';
import { PageServer } from '../../plugin/serving/page-server.ts';
import { LOGGED_PER_CRAWLER } from '../../protocol/serving.ts';
import { Rig } from '../support/rig.ts';
import { HOUR, keyOf, MINUTE, range, SECOND, urlOf } from '../support/samples.ts';
import { goodPage, refusal, Site } from '../support/site.ts';

const options = { serving: { hosts: ['a.test'], tokens: ['secret'], missTimeout: 0 }, defaultInterval: '1h' };
const openMemory = () => ServingMemory.open((byteLength) => new SharedArrayBuffer(byteLength), 1);

async function start() {
	const rig = await Rig.start(options);
	rig.context.servingMemory = openMemory();
	const finish = (result) => completeJobs(rig.context, [{ id: rig.claim()[0].id, ...result }]);
	await rig.schedule('page', { nextRenderTime: rig.clock.now() });
	return { rig, finish };
}

const PAGE = { outcome: 'rendered', content: Buffer.from('<p>Kettle') };

test('a hit needs neither the scheduler nor its memory', async () => {
	const { rig, finish } = await start();
	await finish(PAGE);
	rig.memory.shm.lock.abandon();
	const server = new PageServer(rig.context, () => assert.fail('the scheduler was asked for'));
	const { result, servable } = await server.serve(`${urlOf('page')}?gclid=1`, 'desktop');
	assert.deepEqual([result, servable.content], ['hit', PAGE.content]);
});

test("an outsider's write of a row ends its cache entry, and so does a page that arrives after its row", async () => {
	const { rig, finish } = await start();
	await finish(PAGE);
	await rig.settle();
	const server = new PageServer(rig.context, async () => rig.context);
	const serve = () => server.serve(urlOf('page'), 'desktop');
	assert.equal((await serve()).result, 'hit');
	rig.clock.advance(1);
	rig.put('page', 2 * HOUR, { renderGrantedAt: rig.clock.now() });
	await rig.settle();
	assert.equal((await serve()).result, 'stale');

	const stored = JSON.parse(JSON.stringify(await rig.store.pages.read(keyOf('page'))));
	await rig.store.pages.write(keyOf('page'), { ...stored, digest: 'new' }, Buffer.from('<p>Teapot'));
	rig.clock.advance(1000);
	assert.equal(String((await serve()).servable.content), '<p>Teapot');
});

test('a page whose renders keep failing goes stale, although its row moves on', async () => {
	const { rig, finish } = await start();
	rig.setOptions({ maxAttempts: 1, serving: options.serving });
	await finish(PAGE);
	const server = new PageServer(rig.context, async () => rig.context);
	const results = [];
	for (const _ of range(3)) {
		await rig.advance(HOUR);
		await finish({ outcome: 'error' });
		results.push((await server.serve(urlOf('page'), 'desktop')).result);
	}
	assert.deepEqual(results, ['hit', 'hit', 'stale']);
});

for (const [statusCode, isKept] of [
	[301, true],
	[302, false],
]) {
	test(`the ${statusCode} of a row is ${isKept ? 'kept' : 'deleted'} after five minutes`, async () => {
		const { rig, finish } = await start();
		await finish({ outcome: 'redirected', statusCode, redirectedTo: 'https://b.test/' });
		const hasVerdictAfter = async (durationMs) => {
			rig.clock.advance(durationMs);
			await dropEndedVerdicts(rig.context, rig.stop.signal);
			return (await rig.store.verdicts.read([keyOf('page')]))[0] !== undefined;
		};
		assert.deepEqual([await hasVerdictAfter(4 * MINUTE), await hasVerdictAfter(MINUTE)], [true, isKept]);
	});
}

test('the hits of a page go once its row has gone', async () => {
	const { rig } = await start();
	const [keys, hits] = [[keyOf('page'), keyOf('removed')], { hits: 1, firstHitAt: 1, lastHitAt: 1 }];
	await rig.store.hits.write(keys.map((key) => [key, hits]));
	await dropOrphanHits(rig.context, rig.stop.signal);
	assert.deepEqual(await rig.store.hits.read(keys), [hits, undefined]);
});

test('the cache keeps the latest answers that fit', () => {
	const cache = new PageCache(openMemory(), 1);
	const keys = range(30).map(String);
	for (const key of keys) cache.set(key, cache.stamp(key, 0), { content: Buffer.alloc(100_000) });
	assert.deepEqual(
		keys.filter((key) => cache.get(key, 0)),
		keys.slice(-10),
	);
});

test("the log keeps each crawler's latest requests, whatever another sends", () => {
	const { log } = openMemory();
	const request = { at: 1, result: 'hit', status: 200, ageMs: null, waitMs: 0, deviceType: 'desktop', userAgent: 'é' };
	log.add({ ...request, crawler: 'google', url: urlOf('kept') });
	for (const at of range(1000)) log.add({ ...request, at, crawler: 'other', url: urlOf('x'.repeat(5000)) });
	assert.deepEqual(log.read('google'), [{ ...request, sequence: 0, crawler: 'google', url: urlOf('kept') }]);
	assert.deepEqual(
		log.read('other').map(({ at }) => at),
		range(LOGGED_PER_CRAWLER).map((index) => 1000 - LOGGED_PER_CRAWLER + index),
	);
});

test('a verdict that a later render has ended does not come back when the row is removed', async () => {
	const site = await Site.start([]);
	site.origin = () => refusal(404);
	await site.rig.schedule('page', { interval: MINUTE, nextRenderTime: site.rig.clock.now() });
	await site.render();
	assert.equal((await site.get('page')).answer, '404 hit');
	site.origin = goodPage;
	await site.invalidate('/page');
	await site.rig.passes.invalidations();
	await site.run(SECOND);
	assert.equal((await site.get('page')).answer, '200 hit');
	await removePages(site.rig.context, [{ url: urlOf('page'), deviceType: 'desktop' }]);
	assert.equal((await site.get('page')).answer, 'timeout');
});

test('a request that follows a removal does not share the answer of one that read the page before', async () => {
	const { rig, finish } = await start();
	const turns = async () => {
		for (const _ of range(20)) await new Promise(setImmediate);
	};
	rig.clock.sleep = (durationMs) => new Promise((resolve) => durationMs < SECOND && setImmediate(resolve));
	let becomeReady;
	const ready = new Promise((resolve) => (becomeReady = resolve));
	const server = new PageServer(rig.context, () => ready);
	const earlier = server.serve(urlOf('page'), 'desktop');
	await turns();
	await finish(PAGE);
	const read = rig.holdAt('after page read');
	becomeReady(rig.context);
	await read.reached;
	await removePages(rig.context, [{ url: urlOf('page'), deviceType: 'desktop' }]);
	const later = server.serve(urlOf('page'), 'desktop');
	await turns();
	read.open();
	assert.deepEqual([(await earlier).result, (await later).result], ['hit', 'timeout']);
});

test('a suspect render is refused when it is sent again, though the clock has stepped back since its grant', async () => {
	const site = await Site.start(['page']);
	const { rig } = site;
	await rig.advance(HOUR);
	const [job] = rig.claim();
	rig.clock.wall -= 2 * HOUR;
	rig.store.hooks.pause = async (step) => assert.notEqual(step, 'before commit');
	const suspect = { content: Buffer.from('<p>Loading') };
	await assert.rejects(rig.report(job, suspect));
	rig.store.hooks.pause = async () => {};
	assert.deepEqual(await rig.report(job, suspect), ['accepted']);
	assert.deepEqual(rig.store.pagesByKey.get(keyOf('page')).content, goodPage('page').content);
});
