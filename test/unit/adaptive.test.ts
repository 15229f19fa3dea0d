import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { freshShareAt } from '../../protocol/cadence.ts';
import { hashText } from '../../protocol/hash.ts';
import { requestRender } from '../../plugin/domain/transitions.ts';
import { slotAfter } from '../../plugin/domain/slots.ts';
import { AdaptiveSite, namesOf } from '../support/adaptive-site.ts';
import { seededRandom } from '../support/random.ts';
import { DAY, HOUR, keyOf, nameOf, range, SECOND } from '../support/samples.ts';

const BUSY = namesOf('busy', 10);
const STILL = namesOf('still', 50);
const ALL = [...BUSY, ...STILL];

const costOf = (looks) => looks.reduce((sum, { cost }) => sum + cost, 0);
const looksEach = (looks, names) => looks.filter(({ name }) => names.includes(name)).length / names.length;

function assertNear(found, expected, share, what = 'the figure') {
	assert.ok(Math.abs(found / expected - 1) <= share, `${what} is ${found}, not within ${share} of ${expected}`);
}

/** The busy pages change four times in each configured interval. Every page has a new nonce and timestamp each time. */
async function learnedSite(options, unit = DAY) {
	const site = await AdaptiveSite.start(ALL, options, unit);
	site.textOf = (name, now) => (BUSY.includes(name) ? `price ${Math.floor((now * 4) / unit) % 1000}` : 'the same');
	await site.run(6);
	return site;
}

describe('intervals', () => {
	for (const [scale, unit] of Object.entries({ days: DAY, seconds: 24 * SECOND })) {
		test(`pages that change take renders from those with only a new nonce and timestamp, at ${scale}`, async () => {
			const looks = await (await learnedSite({}, unit)).run(6);
			assert.ok(looksEach(looks, BUSY) > 4 * looksEach(looks, STILL));
			assertNear(looks.length, 6 * ALL.length, 0.07, 'the count of renders');
		});
	}

	test('explain gives both intervals and the reason, and the stored page knows when it is due', async () => {
		const site = await learnedSite();
		const [busy, still] = [await site.explain(BUSY[0]), await site.explain(STILL[0])];
		assert.ok(busy.interval < DAY / 2 && still.interval > DAY, `${busy.interval} and ${still.interval}`);
		assert.deepEqual([still.configuredInterval, still.nextSlot], [DAY, still.nextRenderTime]);
		assert.match(busy.intervalReason, /It changes about every \d+ hours\. The budget gives it a look every \d+ hours/);
		assert.match(still.intervalReason, /no hits .* has not changed in \d days/);
		assert.match(still.reason, /Adaptive cadence has changed its interval from 1 day to/);
		assert.equal(site.rig.store.pagesByKey.get(keyOf(STILL[0])).head.dueAt, still.nextRenderTime);
	});

	test("a page with a cadence of its own stays on its slots, and a rule's bounds hold", async () => {
		const site = await learnedSite({ rules: [{ match: `/${BUSY[1]}`, minInterval: '20h' }] });
		await site.add([STILL[0], BUSY[0]], { interval: DAY });
		assert.ok(site.rig.row(STILL[0]).nextRenderTime <= site.now + DAY);
		await site.run(1);
		const looks = await site.run(2);
		assert.deepEqual([looksEach(looks, [STILL[0]]), looksEach(looks, [BUSY[0]])], [2, 2]);
		assert.match((await site.explain(BUSY[0])).intervalReason, /a cadence of its own/);
		assert.equal((await site.explain(BUSY[1])).interval, 20 * HOUR);
	});

	test('a lower maxInterval reaches the pages that are waiting', async () => {
		const site = await learnedSite({ adaptive: { rendersPerHour: 0.5 } });
		assert.ok(STILL.some((name) => site.rig.row(name).nextRenderTime > site.now + 2 * DAY));
		await site.setOptions({ maxInterval: 2 * DAY });
		for (const name of STILL) assert.ok(site.rig.row(name).nextRenderTime <= site.now + 2 * DAY, name);
	});

	test('a page that fails for good, or redirects, goes back to its configured slots', async () => {
		const { rig } = await learnedSite({ maxAttempts: 1 });
		await rig.advance(DAY);
		const [failing, redirected] = rig.claim(2);
		await rig.report(failing, { outcome: 'error' });
		await rig.report(redirected, { outcome: 'redirected', statusCode: 302 });
		for (const row of [failing, redirected].map((job) => rig.row(nameOf(job)))) {
			assert.deepEqual(
				[row.adaptedInterval ?? null, row.nextRenderTime],
				[null, slotAfter(row.slotAnchor, DAY, rig.clock.now())],
			);
		}
	});

	test('a row whose learned field is not ours is learned anew', async () => {
		const site = await learnedSite();
		const damaged = ['', 'text', 'some words '.repeat(20), '/'.repeat(92), 'A'.repeat(92), 7];
		for (const [index, learned] of damaged.entries()) {
			site.rig.store.commit(keyOf(BUSY[index]), { ...site.rig.row(BUSY[index]), learned });
		}
		const looks = await site.run(6);
		assertNear(looks.length, 6 * ALL.length, 0.1, 'the count of renders');
		assert.ok((await site.explain(BUSY[0])).interval < DAY);
	});
});

