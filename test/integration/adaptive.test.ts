import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { after, describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { newHistory } from '../../plugin/domain/cadence/history.ts';
import { encodeLearned } from '../../plugin/domain/cadence/learned.ts';
import { slotAfter } from '../../plugin/domain/slots.ts';
import { cli } from '../rendering/support.ts';
import { crawl, htmlOf, postPage, TOKEN } from '../support/crawler.ts';
import { useHarper } from '../support/harper.ts';
import { HOUR, keyOf, MINUTE, range, SECOND, urlOf } from '../support/samples.ts';
import { until } from '../support/wait.ts';

const CONFIGURED_MS = 2 * SECOND;
const BUSY = range(3).map((index) => urlOf(`busy-${index}`));
const STILL = range(12).map((index) => urlOf(`still-${index}`));

describe('adaptive cadence', () => {
	const options = { adaptive: true, defaultInterval: CONFIGURED_MS, minInterval: '1s', maxInterval: '1h' };
	const harper = useHarper({ options: { ...options, serving: { hosts: ['a.test'], tokens: [TOKEN] } } });
	const explain = (url) => harper.call(`explain?url=${encodeURIComponent(url)}`);
	const intervalsOf = async (urls) => (await Promise.all(urls.map(explain))).map(({ interval }) => interval);

	let renders = 0;
	let isRendering = true;
	let renderer;
	/** It speaks the stock renderer's protocol. Every page has a new nonce and timestamp, and a busy one a new price. */
	function render({ id, url }) {
		const price = BUSY.includes(url) ? ++renders : 1;
		const oneTime = `<script nonce="${randomUUID()}"></script><p>Made at ${new Date().toISOString()}`;
		return postPage(harper, { id }, htmlOf(`Price ${price}`) + oneTime, { renderTime: 500 });
	}
	async function renderUntilStopped() {
		const renderSome = async () => Promise.all((await harper.claim(20, 200)).map(render));
		while (isRendering) await renderSome().catch(() => sleep(100));
	}
	const stopRendering = () => ((isRendering = false), renderer);
	after(stopRendering);

	test('pages that change get shorter intervals, and the others longer ones', async () => {
		await harper.schedule([...BUSY, ...STILL].map((url) => ({ url })));
		renderer = renderUntilStopped();
		await until(
			'the intervals to part',
			async () =>
				Math.max(...(await intervalsOf(BUSY))) < CONFIGURED_MS &&
				Math.min(...(await intervalsOf(STILL))) > CONFIGURED_MS,
			60_000,
		);
		const { configuredInterval, intervalReason } = await explain(STILL[0]);
		assert.equal(configuredInterval, CONFIGURED_MS);
		assert.match(intervalReason, /It has not changed in/);
	});

	test('status, metrics and plan show the share of hits that get a current page', async () => {
		const { adaptive } = await harper.untilStatus('a survey', (status) => status.adaptive?.freshShare > 0);
		assert.equal(adaptive.budgetPerHour, 15 * 1800);
		assert.match(await (await harper.request('metrics')).text(), /^render_sweep_fresh_hit_ratio 0\.\d+$/m);

		const plan = async (...flags) => (await cli(['plan', '--url', harper.url, '--renderers', ...flags])).stdout;
		const [one, five, text] = await Promise.all([plan('1', '--json'), plan('5', '--json'), plan('1')]);
		const [small, large] = [one, five].map((json) => JSON.parse(json).freshness.fleet);
		assert.deepEqual([small.rendersPerHour, large.rendersPerHour], [7200, 36_000]);
		assert.ok(small.freshShare < large.freshShare);
		assert.match(text, /^Current hits with 1 renderer slot +[\d.]+% \(estimated\), at 7,200 renders an hour$/m);
	});

	test('a small budget lengthens the intervals, and a page that becomes popular is pulled forward', async () => {
		await harper.setOptions({ adaptive: { rendersPerHour: 60 } });
		// A page's place in its interval follows from its key, so at some times of day any one page is due soon.
		const isFarOff = ({ nextRenderTime }) => nextRenderTime > Date.now() + 5 * MINUTE;
		const findFarOff = async () => (await Promise.all(STILL.map(explain))).find(isFarOff);
		const { url, interval, nextRenderTime } = await until('a long interval', findFarOff, 60_000);
		await Promise.all(range(100).map(() => crawl(harper, url)));
		await until('a shorter interval', async () => (await explain(url)).interval <= interval / 2);
		assert.ok((await explain(url)).nextRenderTime < nextRenderTime);
	});

	test('turning it off returns every page to its configured cadence', async () => {
		await stopRendering();
		await harper.setOptions({ adaptive: false });
		const isConfigured = ({ adaptedInterval, nextRenderTime, slotAnchor }) =>
			!adaptedInterval && nextRenderTime <= slotAfter(slotAnchor, CONFIGURED_MS, Date.now());
		await until('the rows', async () => (await harper.rows()).every(isConfigured));
		assert.deepEqual(new Set(await intervalsOf([...BUSY, ...STILL])), new Set([CONFIGURED_MS]));
		assert.equal((await harper.call('status')).adaptive, null);
	});

	test('the budget holds when pages that were checked every second have to be rendered', async () => {
		await harper.reset();
		await harper.setOptions({ defaultInterval: '50s' });
		const checked = { ...newHistory(Date.now()), looks: 16, spent: 0.16, fingerprint: 1, hitTotal: 0, renderMs: 500 };
		const fields = { adaptedInterval: SECOND, learned: encodeLearned(checked) };
		const makeDue = (time) =>
			harper.upsert(
				range(100).map((name) => ({ cacheKey: keyOf(name), nextRenderTime: time, occurrence: time, ...fields })),
			);
		await makeDue(Date.now() + HOUR);
		await harper.untilStatus('the survey', ({ adaptive }) => adaptive?.budgetPerHour === 2 * 3600);
		const startedAt = Date.now();
		await makeDue(startedAt);
		let count = 0;
		const isHeld = async (name) => (await explain(urlOf(name))).blockedBy?.cause === 'budget';
		await until('pages to wait for the budget', async () => {
			count += (await Promise.all((await harper.claim(5)).map(render))).length;
			return (await isHeld(0)) || isHeld(99);
		});
		assert.ok(count < (2 * (Date.now() - startedAt)) / SECOND + 50, `${count} renders`);
		assert.equal((await harper.claim(1, MINUTE)).length, 1);
	});
});
