import assert from 'node:assert/strict';
import { afterEach, describe, test } from 'node:test';
import { splitCacheKey } from '../../protocol/cache-key.ts';
import { crawl, htmlOf, postPage, TOKEN } from '../support/crawler.ts';
import { useHarper } from '../support/harper.ts';
import { ACCIDENTS, goodPage, rendererOn, rowsOf, urlsOn } from '../support/origin.ts';
import { proofSize } from '../support/proof-size.ts';
import { keyOf, MINUTE, range, urlOf } from '../support/samples.ts';

const serving = { hosts: ['*.test'], tokens: [TOKEN] };
const harper = useHarper({ options: { serving, retryDelay: 200 } });
const { listOf, accidents, render, renderAll, renderUntil, startAccident, countDisplaced } = rendererOn(harper);
const answerOf = async (url) => crawl(harper, url).then(({ status, source }) => `${status} ${source}`);

afterEach(async () => {
	await harper.call('remove', { rows: (await harper.rows()).map(({ cacheKey }) => splitCacheKey(cacheKey)) });
	await harper.untilStatus('an empty queue', ({ due, retrying }) => due + retrying === 0);
	await harper.setOptions({});
});

describe('one judgement of a page', () => {
	test('a crawler gets the page that another spelling redirects to', async () => {
		await renderAll([urlOf('a?utm_source=feed')], () => ({
			outcome: 'redirected',
			statusCode: 302,
			redirectedTo: '/a',
		}));
		const answer = crawl(harper, urlOf('a'));
		await render(goodPage, await harper.claimAll(1));
		assert.equal((await answer).text, goodPage(urlOf('a')));
	});

	test('empty content fails, no content confirms nothing, and the list agrees with the crawler', async () => {
		const urls = [urlOf('empty'), urlOf('none')];
		await harper.schedule(urls.map((url) => ({ url, interval: '1s', nextRenderTime: Date.now() })));
		await render(goodPage, await harper.claimAll(2));
		const origin = (url) => (url === urls[0] ? '' : {});
		await renderUntil('stale pages', origin, async () => (await listOf('stale')).length === 2);
		assert.deepEqual(await Promise.all(urls.map(answerOf)), ['200 stale', '200 stale']);
		assert.equal((await harper.row(keyOf('empty'))).lastError, 'the page is empty');
	});

	test('a 301 from before serving was on is served, and the guard is on without it', async () => {
		await harper.setOptions({ serving: null });
		const urls = [urlOf('moved'), urlOf('shell')];
		await renderAll(urls);
		const moved = { outcome: 'redirected', statusCode: 301, redirectedTo: 'https://x.example/' };
		await renderAll(urls, (url) => (url === urls[0] ? moved : htmlOf('Loading')));
		await harper.setOptions({});
		assert.deepEqual([await answerOf(urls[0]), (await crawl(harper, urls[1])).text], ['301 hit', goodPage(urls[1])]);
		assert.ok((await harper.row(keyOf('moved'))).parkedUntil <= Date.now() + 3 * MINUTE);
	});

	test('a corrected type reaches every thread', async () => {
		for (const type of ['text/plain', 'application/xhtml+xml']) {
			await harper.schedule(rowsOf([urlOf('typed')]));
			await postPage(harper, (await harper.claimAll(1))[0], htmlOf('same'), { headers: { 'content-type': type } });
			const answers = await Promise.all(range(8).map(() => crawl(harper, urlOf('typed'))));
			assert.deepEqual(new Set(answers.map(({ headers }) => headers['content-type'])), new Set([type]));
		}
	});

	test('an unknown URL that has used up its attempts is left alone', async () => {
		const first = crawl(harper, urlOf('junk'));
		for (const _ of range(3)) await harper.report(await harper.claimAll(1), { outcome: 'error' });
		await first;
		const { status, headers } = await crawl(harper, urlOf('junk'));
		assert.deepEqual([status, Math.ceil(headers['retry-after'] / 60), await harper.rows()], [504, 5, []]);
	});

	test('a suspect render is held for an interval, and its acceptance leaves a trace', async () => {
		await harper.schedule([{ url: urlOf('short'), interval: '2s', nextRenderTime: Date.now() }]);
		await render(goodPage, await harper.claimAll(1));
		const [job] = await harper.claimAll(1);
		const refusedAt = Date.now();
		await render(() => htmlOf('Loading'), [job]);
		await renderUntil(
			'its acceptance',
			() => htmlOf('Loading'),
			async () => (await listOf('diminished')).length === 1,
		);
		const { acceptedLoss } = await harper.call(`explain?url=${urlOf('short')}`);
		assert.ok(acceptedLoss.at >= refusedAt + 2000);
		assert.match(acceptedLoss.loss, /7 characters of text/);
	});
});

describe('accidents', () => {
	const PAGES = proofSize(100, 1000);

	for (const [kind, origin] of Object.entries(ACCIDENTS)) {
		test(`one of ${kind} pages displaces at most 2%, and all are good again once the origin is`, async () => {
			// Without serving no verdict waits for a retry, so only the accident holds one back.
			await harper.setOptions({ serving: null });
			const urls = urlsOn(`${kind}.test`, PAGES);
			await startAccident(urls, origin);
			await renderUntil('every page to be tried', origin, async () => (await listOf('failing')).length >= PAGES * 0.98);
			assert.ok((await countDisplaced(urls)) <= PAGES * 0.02);
			const [{ health, cause }] = (await harper.call('status')).hosts;
			assert.deepEqual([health, cause], ['suspect', (await accidents())[0].cause]);
			assert.match(await (await harper.request('metrics')).text(), /^render_sweep_hosts\{state="suspect"\} 1$/m);

			const isMended = async () => (await listOf('failing')).length === 0 && (await countDisplaced(urls)) === 0;
			await renderUntil('the recovery', goodPage, async () => (await accidents()).length === 0 && isMended());
		});
	}

	test('a shop that retires a twentieth of its products has none', async () => {
		await harper.setOptions({ serving: null });
		const urls = urlsOn('retiring.test', proofSize(200, 10_000));
		const retired = new Set(urls.filter((_, index) => index % 20 === 7));
		for (let start = 0; start < urls.length; start += 500) await renderAll(urls.slice(start, start + 500));
		await harper.schedule(rowsOf([...retired]));
		await renderUntil(
			'their retirement',
			(url) => (retired.has(url) ? ACCIDENTS.missing() : goodPage(url)),
			async () => (assert.deepEqual(await accidents(), []), (await listOf('parked')).length === retired.size),
		);
		assert.deepEqual(new Set(await listOf('parked')), retired);
	});
});
