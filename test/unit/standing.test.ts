import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { describe, test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { countPages } from '../../plugin/pages/count-pages.ts';
import { Rig } from '../support/rig.ts';
import { DAY, HOUR, keyOf, MIDNIGHT, MINUTE, SECOND, urlOf } from '../support/samples.ts';
import { goodPage, pageOf, redirect, refusal, SERVING, Site } from '../support/site.ts';

const answerOf = async (site, name) => (await site.get(name)).answer;

test("only the transitions write a row's occurrence", () => {
	const writers = readdirSync('plugin', { recursive: true }).filter(
		(path) =>
			path.endsWith('.ts') &&
			/\.occurrence = |\.\.\.\w+,[^;]*\boccurrence: /.test(readFileSync(`plugin/${path}`, 'utf8')),
	);
	assert.deepEqual(writers, ['domain/transitions.ts']);
});

describe('a crawler is never redirected to the URL that it asked for', () => {
	for (const statusCode of [301, 302]) {
		test(`if another spelling has the row, and answers ${statusCode}, it gets the page`, async () => {
			const site = await Site.start([]);
			site.origin = (name) => (name === 'a' ? goodPage(name) : redirect(statusCode, '/a#top'));
			await site.rig.schedule('a?utm_source=feed');
			await site.render();
			assert.equal(await answerOf(site, 'a'), 'timeout');
			await site.render();
			assert.deepEqual(
				[await answerOf(site, 'a'), await answerOf(site, 'a?utm_source=feed')],
				['200 hit', `${statusCode} hit`],
			);
		});
	}

	test('a page that redirects to itself has failed', async () => {
		const site = await Site.start([]);
		site.origin = () => redirect(302, urlOf('a'));
		await site.rig.schedule('a');
		await site.render();
		assert.equal(await answerOf(site, 'a'), 'failed');
		assert.match(site.rig.row('a').lastError, /that is the page itself/);
	});
});

describe('a stored page is not made fresh', () => {
	const RESULTS = {
		'by empty content': [{ content: gzipSync(''), headers: { 'content-encoding': 'gzip' } }, 'the page is empty'],
		'by no bytes of HTML': [
			{ content: Buffer.alloc(0), headers: { 'content-type': 'text/html' } },
			'the page is empty',
		],
		'by a result with no page': [{}, null],
	};
	for (const [name, [result, error]] of Object.entries(RESULTS)) {
		test(name, async () => {
			const site = await Site.start(['a'], { serving: { ...SERVING, maxStale: '3h' } });
			site.origin = () => result;
			await site.run(2 * HOUR + MINUTE, MINUTE);
			assert.deepEqual([await answerOf(site, 'a'), site.rig.row('a').lastError], ['200 stale', error]);
			await site.run(2 * HOUR, MINUTE);
			assert.equal((await site.explain('a')).standing, 'expired');
			assert.equal((await site.get('a')).text, undefined);
		});
	}
});

describe('a redirect that came while serving was off', () => {
	async function startMoved() {
		const site = await Site.start(['a'], { serving: null });
		site.origin = () => redirect(301, 'https://b.test/');
		await site.run(HOUR, HOUR);
		site.rig.setOptions({ serving: SERVING });
		return site;
	}

	test('is what crawlers get', async () => {
		const { answer, headers } = await (await startMoved()).get('a');
		assert.deepEqual([answer, headers.location], ['301 hit', 'https://b.test/']);
	});

	test('displaces its page even if only the row recorded it', async () => {
		const site = await startMoved();
		site.rig.store.verdictsByKey.clear();
		delete site.rig.store.pagesByKey.get(keyOf('a')).head.isDisplaced;
		assert.equal(await answerOf(site, 'a'), 'timeout');
		await site.render();
		assert.equal(await answerOf(site, 'a'), '301 hit');
	});
});

test('a cached page follows its headers when its content stays', async () => {
	const site = await Site.start(['a']);
	for (const [type, language] of [
		['text/plain', 'en'],
		['application/xhtml+xml', 'de'],
	]) {
		await site.get('a');
		site.origin = (name) => ({ ...goodPage(name), headers: { 'content-type': type, 'content-language': language } });
		await site.run(HOUR, HOUR);
		const { headers } = await site.get('a');
		assert.deepEqual([headers['content-type'], headers['content-language']], [type, language]);
	}
});

test('lists, counts and explain call stale just what a crawler is told is stale', async () => {
	const names = ['dormant', 'failing', 'fresh', 'invalidated', 'overdue', 'pageless', 'purged'];
	const site = await Site.start(names.slice(1));
	await site.get('dormant');
	await site.render();
	site.origin = (name) => ({ failing: { outcome: 'error' }, pageless: {} })[name] ?? goodPage(name);
	await site.run(3 * HOUR, MINUTE);
	await site.rig.schedule('overdue', { nextRenderTime: site.rig.clock.now() - 2 * HOUR });
	await site.invalidate('/invalidated');
	await site.invalidate('/purged', true);

	const listed = await site.list('stale');
	await countPages(site.rig.context);
	const standings = await Promise.all(names.map(async (name) => (await site.explain(name)).standing));
	const answers = await Promise.all(names.map((name) => answerOf(site, name)));
	assert.deepEqual(standings, ['overdue', 'overdue', 'fresh', 'invalidated', 'overdue', 'overdue', 'purged']);
	assert.deepEqual(listed, ['dormant', 'failing', 'invalidated', 'overdue', 'pageless']);
	assert.deepEqual(
		names.filter((_, index) => answers[index] === '200 stale'),
		listed,
	);
	assert.equal(site.rig.status.pages.stale, listed.length);
});

for (const how of ['fails', 'expires']) {
	test(`an unknown URL whose last attempt ${how} is left alone for five minutes, also after a restart`, async () => {
		const site = await Site.start([], { maxAttempts: 1, leaseTime: '10s' });
		await site.get('junk');
		const [job] = site.rig.claim();
		await (how === 'fails' ? site.rig.report(job, { outcome: 'error' }) : site.rig.advance(11 * SECOND));
		await site.restart();
		await site.rig.advance(4 * MINUTE);
		assert.deepEqual([await answerOf(site, 'junk'), site.rig.row('junk')], ['failed', undefined]);
		await site.rig.advance(MINUTE);
		assert.deepEqual([await answerOf(site, 'junk'), site.rig.claim().length], ['timeout', 1]);
	});
}

test('a suspect render just before a slot is held for a whole interval, and leaves a trace when it is accepted', async () => {
	const site = await Site.start(['a']);
	await site.rig.schedule('a', { nextRenderTime: MIDNIGHT + HOUR - 10 * SECOND });
	site.origin = () => pageOf('Loading');
	await site.run(2 * HOUR - MINUTE);
	assert.deepEqual([(await site.get('a')).text, await site.list('suspect')], [String(goodPage('a').content), ['a']]);
	await site.run(HOUR + 2 * MINUTE);
	const { acceptedLoss, reason } = await site.explain('a');
	assert.deepEqual([await site.list('suspect'), await site.list('diminished')], [[], ['a']]);
	for (const text of [acceptedLoss.loss, reason, site.rig.warnings.join()]) assert.match(text, /7 characters of text/);
	site.origin = goodPage;
	await site.run(HOUR);
	assert.deepEqual(await site.list('diminished'), []);
});

describe('a page that gives a verdict is looked at again', () => {
	async function looksOf(site, durationMs) {
		const times = [];
		while (site.rig.clock.now() < MIDNIGHT + durationMs) {
			const { nextRenderTime, retryAt } = site.rig.row('a');
			await site.run((retryAt ?? nextRenderTime) - site.rig.clock.now(), Infinity);
			if (site.rig.row('a').parkedUntil) times.push(site.rig.row('a').parkedUntil - site.rig.clock.now());
		}
		return times;
	}

	test('within minutes and then ever less often, if it was good', async () => {
		const site = await Site.start(['a']);
		site.origin = () => refusal(404);
		const waits = (await looksOf(site, 20 * DAY)).map((waitMs) => waitMs / MINUTE);
		assert.deepEqual(waits, [3, 9, 36, 144, 576, 2304, 9216, 10_080, 10_080, 10_080]);
		site.origin = goodPage;
		await site.run(7 * DAY, DAY);
		assert.deepEqual([await answerOf(site, 'a'), site.rig.row('a').displacedAt ?? null], ['200 hit', null]);
	});

	test('after recheckInterval, if it never was', async () => {
		const site = await Site.start([]);
		site.origin = () => refusal(404);
		await site.rig.schedule('a');
		await site.render();
		assert.deepEqual(await looksOf(site, DAY), [7 * DAY]);
	});
});

test('while serving is off, a later verdict still replaces a stored one', async () => {
	const later = [
		[{ outcome: 'non-indexable', statusCode: 404 }, [404, true]],
		[{ outcome: 'redirected', statusCode: 200, redirectedTo: urlOf('c') }, [302, false]],
	];
	for (const [result, expected] of later) {
		const rig = await Rig.start();
		const earlier = { statusCode: 302, headers: { location: urlOf('b') }, at: 1, grantedAt: 1, isConfirmed: true };
		await rig.store.verdicts.write([[keyOf('a'), earlier]]);
		await rig.schedule('a');
		await rig.report(rig.claim(), result);
		const [{ statusCode, isConfirmed }] = await rig.store.verdicts.read([keyOf('a')]);
		assert.deepEqual([statusCode, isConfirmed], expected);
	}
});
