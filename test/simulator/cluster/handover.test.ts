import assert from 'node:assert/strict';
import { test } from 'node:test';
import { DAY, keyOf, MIDNIGHT, range } from '../../support/samples.ts';
import { World } from './world.ts';

const isCopying = ({ name, run }) => run.memory.cluster.view.fleet.find(({ hostname }) => hostname === name).isCopying;
const copiesOf = (world, key) => world.nodes.flatMap(({ replica }) => replica.store.rows.get(key) ?? []);

/** Starts three nodes and cuts one off. Resolves to a node of each side. */
async function split(world) {
	const [lone, ...others] = range(3).map(() => world.addNode());
	await world.untilOwners(world.nodes);
	world.cutOff = new Set([lone]);
	await world.untilOwners([lone]);
	await world.untilOwners(others);
	return [lone, others[0]];
}

async function healWithoutBacklog(world) {
	const replicatedAt = world.time.elapsed + 2000;
	await world.until('each side to replicate', () => world.time.elapsed > replicatedAt);
	for (const { replica } of world.nodes) replica.skipBacklog();
	world.cutOff = new Set();
}

test('a copy that is called off, because its target goes silent, is given up', async () => {
	const world = new World(1, { handoverRate: 10 });
	const first = world.addNode();
	await world.untilOwners([first]);
	for (const key of range(200).map((index) => keyOf(index)))
		first.replica.store.commit(key, { nextRenderTime: MIDNIGHT + DAY });
	const second = world.addNode();
	second.replica.skipBacklog();
	await world.until('the copy to be under way', () => isCopying(first));
	world.kill(second);
	await world.until('the copy to be given up', () => !isCopying(first));
	assert.deepEqual(first.replica.heartbeats.get(first.name).handover.copied.nodes, [first.name]);
});

for (const [replicas, seed] of [['all', 1], ...range(6).map((index) => [2, index + 1])]) {
	test(`with replicas ${replicas} and seed ${seed}, the later write of each side wins after a partition, though replication skips it`, async () => {
		const world = new World(seed, { replicas });
		const sides = await split(world);
		const [early, late] = [{ nextRenderTime: MIDNIGHT + DAY }, { nextRenderTime: MIDNIGHT + 2 * DAY }];
		const expected = range(60).map((index) => [keyOf(index), index % 3 === 0 ? null : late]);
		for (const [index, [key, last]] of expected.entries()) {
			const [first, second] = index % 2 === 0 ? sides : sides.toReversed();
			world.ownerOf(key, first).replica.store.commit(key, early);
			world.ownerOf(key, second).replica.store.commit(key, last);
		}
		await healWithoutBacklog(world);
		const isRight = ([key, last]) => {
			const copies = copiesOf(world, key);
			if (last === null) return copies.length === 0;
			return (
				copies.length === (replicas === 'all' ? 3 : replicas) &&
				copies.every(({ nextRenderTime }) => nextRenderTime === last.nextRenderTime)
			);
		};
		await world.until('the later writes to win', () => expected.every(isRight));
	});
}

for (const replicas of ['all', 2]) {
	test(`with replicas ${replicas}, two sides that wrote a row under one version agree on it after a partition`, async () => {
		const world = new World(1, { replicas });
		const sides = await split(world);
		const keys = range(60).map((index) => keyOf(index));
		for (const [index, key] of keys.entries()) {
			const version = world.lastVersion;
			for (const [side, node] of sides.entries()) {
				world.lastVersion = version;
				world.ownerOf(key, node).replica.store.commit(key, { nextRenderTime: MIDNIGHT + DAY + 2 * index + side });
			}
		}
		await healWithoutBacklog(world);
		const isAgreed = (key) => new Set(copiesOf(world, key).map(({ nextRenderTime }) => nextRenderTime)).size === 1;
		await world.until('one content for each row', () => keys.every(isAgreed));
	});
}

test('a node that returns before the copy of its failover has ended is sent the writes that it skipped', async () => {
	const world = new World(1, { replicas: 2, handoverRate: 1 });
	const [away, ...others] = range(3).map(() => world.addNode());
	await world.untilOwners(world.nodes);
	const keys = range(60).map((index) => keyOf(index));
	const commitAll = (nextRenderTime, from) => {
		for (const key of keys) world.ownerOf(key, from).replica.store.commit(key, { nextRenderTime });
	};
	commitAll(MIDNIGHT + DAY);
	await world.until('two copies', () => keys.every((key) => copiesOf(world, key).length === 2));
	world.kill(away);
	await world.untilOwners(others);
	await world.until('the copy to be under way', () => others.every(isCopying));
	commitAll(MIDNIGHT + 2 * DAY, others[0]);
	away.replica.skipBacklog();
	world.start(away);
	const isCurrent = (key) => copiesOf(world, key).every(({ nextRenderTime }) => nextRenderTime === MIDNIGHT + 2 * DAY);
	await world.until('every copy to be current', () => keys.every(isCurrent), 300_000);
});