describe('the budget', () => {
	const PAGES = namesOf('page', 240);
	const adaptive = { rendersPerHour: 10 };

	test('holds on each day of an import and a restart, and render-now passes a page that waits for it', async () => {
		const site = await AdaptiveSite.start(PAGES, { adaptive });
		await site.run(3);
		await site.add(namesOf('new', 300));
		const firstHalf = await site.run(0.5);
		assert.equal((await site.explain('new-299')).blockedBy?.cause, 'budget');
		await site.restart();
		assertNear(firstHalf.length + (await site.run(0.5)).length, 240, 0.07, 'the first day');

		const key = keyOf(PAGES[0]);
		await site.rig.writer.write([{ key, change: (row) => requestRender(key, row, undefined, site.now) }]);
		const jobs = site.rig.claim();
		assert.deepEqual(jobs.map(nameOf), [PAGES[0]]);
		await site.rig.report(jobs);
		for (const day of [2, 3, 4, 5]) assertNear((await site.run(1)).length, 240, 0.1, `day ${day}`);
		assert.equal(new Set(site.looks.map(({ name }) => name)).size, 540);
	});

	test('follows an edit, up and down', async () => {
		const site = await AdaptiveSite.start(PAGES, { adaptive });
		await site.run(2);
		for (const rendersPerHour of [30, 5]) {
			await site.setOptions({ adaptive: { rendersPerHour } });
			await site.run(1);
			assertNear((await site.run(2)).length, 48 * rendersPerHour, 0.1, `the count at ${rendersPerHour} an hour`);
		}
	});

	test('gives way to maxInterval, and status shows by how much', async () => {
		const site = await AdaptiveSite.start(STILL, { adaptive: { rendersPerHour: 0.01 }, maxInterval: 2 * DAY });
		await site.run(4);
		assertNear((await site.run(4)).length, 2 * STILL.length, 0.05);
		const { budgetPerHour, plannedPerHour } = await site.status();
		assert.deepEqual([budgetPerHour, plannedPerHour], [0.01, 1.042]);
	});

	test('charges a check what it took, so checked pages are looked at far more often', async () => {
		const [checked, rendered] = [namesOf('checked', 20), namesOf('rendered', 20)];
		const site = await AdaptiveSite.start([...checked, ...rendered], { maxRenderAge: '300d' });
		site.isChecked = (name) => checked.includes(name);
		await site.run(3);
		const looks = await site.run(3);
		assert.ok(looksEach(looks, checked) > 6 * looksEach(looks, rendered));
		assertNear(costOf(looks), 3 * 40, 0.1, 'the cost');
		assert.match((await site.explain(checked[0])).intervalReason, /a look costs 1% of a render/);

		site.isChecked = () => false;
		await site.run(1);
		assertNear(costOf(await site.run(3)), 3 * 40, 0.15, 'the cost once the renderer has stopped checking');
	});

	const stopChecking = (site) => (site.isChecked = () => false);
	const changeAlways = (site) => (site.textOf = (_name, now) => `version ${now / HOUR}`);
	for (const [budget, fault, start] of [
		[true, 'the renderer stops checking', stopChecking],
		[true, 'every check finds a change', changeAlways],
		[{ rendersPerHour: 5 }, 'every check finds a change', changeAlways],
	]) {
		test(`of ${JSON.stringify(budget)} holds on each day after ${fault}`, async () => {
			const site = await AdaptiveSite.start(PAGES.slice(0, 120), { adaptive: budget, maxRenderAge: '300d' });
			site.isChecked = () => true;
			await site.run(3);
			assert.ok((await site.run(0.5)).length > 2 * 120);
			start(site);
			for (const day of [1, 2]) assertNear(costOf(await site.run(1)), 120, 0.2, `day ${day}`);
		});
	}

	test('of true holds back neither slots that fall together nor what came due during a stop', async () => {
		const site = await AdaptiveSite.start(PAGES);
		await site.add(STILL, { interval: DAY, nextRenderTime: site.now + HOUR });
		await site.run(3, 24);
		const assertNoneWaits = async () => assert.equal(site.rig.status.due, 0);
		for (const _ of range(24)) await site.run(1 / 24).then(assertNoneWaits);
		for (const _ of range(12)) await site.rig.advance(HOUR).then(() => site.survey());
		await site.run(1 / 24).then(assertNoneWaits);
		site.rig.clock.advance(12 * HOUR);
		await site.restart();
		await site.run(1 / 24).then(assertNoneWaits);
	});
});

