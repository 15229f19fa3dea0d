import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { explain } from '../../plugin/explain/explain.ts';
import { keptPage, reportOnPage } from '../../plugin/explain/page-report.ts';
import { keepResults, MAX_KEPT_BYTES, readKept, SLOTS_PER_SHELF } from '../../plugin/pages/kept-results.ts';
import { renderNow } from '../../plugin/schedule/render-now.ts';
import { removePages } from '../../plugin/schedule/schedule.ts';
import { DAY, HOUR, keyOf, MINUTE, range, urlOf } from '../support/samples.ts';
import { goodPage, pageOf, redirect, refusal, Site } from '../support/site.ts';

const reportOf = (site, name) => reportOnPage(site.rig.context, { url: urlOf(name) });
async function renderAgain(site, name, result) {
	site.origin = () => result;
	site.rig.clock.advance(1);
	await renderNow(site.rig.context, { url: urlOf(name) });
	await site.render();
}

describe("a page's report", () => {
	test('it says what the crawler gets, whatever became of the page', async () => {
		const results = {
			fine: goodPage('fine'),
			gone: refusal(404),
			moved: redirect(302, urlOf('fine')),
			broken: { outcome: 'error', error: 'no' },
			stale: goodPage('stale'),
			purged: goodPage('purged'),
		};
		const site = await Site.start([]);
		site.origin = (name) => results[name];
		for (const name of Object.keys(results)) await site.rig.schedule(name);
		await site.render();
		await site.invalidate('/stale');
		await site.invalidate('/purged', true);
		for (const [name, answer, summary, got] of [
			['fine', 'hit', /^Crawlers get the stored page\.$/, '200 hit'],
			['gone', 'hit', /get HTTP 404/, '404 hit'],
			['moved', 'hit', /redirect \(HTTP 302\) to "https:\/\/a.test\/fine"/, '302 hit'],
			['broken', 'nothing', /renders fail.*504/, 'failed'],
			['stale', 'stale', /because it was invalidated/, '200 stale'],
			['purged', 'miss', /purged/, 'timeout'],
			['unknown', 'miss', /^No page is stored/, 'timeout'],
		]) {
			const { crawlers } = await reportOf(site, name);
			assert.match(crawlers.summary, summary);
			assert.deepEqual([crawlers.answer, (await site.get(name)).answer], [answer, got], name);
		}
	});

	test('a URL is found as people type it, and an excluded one names its rule', async () => {
		const site = await Site.start(['Kettle'], { rules: [{ match: '/cart*', exclude: true }] });
		const { context } = site.rig;
		for (const url of ['a.test/Kettle', 'A.TEST/Kettle', 'HTTPS://A.Test/Kettle?utm_source=x']) {
			assert.equal((await reportOnPage(context, { url })).explanation.url, urlOf('Kettle'));
		}
		assert.equal((await reportOnPage(context, { url: 'a.test/cart/1' })).excludedBy, '/cart*');
		await assert.rejects(explain(context, { url: urlOf('cart') }), /the rule "\/cart\*" excludes/);
	});

	test('a refused render is kept until a good one or a purge, and a large one is only named', async () => {
		const site = await Site.start(['a']);
		const contentOf = async () => String((await keptPage(site.rig.context, { url: urlOf('a') }, 'refused')).content);
		await renderAgain(site, 'a', pageOf('Oops', ''));
		await site.restart();
		assert.match(await contentOf(), /Oops/);
		const { refused, crawlers } = await reportOf(site, 'a');
		assert.match(`${refused.error} ${crawlers.summary}`, /lost its title.*Crawlers get the stored page/);

		await renderAgain(site, 'a', goodPage('a'));
		await renderAgain(site, 'a', { outcome: 'error', error: 'another failure' });
		await assert.rejects(contentOf(), /no refused render/);
		const account = { durationMs: 1, waits: [], requests: [], errors: [] };
		await renderAgain(site, 'a', { outcome: 'error', account, ...pageOf(' '.repeat(MAX_KEPT_BYTES)) });
		assert.equal((await reportOf(site, 'a')).refused.isKept, false);
		await renderAgain(site, 'a', pageOf('Oops', ''));
		await site.invalidate('/a', true);
		await assert.rejects(contentOf(), /no refused render/);
	});

	test('a partial page shows the whole one that it replaced, but none from before a purge or a removal', async () => {
		const site = await Site.start(['a']);
		const wholeOf = async () => String((await keptPage(site.rig.context, { url: urlOf('a') }, 'whole')).content);
		const partial = (name) => ({ ...goodPage(name), partial: ['GET https://a.test/reviews'] });
		const forgetters = [
			() => site.invalidate('/a', true),
			() =>
				removePages(site.rig.context, [{ url: urlOf('a'), deviceType: 'desktop' }]).then(() => site.rig.schedule('a')),
		];
		for (const forget of forgetters) {
			await renderAgain(site, 'a', goodPage('whole'));
			await assert.rejects(wholeOf(), /no whole render/);
			const { renderedAt } = (await reportOf(site, 'a')).stored;
			for (const name of ['first', 'second']) await renderAgain(site, 'a', partial(name));
			assert.equal(await wholeOf(), String(goodPage('whole').content));
			assert.deepEqual((await reportOf(site, 'a')).lastWhole, { renderedAt });
			await forget();
			await assert.rejects(wholeOf(), /no whole render/);
			await renderAgain(site, 'a', partial('third'));
			const { explanation, lastWhole } = await reportOf(site, 'a');
			assert.deepEqual([explanation.partial.length, lastWhole], [1, null]);
		}
	});

	test('what is kept is bounded, and the first few hundred seldom push each other out', async () => {
		const { rig } = await Site.start([]);
		const decision = { status: 'accepted', outcome: { outcome: 'failed' }, nextRow: null };
		const keep = (names) =>
			keepResults(
				rig.context,
				names.map(() => ({ report: {} })),
				names.map((name) => ({ row: { cacheKey: keyOf(name) }, decision })),
			);
		await keep(range(300));
		const kept = await Promise.all(range(300).map((name) => readKept(rig.store, 'once', keyOf(name))));
		assert.ok(kept.filter(Boolean).length > 295);
		await keep(range(5000));
		assert.ok(rig.store.keptResultsBySlot.size <= SLOTS_PER_SHELF);
	});

	test('a page with no row shows the result of render-now', async () => {
		const site = await Site.start([], { maxAttempts: 1 });
		await renderAgain(site, 'once', { outcome: 'error', error: 'it broke' });
		assert.equal((await reportOf(site, 'once')).lastResult.error, 'it broke');
		await renderAgain(site, 'once', refusal(404));
		assert.equal((await reportOf(site, 'once')).lastResult.statusCode, 404);
		await renderAgain(site, 'once', goodPage('once'));
		const { explanation, lastResult, stored } = await reportOf(site, 'once');
		assert.deepEqual([explanation, lastResult, stored.isInForce], [null, null, true]);
	});

	test('a page that a redirect brought back says so', async () => {
		const site = await Site.start(['new']);
		await removePages(site.rig.context, [{ url: urlOf('new'), deviceType: 'desktop' }]);
		site.origin = (name) => (name === 'old' ? redirect(301, urlOf('new')) : goodPage(name));
		await site.rig.schedule('old');
		await site.run(MINUTE);
		assert.match((await site.explain('new')).reason, /added because "https:\/\/a.test\/old" redirects to it/);
	});

	test("a sitemap's cadence, as it last stated it, holds again once the page's own is cleared", async () => {
		const site = await Site.start([]);
		const cadenceAfter = async (plan) => {
			await site.rig.schedule('a', plan);
			const { interval, intervalSource } = await site.explain('a');
			return [interval, intervalSource];
		};
		for (const restated of [[], [2 * DAY]]) {
			await cadenceAfter({ fromSitemap: true, interval: DAY });
			await cadenceAfter({ interval: 5 * MINUTE });
			await cadenceAfter({ interval: MINUTE });
			for (const interval of restated)
				assert.deepEqual(await cadenceAfter({ fromSitemap: true, interval }), [MINUTE, 'row']);
			assert.deepEqual(await cadenceAfter({ clearInterval: true }), [restated[0] ?? DAY, 'sitemap']);
		}
		assert.deepEqual(await cadenceAfter({ clearInterval: true }), [HOUR, 'defaultInterval']);
	});
});
