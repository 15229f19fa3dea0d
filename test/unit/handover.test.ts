import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { Handover } from '../../plugin/cluster/handover.ts';
import { rankNodes } from '../../plugin/domain/ownership.ts';
import { VirtualClock } from '../simulator/virtual-clock.ts';
import { VirtualTime } from '../simulator/virtual-time.ts';
import { FakeStore } from '../support/fake-store.ts';
import { keyOf, MIDNIGHT, MINUTE, range } from '../support/samples.ts';

const nodes = ['a', 'b'];
const keyOwnedBy = (node) =>
	range(20)
		.map((index) => keyOf(index))
		.find((key) => rankNodes(key, nodes)[0] === node);

/** One step of node a, which stores `key`. Node b has every row at version 1, and no page. */
async function step(key, cluster, { progress, replicas }) {
	const time = new VirtualTime();
	const store = new FakeStore();
	store.commit(key, { nextRenderTime: MIDNIGHT });
	const calls = [];
	const context = {
		node: 'a',
		store,
		clock: new VirtualClock(time, MIDNIGHT).of(),
		writer: { underLocks: (keys, work) => Promise.all(keys.map(work)) },
		peers: { call: async (_, { head }) => (calls.push(head), { head: { versions: [[1, 0, 1]] } }) },
	};
	const goal = { owners: nodes, target: { nodes, replicas }, isCaughtUp: true, isSettled: true };
	let outcome;
	void Promise.allSettled([new Handover(context, cluster, progress).step(goal)]).then(([one]) => (outcome = one));
	await time.runUntil(() => outcome, MINUTE);
	return { outcome, calls, elapsed: time.elapsed };
}

describe('a handover', () => {
	const alone = { nodes: ['a'], replicas: 2 };

	for (const isRemoved of [true, false]) {
		test(
			isRemoved ? 'does not wait for a page that is removed meanwhile' : 'fails if a page does not arrive',
			async () => {
				let pageVersion = 1;
				const cluster = {
					versionsOf: () => [1, pageVersion, 1],
					versionedRow() {},
					copyPage: () => (pageVersion = isRemoved ? 0 : 2),
				};
				const setup = { progress: { copied: alone, shed: alone }, replicas: 2 };
				const { outcome, elapsed } = await step(keyOwnedBy('a'), cluster, setup);
				assert.deepEqual([outcome.status, elapsed], isRemoved ? ['fulfilled', 0] : ['rejected', 3000]);
			},
		);
	}

	for (const version of [0, 1]) {
		test(
			version ? 'offers a surplus row to its owner, and drops it' : 'drops a placeholder, and offers it to nobody',
			async () => {
				const [key, evicted] = [keyOwnedBy('b'), []];
				const cluster = { versionsOf: () => [version, 0, version], evict: (keys) => evicted.push(...keys) };
				const setup = { progress: { copied: { nodes, replicas: 1 }, shed: alone }, replicas: 1 };
				const { calls } = await step(key, cluster, setup);
				const offered = calls.flatMap(({ offeredRows }) => offeredRows.map(({ cacheKey }) => cacheKey));
				assert.deepEqual([offered, evicted], [version ? [key] : [], [key]]);
			},
		);
	}
});