describe('pulling forward', () => {
	test('a page that becomes popular is due at once, and a million hits gain it no more than minInterval', async () => {
		const site = await learnedSite();
		const name = STILL.findLast((one) => site.rig.row(one).nextRenderTime > site.now + DAY);
		const { lastRenderedAt, nextRenderTime } = site.rig.row(name);
		await site.hit(name, 1);
		assert.equal(site.rig.row(name).nextRenderTime, nextRenderTime);
		await site.hit(name, 1e6);
		assert.equal(site.rig.row(name).nextRenderTime, Math.max(site.now, lastRenderedAt + HOUR));

		const looks = await site.run(2, 96, () => site.hit(name, 1e6));
		// On so small a site it overdraws the budget, and waits with the others for a while.
		const count = looksEach(looks, [name]);
		assert.ok(count > 40 && count <= 49, `it had ${count} renders`);
		await site.run(2);
		assert.ok((await site.explain(name)).interval > 12 * HOUR, 'it stays popular after its hits have stopped');
	});

	test('hits that were counted before it was turned on count at once', async () => {
		const site = await AdaptiveSite.start(STILL, { adaptive: false });
		await site.run(1);
		await site.hit(STILL[0], 5000);
		await site.setOptions({ adaptive: true });
		await site.hit(STILL[0], 1);
		assert.equal((await site.explain(STILL[0])).interval, HOUR);
	});
});

describe('what is learned', () => {
	test('takes no schedule write of its own, and survives a restart', async () => {
		const site = await learnedSite();
		await site.restart();
		let commits = 0;
		site.rig.store.listeners.add({ onChange: () => commits++ });
		const looks = await site.run(2);
		assert.equal(commits, looks.length);
		assert.ok(looksEach(looks, BUSY) > 4 * looksEach(looks, STILL));
	});

	for (const way of ['by an edit', 'during a stop']) {
		test(`is set aside when the option is turned off ${way}`, async () => {
			const site = await learnedSite();
			if (way === 'by an edit') await site.setOptions({ adaptive: false });
			else await Object.assign(site, { options: { ...site.options, adaptive: false } }).restart();
			await site.rig.passes.tableStats();
			for (const name of ALL) {
				const { nextRenderTime, slotAnchor } = site.rig.row(name);
				assert.deepEqual(
					[(await site.explain(name)).interval, nextRenderTime],
					[DAY, slotAfter(slotAnchor, DAY, site.now)],
				);
			}
			assert.equal(await site.status(), null);
			assert.equal((await site.run(2)).length, 2 * ALL.length);
		});
	}
});

test('the estimated share of current hits is close to the true one, and the forecast rises with the budget', async () => {
	const names = namesOf('page', 100);
	const site = await AdaptiveSite.start(names);
	const random = seededRandom(1);
	const versions = new Map(names.map((name) => [name, 0]));
	site.textOf = (name) => `version ${versions.get(name)}`;
	const samples = { truth: [], estimate: [] };
	const change = async () => {
		for (const name of names)
			if (random() < (hashText(name) % 4 === 0 ? 1 : 0.1) / 24) versions.set(name, versions.get(name) + 1);
	};
	await site.run(10, 24, change);
	await site.run(10, 24, async () => {
		await change();
		samples.truth.push(names.filter((name) => site.isCurrent(name)).length / names.length);
		samples.estimate.push((await site.status()).freshShare);
	});
	const staleShare = (shares) => 1 - shares.reduce((sum, share) => sum + share) / shares.length;
	assertNear(staleShare(samples.estimate), staleShare(samples.truth), 0.2, 'the stale share');

	const { forecast, budgetPerHour, configuredFreshShare } = await site.status();
	const [half, same, double] = [0.5, 1, 2].map((factor) => freshShareAt(forecast, factor * budgetPerHour));
	assert.ok(half < configuredFreshShare && configuredFreshShare < same && same < double);
	assert.deepEqual(
		[freshShareAt(forecast, 1e-9), freshShareAt(forecast, 1e9)],
		[forecast[0], forecast.at(-1)].map((end) => end.freshShare),
	);
});
