import assert from 'node:assert/strict';
import { before, describe, mock, test } from 'node:test';
import { countPages, listPages } from '../../plugin/lists/list-pages.ts';
import { listCursor, SORT_FIELDS } from '../../protocol/page-list.ts';
import { Dice } from '../support/random.ts';
import { Rig } from '../support/rig.ts';
import { DAY, HOUR, keyOf, MIDNIGHT, nameOf, range } from '../support/samples.ts';

async function listAll(rig, query) {
	const pages = [];
	let after;
	do {
		const list = await listPages(rig.context, { sort: 'url', order: 'asc', limit: 90, ...query, after });
		pages.push(...list.pages);
		after = list.next && listCursor.parse(list.next);
	} while (after);
	return pages;
}

describe('a list of more pages than one call can read', () => {
	const keys = range(900).map((index) => keyOf(`${index % 3}/${index}`));
	const matching = keys.filter((key) => key.includes('test/1/'));
	let rig;
	before(async () => {
		rig = await Rig.start();
		const dice = new Dice(1);
		for (const key of keys) {
			const [nextRenderTime, lastRenderedAt] = [1, -1].map((sign) => MIDNIGHT + sign * dice.between(1, 9) * HOUR);
			rig.store.commit(key, { nextRenderTime, lastRenderedAt, effectiveInterval: dice.between(1, 5) * HOUR });
		}
		await rig.store.hits.write(keys.filter(() => dice.chance(0.5)).map((key) => [key, { hits: dice.between(1, 9) }]));
		// Every look at the clock finds the time for reading used up.
		rig.clock.monotonic = () => (rig.clock.elapsed += 1000);
	});

	for (const sort of SORT_FIELDS) {
		test(`gives each page once, in either order of ${sort}`, async () => {
			const valueOf = (page) => (sort === 'url' ? 0 : page[sort]);
			const inOrder = (one, other) => valueOf(one) - valueOf(other) || (one.cacheKey < other.cacheKey ? -1 : 1);
			const pages = await listAll(rig, { match: '/1/*', sort });
			assert.deepEqual(pages.map(({ cacheKey }) => cacheKey).toSorted(), matching.toSorted());
			assert.deepEqual(pages, pages.toSorted(inOrder));
			assert.ok(sort === 'url' || valueOf(pages[0]) < valueOf(pages.at(-1)));
			assert.deepEqual(await listAll(rig, { match: '/1/*', sort, order: 'desc' }), pages.toReversed());
		});
	}

	test('reads only the first few rows for the most-hit pages, and for those with no hit', async () => {
		const all = await listAll(rig, { sort: 'hits', order: 'desc' });
		const scanRows = mock.method(rig.store.schedule, 'scanRows');
		for (const start of [0, all.findIndex(({ hits }) => hits === 0) - 2, all.length - 3]) {
			const after = start === 0 ? undefined : { key: all[start - 1].cacheKey, value: all[start - 1].hits };
			const { pages } = await listPages(rig.context, { sort: 'hits', order: 'desc', limit: 5, after });
			assert.deepEqual(pages, all.slice(start, start + 5));
		}
		assert.equal(scanRows.mock.callCount(), 0);
		scanRows.mock.restore();
	});

	test('is counted in parts that add up', async () => {
		const first = await countPages(rig.context, { match: '*/1/*' });
		let { count, next } = first;
		while (next) {
			const part = await countPages(rig.context, { match: '*/1/*', after: listCursor.parse(next) });
			[count, next] = [count + part.count, part.next];
		}
		assert.deepEqual([first.count < count, count], [true, matching.length]);
	});
});

test('each state and flag selects its pages', async () => {
	const rig = await Rig.start({ rules: [{ match: '/excluded', exclude: true }] });
	const rendered = { lastRenderedAt: MIDNIGHT - DAY };
	for (const name of ['leased', 'retrying']) rig.put(name, 0, rendered);
	await rig.settle();
	const failed = rig.claim().find((job) => nameOf(job) === 'retrying');
	await rig.report(failed, { outcome: 'error' });
	rig.put('new', 0);
	rig.put('late', 2 * DAY, rendered);
	rig.put('excluded', 2 * DAY, rendered);
	rig.put('parked', -DAY, { ...rendered, occurrence: MIDNIGHT + DAY, parkedUntil: MIDNIGHT + DAY });
	rig.put('unvisited', 2 * DAY, { ...rendered, crawledAt: 1, awaitsHit: true, occurrence: MIDNIGHT - 2 * DAY });
	rig.put('invalid', 0, { ...rendered, nextRenderTime: 'never' });
	const expected = {
		waiting: ['unvisited'],
		ready: ['late', 'new'],
		leased: ['leased'],
		retrying: ['retrying'],
		parked: ['parked'],
		excluded: ['excluded'],
		invalid: ['invalid'],
		failing: ['retrying'],
		stale: ['late', 'unvisited'],
		'never-rendered': ['new'],
		discovered: ['unvisited'],
	};
	for (const [state, names] of Object.entries(expected)) {
		assert.deepEqual((await listAll(rig, { state })).map(nameOf), names, state);
	}
});
