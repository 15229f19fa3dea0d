import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { describe, test } from 'node:test';
import { parse } from 'yaml';
import { accept, listAccidents } from '../../plugin/accidents/inquiries.ts';
import { countRemaining } from '../../plugin/invalidation/remaining.ts';
import { setPaused } from '../../plugin/jobs/pauses.ts';
import { holdPresence } from '../../plugin/jobs/presence.ts';
import { failingHosts } from '../../plugin/lists/failures.ts';
import { readOverview } from '../../plugin/status/overview.ts';
import { RISK_KINDS } from '../../protocol/risks.ts';
import { Rig } from '../support/rig.ts';
import { DAY, MINUTE, nameOf, range, SECOND, urlOf } from '../support/samples.ts';
import { goodPage, refusal, Site } from '../support/site.ts';

const kindsOf = async (rig) => (await readOverview(rig.context)).risks.map(({ kind }) => kind);
const attend = (rig) => rig.memory.stats.expectRenderer('worker', 30 * DAY);
const failure = (error) => ({ outcome: 'error', error });

describe('risks to crawlers', () => {
	test('docs/alerts.yml has an alert for each kind', () => {
		const [{ rules }] = parse(readFileSync(new URL('../../docs/alerts.yml', import.meta.url), 'utf8')).groups;
		const kinds = rules.flatMap(({ expr }) => /^render_sweep_risk\{kind="(.*)"\} == 1$/.exec(expr)?.[1] ?? []);
		assert.deepEqual(kinds, [...RISK_KINDS]);
	});

	test('a renderer is missed once it hangs up, though it holds a lease, and that comes before all else', async () => {
		const rig = await Rig.start();
		assert.deepEqual(await kindsOf(rig), ['no-renderer']);
		let isGone = false;
		const presence = holdPresence(rig.context, 'worker', () => isGone);
		await rig.schedule('held');
		assert.equal(rig.context.claims.claim({ limit: 1, worker: 'worker' }).length, 1);
		assert.deepEqual(await kindsOf(rig), []);
		isGone = true;
		await presence;
		await setPaused(rig.context, {}, true);
		assert.deepEqual(await kindsOf(rig), ['no-renderer', 'paused']);
	});

	test('one that freezes is missed within half a minute, and one that only claims after two', async () => {
		const rig = await Rig.start();
		const presence = holdPresence(rig.context, 'frozen', () => false);
		rig.context.claims.claim({ limit: 1, worker: 'other' });
		await rig.advance(30 * SECOND);
		await presence;
		assert.deepEqual(
			(await readOverview(rig.context)).renderers.map(({ isActive }) => isActive),
			[false, true],
		);
		await rig.advance(90 * SECOND);
		assert.deepEqual(await kindsOf(rig), ['no-renderer']);
	});

	test('the disk, the feed, a paused host and a spent budget are each named', async () => {
		const rig = await Rig.start({ adaptive: true });
		attend(rig);
		for (const [state, kinds] of [
			['low', ['disk-low']],
			['full', ['disk-full']],
			['failed', ['disk-full', 'feed-down']],
			['ok', []],
		]) {
			rig.context.disk = { status: { state, problem: 'Little room.' } };
			assert.deepEqual(await kindsOf(rig), kinds);
		}
		rig.context.disk = undefined;
		await rig.schedule('due');
		await setPaused(rig.context, { host: 'a.test' }, true);
		assert.deepEqual(await kindsOf(rig), ['host-held']);
		await setPaused(rig.context, { host: 'a.test' }, false);

		rig.memory.cadence.publishOutlook({ surveyedAt: rig.clock.now() });
		rig.memory.cadence.publishSteering({ isOverdrawn: true });
		assert.deepEqual(await kindsOf(rig), ['budget-spent']);
		assert.match((await readOverview(rig.context)).capacity.summary, /the render budget is spent/);
	});

	test("a host's latest error is that of its last attempt, and an excluded page is not failing", async () => {
		const rig = await Rig.start({ retryDelay: '1m' });
		attend(rig);
		for (const name of ['first', 'second']) {
			await rig.schedule(name);
			await rig.report(rig.claim(), failure(`${name} failed`));
			await rig.advance(40 * SECOND);
		}
		await rig.report(rig.claim(), failure('first failed again'));
		assert.equal((await failingHosts(rig.context)).hosts[0].lastError, 'first failed again');
		await rig.passes.tableStats();
		assert.deepEqual(await kindsOf(rig), ['failing']);
		rig.setOptions({ rules: [{ match: '*', exclude: true }] });
		assert.deepEqual([await kindsOf(rig), (await readOverview(rig.context)).failing], [[], 0]);
	});

	test('accidents stay on the time line, with how each ended', async () => {
		const site = await Site.start(range(30).map(String), { defaultInterval: '10m' });
		const accidents = async () =>
			(await listAccidents(site.rig.context)).accidents.map(({ cause, end }) => `${cause} ${end?.how}`);
		site.origin = () => refusal(404);
		await site.run(15 * MINUTE);
		assert.ok((await kindsOf(site.rig)).includes('accident'));
		assert.deepEqual(await accidents(), ['HTTP 404 undefined']);
		site.origin = goodPage;
		await site.run(10 * MINUTE);
		site.origin = () => refusal(404);
		await site.run(15 * MINUTE);
		await accept(site.rig.context, 'a.test');
		await site.restart();
		assert.deepEqual(await accidents(), ['HTTP 404 accepted', 'HTTP 404 recovered']);
	});
});

test("an invalidation's progress ends, names what is left, and is not set back by a later one", async () => {
	const site = await Site.start(['sale/fine', 'sale/broken', 'sale/hidden', 'other']);
	const { rig } = site;
	rig.setOptions({ rules: [{ match: '*hidden', exclude: true }] });
	async function invalidate(match) {
		await site.invalidate(match);
		await rig.passes.invalidations();
		await rig.settle();
	}
	await invalidate('/sale/*');
	const [{ id }] = rig.context.invalidations.all;
	assert.equal((await countRemaining(rig.context, id)).waiting, 2);
	for (const job of rig.claim()) await rig.report(job, nameOf(job) === 'fine' ? goodPage('fine') : failure('no'));
	const examples = [
		['sale/broken', 'failing'],
		['sale/hidden', 'excluded'],
	].map(([name, fate]) => ({ url: urlOf(name), deviceType: 'desktop', fate }));
	const ended = { done: 1, waiting: 0, failing: 1, excluded: 1, examples };
	assert.deepEqual(await countRemaining(rig.context, id), ended);
	await rig.schedule('sale/new', { nextRenderTime: rig.clock.now() });
	await invalidate('*');
	assert.deepEqual(await countRemaining(rig.context, id), ended);
});
