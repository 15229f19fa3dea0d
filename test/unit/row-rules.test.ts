import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { sourceIdOf } from '../../protocol/listed-by.ts';
import { normalUrl } from '../../protocol/normal-url.ts';
import { classifyResult } from '../../plugin/domain/result.ts';
import { findRow } from '../../plugin/schedule/find.ts';
import { renderNow } from '../../plugin/schedule/schedule.ts';
import { Rig } from '../support/rig.ts';
import { DAY, HOUR, MIDNIGHT, range, SECOND, urlOf } from '../support/samples.ts';

describe('a page that changes five seconds after its grant', () => {
	const lastModified = MIDNIGHT + 5 * SECOND;
	async function granted(options) {
		const rig = await Rig.start(options);
		await rig.schedule('page', { interval: 7 * DAY, nextRenderTime: MIDNIGHT });
		const jobs = rig.claim();
		await rig.advance(10 * SECOND);
		return [rig, jobs];
	}

	for (const [name, options, result] of [
		['its result', {}, {}],
		['its late result', { leaseTime: '2s' }, {}],
		['its last failure', { maxAttempts: 1 }, { outcome: 'error' }],
	]) {
		test(`is rendered once more if that is reported after ${name}`, async () => {
			const [rig, jobs] = await granted(options);
			assert.deepEqual(await rig.report(jobs, result), ['accepted']);
			await rig.schedule('page', { lastModified });
			assert.deepEqual(await rig.drain(), ['page']);
			assert.equal((await rig.schedule('page', { lastModified })).unchanged, 1);
		});
	}

	test('is rendered once more if that is reported during the render', async () => {
		const [rig, jobs] = await granted();
		await rig.schedule('page', { lastModified });
		await rig.report(jobs);
		assert.deepEqual(await rig.drain(), ['page']);
		assert.equal(rig.row('page').nextRenderTime, MIDNIGHT + 7 * DAY);
	});
});

test('redirects to ever new URLs end after 20 hops, and each hop has the sources of the first', async () => {
	const rig = await Rig.start();
	const sourceId = sourceIdOf('sitemap.xml');
	await rig.schedule('start', { sourceId, interval: HOUR });
	for (const sid of range(100)) {
		const jobs = rig.claim(1);
		if (jobs.length === 0) await rig.advance(7 * DAY);
		await rig.report(jobs, { outcome: 'redirected', statusCode: 301, redirectedTo: `?sid=${sid}` });
	}
	const sources = [...rig.store.rows.values()].map(({ listedBy }) => listedBy);
	assert.deepEqual(sources, [sourceId, ...Array(20).fill(`~${sourceId}`)]);
});

test('render-now for a page that is queued already starts no transaction', async () => {
	const rig = await Rig.start();
	let transactions = 0;
	rig.store.hooks.pause = async (step) => void (transactions += Number(step === 'before update'));
	const ask = () => renderNow(rig.context, [{ url: urlOf('page'), deviceType: 'desktop' }]);
	await ask();
	await Promise.all(range(200).map(ask));
	assert.equal(transactions, 1);
	const jobs = rig.claim();
	await ask();
	await rig.report(jobs);
	assert.deepEqual(await rig.drain(), ['page']);
});

test('a caller who hung up before the claim was served gets no lease', async () => {
	const rig = await Rig.start();
	await rig.schedule('page');
	assert.deepEqual(rig.scheduler.context.claims.claim({ limit: 1, isGone: () => true }), []);
	assert.equal(rig.claim().length, 1);
});

test('a retry-after date is GMT in each of its forms', (context) => {
	const { TZ } = process.env;
	context.after(() => (TZ === undefined ? delete process.env.TZ : (process.env.TZ = TZ)));
	process.env.TZ = 'America/New_York';
	for (const date of ['Tue Jan  1 01:00:00 2030', 'Tue, 01 Jan 2030 01:00:00 GMT', 'Tuesday, 01-Jan-30 01:00:00 GMT']) {
		const result = { id: '', outcome: 'error', statusCode: 503, headers: { 'retry-after': date } };
		assert.equal(classifyResult(result, MIDNIGHT).retryAfterMs, HOUR, date);
	}
});

test('the normal form of a URL is its own normal form', () => {
	for (const [url, normal, keepQuery] of [
		['HTTPS://A.test:443#top', 'https://a.test/'],
		['https:/a.test/x/../caf%c3%a9/%7Eme%2f', 'https://a.test/caf%C3%A9/~me%2F'],
		['https://a.test/?b=2&a=z&&a=y+x&utm_id=1&gclid=2&_escaped_fragment_=', 'https://a.test/?a=z&a=y+x&b=2'],
		['https://a.test/?next=/x?y&fbclid', 'https://a.test/?next=/x?y'],
		['https://a.test/?size=2&größe=1&utm_id=1', 'https://a.test/?gr%C3%B6%C3%9Fe=1&utm_id=1', ['größe', 'utm_id']],
	]) {
		assert.deepEqual([normalUrl(url, keepQuery), normalUrl(normal, keepQuery)], [normal, normal]);
	}
});

test("one device's row is found by its exact spelling, then its normal form, then any other", async () => {
	const rig = await Rig.start();
	const asked = 'https://a.test/page#top';
	const found = async (deviceType) => (await findRow(rig.context, { url: asked, deviceType }))?.url;
	for (const url of ['https://A.test/page', 'https://a.test/page', asked]) {
		await rig.schedule('page', { url });
		assert.deepEqual([await found('desktop'), await found('mobile')], [url, undefined]);
	}
});
