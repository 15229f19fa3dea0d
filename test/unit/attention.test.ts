import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { parse } from 'yaml';
import { readAttention } from '../../plugin/attention/attention.ts';
import { checkNow } from '../../plugin/changes/check-now.ts';
import { range, urlOf } from '../support/samples.ts';
import { goodPage, pageOf, Site } from '../support/site.ts';

const REVIEWS = 'GET https://a.test/api/reviews/*';
const accountOf = (atFault, field) => ({
	durationMs: 1,
	waits: [],
	requests: [],
	errors: [],
	atFault,
	remedy: { field, pattern: '/api/*' },
});

/** Renders the pages that `results` names, and gives each as many hits as its name's last number. */
async function siteWith(results, options) {
	const site = await Site.start([], options);
	site.origin = (name) => results[name];
	for (const name of Object.keys(results)) {
		await site.rig.schedule(name);
		site.rig.store.hitsByKey.set(`${urlOf(name)}|desktop`, { hits: Number(/\d*$/.exec(name)[0]) });
	}
	await site.render();
	await site.rig.passes.pageCount();
	return site;
}

const concernsOf = async (site) => (await readAttention(site.rig.context)).concerns;

async function ask(site, name) {
	const { answer } = await site.get(name);
	const result = answer.split(' ').at(-1);
	const request = { crawler: 'google', userAgent: '', deviceType: 'desktop', status: 200, ageMs: null, waitMs: 0 };
	site.server.record({ ...request, at: site.rig.clock.now(), url: urlOf(name), result });
	return result;
}

describe('what needs attention', () => {
	test('pages are grouped by cause and ordered by hits, with the rule that would help, also after a restart', async () => {
		const unreviewed = { outcome: 'error', error: 'a request failed', account: accountOf(REVIEWS, 'optional') };
		const slow = (name, ms) => ({ outcome: 'error', error: `${urlOf(name)} took over ${ms} ms` });
		const site = await siteWith(
			{
				'shop/tea/1': unreviewed,
				'shop/pots/20': unreviewed,
				'ruled/3': unreviewed,
				'slow/7': slow('slow/7', 500),
				'slow/8': slow('slow/8', 1200.5),
				'broken/2': { outcome: 'error', statusCode: 500 },
				'broken/4': { outcome: 'error', statusCode: 502 },
				'bare/9': { ...goodPage('bare'), warnings: ['no-title'] },
				'half/50': { ...goodPage('half'), partial: [REVIEWS], account: accountOf(REVIEWS, 'optional') },
				'search/5': { ...goodPage('search'), uncheckable: 'unsafe-request', account: accountOf('POST /s', 'reads') },
				'fine/99': goodPage('fine'),
			},
			{ maxRenderAge: '7d', rules: [{ match: '/ruled/*' }] },
		);
		await site.restart();
		const concerns = await concernsOf(site);
		assert.deepEqual(
			concerns.map(({ kind, cause, pages, hits }) => [kind, cause, pages, hits]),
			[
				['partial', REVIEWS, 1, 50],
				['failing', REVIEWS, 3, 24],
				['failing', '… took over … ms', 2, 15],
				['warning', 'It has no title.', 1, 9],
				['uncheckable', 'POST /s', 1, 5],
				['failing', 'HTTP 502', 1, 4],
				['failing', 'HTTP 500', 1, 2],
			],
		);
		const { examples, rules } = concerns[1];
		assert.deepEqual(
			examples.map(({ hits }) => hits),
			[20, 3, 1],
		);
		assert.deepEqual(
			rules.map((rule) => parse(rule)),
			['/ruled/*', '/shop/*'].map((match) => ({ match, optional: ['/api/*'] })),
		);
		assert.deepEqual(parse(concerns[4].rules[0]).reads, ['/api/*']);
	});

	test('it reads no sound page, and says when causes are left out', async () => {
		const errors = range(40).map((index) => [`e${index}`, { outcome: 'error', error: 'x'.repeat(index + 1) }]);
		const site = await siteWith(Object.fromEntries([...range(100).map((name) => [name, goodPage(name)]), ...errors]));
		const { reads } = site.rig.store;
		const before = reads.rows;
		const { concerns, isWhole } = await readAttention(site.rig.context);
		assert.deepEqual([concerns.length, isWhole, reads.rows - before], [25, false, 40]);
	});

	test('the keepQuery that it offers makes the misses hits, and keeps each parameter that matters', async () => {
		const site = await siteWith({
			'shop/tea': goodPage('tea'),
			'shop/pot': goodPage('tea'),
			'shop/tea?sort=price': goodPage('sorted'),
		});
		site.origin = (name) => goodPage(name.includes('page=2') ? 'second' : 'tea');
		const needless = ['shop/pot?ref=a', 'shop/tea?ref=b&sid=1', 'shop/tea?page=2&ref=c'];
		for (const name of [...needless, 'shop/tea?page=2', 'shop/tea?sort=price', 'other?ref=a&q=b'])
			await ask(site, name);
		await site.render();
		const [{ kind, pages, rules, detail }, ...others] = await concernsOf(site);
		assert.deepEqual([kind, pages, others], ['query', 3, []]);
		assert.match(detail, /came out the same/);
		assert.deepEqual(parse(rules[0]), { match: '/shop/*', keepQuery: ['page', 'sort'] });
		site.rig.setOptions({ rules: [parse(rules[0])] });
		assert.equal(await ask(site, 'shop/tea?ref=new&sid=2'), 'hit');
		assert.deepEqual(await concernsOf(site), []);
	});

	test('a parameter that no render has tested is offered with a caution', async () => {
		const site = await siteWith({ tea: goodPage('tea') });
		await ask(site, 'tea?page=2');
		assert.match((await concernsOf(site))[0].detail, /No page with page has been rendered/);
		site.origin = () => pageOf('The second page');
		await site.render();
		assert.deepEqual(await concernsOf(site), []);
	});
});

test('check-now makes a check of that page alone, and says when checks are off', async () => {
	const record = { settings: 'any', inputs: [{ kind: 'document', digest: 'first' }] };
	const site = await siteWith(
		{ a: { ...goodPage('a'), record }, b: { ...goodPage('b'), record } },
		{ maxRenderAge: '7d' },
	);
	const { rig } = site;
	rig.clock.advance(1);
	assert.deepEqual(await checkNow(rig.context, { url: urlOf('a?utm_source=x') }), { queued: 1 });
	assert.equal((await site.explain('a')).checks.next, 'check');
	assert.deepEqual(
		rig.claim().map(({ key }) => key),
		[`${urlOf('a')}|desktop`],
	);
	await assert.rejects(checkNow(rig.context, { url: urlOf('c') }), /is not scheduled/);
	rig.setOptions({ maxRenderAge: 0 });
	await assert.rejects(checkNow(rig.context, { url: urlOf('b') }), /set maxRenderAge/);
});
