import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { readCrawlerHistory } from '../../plugin/serving/crawler-history.ts';
import { readCrawlerLog } from '../../plugin/serving/crawler-log.ts';
import { HistoryKeeper } from '../../plugin/serving/history-keeper.ts';
import { ServingMemory } from '../../plugin/memory/index.ts';
import { crawlerHistoryQuery, crawlerLogQuery, KEPT_PER_CRAWLER } from '../../protocol/serving.ts';
import { Rig } from '../support/rig.ts';
import { DAY, HOUR, MIDNIGHT, range, SECOND, urlOf } from '../support/samples.ts';

const REQUEST = { crawler: 'google', userAgent: 'Googlebot', deviceType: 'desktop', status: 200, ageMs: 5, waitMs: 0 };

/** A process of one node, on the rig's tables. */
function startNode(rig, node = 'node-a') {
	rig.clock.advance(1);
	const servingMemory = ServingMemory.open((byteLength) => new SharedArrayBuffer(byteLength), rig.clock.now());
	const context = { ...rig.context, node, servingMemory };
	return {
		context,
		keeper: new HistoryKeeper(context, node),
		ask(name, fields = {}) {
			const request = { ...REQUEST, at: rig.clock.now(), url: urlOf(name), result: 'hit', ...fields };
			servingMemory.meters.count(request);
			servingMemory.log.add(request);
		},
		history: (query = {}) => readCrawlerHistory(context, crawlerHistoryQuery.parse(query)),
		async names(query = {}) {
			const names = [];
			for (let after; after !== null;) {
				const log = await readCrawlerLog(context, crawlerLogQuery.parse({ limit: 5000, ...query, after }));
				names.push(...log.requests.map(({ url }) => url.slice(urlOf('').length)));
				after = log.next;
			}
			return names;
		},
	};
}

describe('crawler history', () => {
	test('each request is counted once, through restarts, a new thread, a failed write and on several nodes', async () => {
		const rig = await Rig.start();
		let node = startNode(rig);
		node.ask('first');
		await node.keeper.save();
		node.ask('second', { result: 'timeout', waitMs: 20 * SECOND });
		const { write } = rig.store.history;
		rig.store.history.write = () => Promise.reject(new Error('full'));
		await assert.rejects(node.keeper.save(), /full/);
		rig.store.history.write = write;
		await new HistoryKeeper(node.context, 'node-a').save();
		await node.keeper.save();

		rig.clock.advance(2 * HOUR);
		node = startNode(rig);
		node.ask('third', { crawler: 'bing' });
		const peer = startNode(rig, 'node-b');
		peer.ask('fourth');
		for (const { keeper } of [node, peer]) await keeper.save();

		const { requests, crawlers, hours, missWait } = await node.history();
		assert.deepEqual([requests.hit, requests.timeout, missWait.meanMs], [3, 1, 20 * SECOND]);
		assert.deepEqual(
			crawlers.map(({ crawler, hit }) => `${crawler} ${hit}`),
			['google 2', 'bing 1'],
		);
		assert.deepEqual(
			hours.map(({ at, hit, timeout }) => [at - MIDNIGHT, hit, timeout]),
			[
				[0, 1, 1],
				[2 * HOUR, 2, 0],
			],
		);
		assert.equal((await node.history({ crawler: 'bing' })).hours.length, 1);
		assert.equal((await node.history({ last: '1h' })).requests.hit, 2);
		assert.deepEqual(await node.names(), ['fourth', 'third', 'second', 'first']);
		rig.clock.advance(31 * DAY);
		assert.deepEqual([(await node.history({ last: '30d' })).hours, await node.names()], [[], []]);
	});

	test('paging gives each request once, saved or not, also within one millisecond, and filters hold', async () => {
		const rig = await Rig.start();
		const node = startNode(rig);
		const startedAt = rig.clock.now();
		for (const index of range(900)) {
			node.ask(index, { result: ['hit', 'miss', 'failed'][index % 3] });
			if (index % 100 === 99) rig.clock.advance(SECOND);
			if (index % 350 === 0) await node.keeper.save();
		}
		const all = range(900).toReversed().map(String);
		assert.deepEqual(await node.names({ limit: 70 }), all);
		assert.deepEqual(
			await node.names({ result: 'any-miss', limit: 250 }),
			all.filter((index) => index % 3 > 0),
		);
		const span = { since: String(startedAt + SECOND), until: new Date(startedAt + 3 * SECOND).toJSON() };
		assert.deepEqual(await node.names(span), all.slice(600, 800));
		assert.deepEqual(await node.names({ match: '/89*', result: 'failed' }), ['899', '896', '893', '890', '89']);
		assert.deepEqual(await node.names({ crawler: 'bing' }), []);
	});

	test('the log is bounded, keeps no password, and a flood of hits pushes out no miss', async () => {
		const rig = await Rig.start();
		const node = startNode(rig);
		node.ask('missed', { result: 'refused', url: 'https://me:secret@a.test/' });
		node.ask('missed', { result: 'miss' });
		for (const index of range(1.2 * KEPT_PER_CRAWLER)) {
			node.ask(index);
			if (index % 500 === 499) await node.keeper.pass();
			rig.clock.advance(1);
		}
		await node.keeper.save();
		const restarted = startNode(rig);
		const hits = await restarted.names({ result: 'hit' });
		assert.deepEqual([hits[0], hits.length], ['11999', KEPT_PER_CRAWLER + 200]);
		assert.deepEqual(await restarted.names({ result: 'any-miss' }), ['missed']);
		assert.doesNotMatch(JSON.stringify([...rig.store.historyById.values()]), /secret/);
	});
});
