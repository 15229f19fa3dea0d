import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { renderSettingsOf } from '../../plugin/domain/rules.ts';
import { claim } from '../../plugin/jobs/claim.ts';
import { find } from '../../plugin/schedule/find.ts';
import { explainRow } from '../../plugin/explain/explain.ts';
import { parseOptions } from '../../protocol/options.ts';
import { Rig } from '../support/rig.ts';
import { DAY, HOUR, keyOf, MIDNIGHT, MINUTE, nameOf, range, SECOND, urlOf } from '../support/samples.ts';

/** Has the service note an edit, and waits out the time that it leaves the other threads. */
async function edit(rig, rules) {
	rig.setOptions({ rules });
	await rig.passes.rules();
	rig.clock.advance(SECOND);
}

async function finish(rig) {
	while ((await rig.passes.rules()) === 0);
	await rig.settle();
}

test("a page's own cadence comes first, then its rule's, then its sitemap's, then the default", async () => {
	const rig = await Rig.start({ rules: [{ match: '/first-wins' }, { match: '/*', interval: '6h' }] });
	await rig.schedule('own', { interval: HOUR });
	await rig.schedule('own', { interval: DAY, fromSitemap: true });
	await rig.schedule('listed', { interval: 2 * HOUR, fromSitemap: true });
	await rig.schedule('bare');
	await rig.schedule('first-wins');
	rig.put('format-1-own', 0, { effectiveInterval: HOUR });
	rig.put('format-1-listed', 0, { effectiveInterval: 2 * HOUR, fromSitemap: true });
	const cadences = (...names) =>
		Promise.all(
			names.map(async (name) => {
				const { interval, intervalSource } = await explainRow(rig.context, keyOf(name));
				return `${interval / HOUR} ${intervalSource}`;
			}),
		);
	assert.deepEqual(await cadences('own', 'format-1-own', 'first-wins'), ['1 row', '1 row', '24 defaultInterval']);
	assert.deepEqual(await cadences('listed', 'format-1-listed', 'bare'), Array(3).fill('6 rule'));
	await rig.settle();
	await rig.drain();
	assert.equal(rig.row('format-1-listed').nextRenderTime, MIDNIGHT + 6 * HOUR);
	rig.setOptions({ rules: [] });
	assert.deepEqual(await cadences('listed', 'bare'), ['2 sitemap', '24 defaultInterval']);
	await rig.schedule('own', { clearInterval: true });
	assert.deepEqual(await cadences('own'), ['24 sitemap']);
	await rig.schedule('own', { interval: 2 * HOUR, fromSitemap: true });
	assert.deepEqual(await cadences('own'), ['2 sitemap']);
});

test('a job tells the browser what its rule says, and what follows from serving', () => {
	const rules = [{ match: '/app/*', waitFor: '#app', block: '*/ads/*', keepScripts: true }];
	const serving = { hosts: ['a.test'], tokens: ['a-long-secret-token'] };
	const sent = (options, url) => JSON.parse(JSON.stringify(renderSettingsOf(parseOptions(options), url) ?? null));
	const ofRule = { waitFor: '#app', block: ['*/ads/*'], keepScripts: true };
	assert.equal(sent({ rules }, urlOf('plain')), null);
	assert.deepEqual(sent({ rules }, urlOf('app/1')), ofRule);
	assert.deepEqual(sent({ rules, serving }, urlOf('app/1')), {
		...ofRule,
		forCrawlers: true,
		allowedHosts: ['a.test'],
	});
	assert.deepEqual(sent({ rules, serving }, urlOf('plain', 'b.test')), { forCrawlers: true });
});

describe('an edit of the rules', () => {
	const hourly = [{ match: '/*', interval: '1h' }];
	const waiting = (rig, name, fields) => rig.put(name, -DAY, { slotAnchor: MIDNIGHT + 30 * MINUTE, ...fields });

	test('excludes a due row from the next claim on, and gives it back when it is undone', async () => {
		const rig = await Rig.start();
		for (const name of ['cart', 'page']) await rig.schedule(name);
		await rig.settle();
		await edit(rig, [{ match: '/cart*', exclude: true }]);
		const jobs = await claim(rig.context, { limit: 10 }, 'http://127.0.0.1');
		assert.deepEqual(jobs.map(nameOf), ['page']);
		await finish(rig);
		assert.deepEqual([rig.status.due, rig.status.invalid, rig.row('cart').attempts ?? 0], [0, 0, 0]);
		await edit(rig, []);
		await finish(rig);
		assert.deepEqual(rig.claim().map(nameOf), ['cart']);
	});

	test('moves a row to its first new slot, unless it is leased, parked, sooner or has its own cadence', async () => {
		const rig = await Rig.start();
		waiting(rig, 'moved', { adaptedInterval: 2 * DAY });
		waiting(rig, 'own', { effectiveInterval: DAY });
		waiting(rig, 'parked', { parkedUntil: MIDNIGHT + DAY, occurrence: MIDNIGHT + DAY });
		waiting(rig, 'sooner', { nextRenderTime: MIDNIGHT + 20 * MINUTE });
		rig.put('leased', -500, { slotAnchor: MIDNIGHT + 100 });
		await edit(rig, hourly);
		await rig.settle();
		const jobs = rig.claim();
		await finish(rig);
		const minutesOf = (name) => (rig.row(name).nextRenderTime - MIDNIGHT) / MINUTE;
		assert.deepEqual(['moved', 'own', 'parked', 'sooner'].map(minutesOf), [30, 1440, 1440, 20]);
		assert.equal((await explainRow(rig.context, keyOf('moved'))).interval, HOUR);
		assert.deepEqual(await rig.report(jobs), ['accepted']);
	});

	test('first moves the rows that will be due soon, and finishes after a crash', async () => {
		const rig = await Rig.start();
		waiting(rig, 'later');
		waiting(rig, 'soon', { slotAnchor: MIDNIGHT + MINUTE });
		await edit(rig, hourly);
		await rig.passes.rules();
		assert.deepEqual(
			[rig.row('soon').nextRenderTime, rig.row('later').nextRenderTime],
			[MIDNIGHT + MINUTE, MIDNIGHT + DAY],
		);
		await finish(await rig.restart());
		assert.equal(rig.row('later').nextRenderTime, MIDNIGHT + 30 * MINUTE);
	});

	test('is applied once, also if it was made while the node was stopped', async () => {
		const stopped = await Rig.start();
		for (const index of range(600)) waiting(stopped, index);
		const rig = await stopped.restart({ rules: hourly });
		await edit(rig, hourly);
		await finish(rig);
		assert.ok(range(600).every((index) => rig.row(index).nextRenderTime === MIDNIGHT + 30 * MINUTE));
		waiting(rig, 'chosen');
		const again = await rig.restart();
		await edit(again, hourly);
		await finish(again);
		assert.ok(rig.row('chosen').nextRenderTime > MIDNIGHT + DAY);
	});

	test('to keepQuery finds a row by its new normal form', async () => {
		const rig = await Rig.start();
		await rig.schedule('shoe?colour=red&ref=1');
		await edit(rig, [{ match: '/shoe*', keepQuery: 'colour' }]);
		await finish(rig);
		assert.equal((await find(rig.context, urlOf('shoe?colour=red'))).rows[0].url, urlOf('shoe?colour=red&ref=1'));
	});
});
