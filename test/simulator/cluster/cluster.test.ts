import assert from 'node:assert/strict';
import { test } from 'node:test';
import { holdersOf, rankNodes } from '../../../plugin/domain/ownership.ts';
import { ensureHost } from '../../../plugin/memory/ready/admission.ts';
import { proofSize } from '../../support/proof-size.ts';
import { DAY, keyOf, MIDNIGHT, range } from '../../support/samples.ts';
import { LIMITED_HOST, World } from './world.ts';

const LIMIT = 3;
const ROWS_PER_NODE = 20;

/** A join, a drain, a crash, a return and a partition, each under load. */
async function simulate(seed, size, replicas) {
	const world = new World(seed, {
		replicas,
		leaseTime: '20s',
		retryDelay: 100,
		hostLimits: { [LIMITED_HOST]: { concurrency: LIMIT } },
	});
	const everyKey = [];
	const holders = (key) =>
		holdersOf(key, { nodes: world.running.map(({ name }) => name), replicas: world.options.replicas });
	const isStoredRight = (key) => {
		const copies = world.running.filter(({ replica }) => replica.store.rows.has(key));
		// A node that is away may have got its last writes to only some of its peers.
		const judged = world.running.length < world.nodes.length ? [world.ownerOf(key)] : copies;
		const times = new Set(judged.map(({ replica }) => replica.store.rows.get(key)?.nextRenderTime));
		const isPlaced = copies.length === holders(key).length && copies.every(({ name }) => holders(key).includes(name));
		return isPlaced && times.size === 1 && [...times][0] > MIDNIGHT + DAY / 2;
	};

	/** Resolves to how many grants were repeats. */
	async function underLoad(name, event) {
		const keys = range(size * ROWS_PER_NODE).map((index) =>
			keyOf(`${name}-${index}`, index < 10 ? LIMITED_HOST : 'a.test'),
		);
		world.grants.clear();
		world.mostLimitedOut = 0;
		for (const key of keys) world.ownerOf(key).replica.store.commit(key, { nextRenderTime: MIDNIGHT - 1000 });
		everyKey.push(...keys);
		await world.until('load', () => world.grants.size > keys.length / 4);
		await event();
		await world.untilOwners(world.running);
		await world.until(
			`every row to be rendered and in place after the ${name}`,
			() => everyKey.every(isStoredRight),
			300_000,
		);
		assert.deepEqual([...world.grants.keys()].toSorted(), keys.toSorted());
		return [...world.grants.values()].reduce((sum, count) => sum + count - 1, 0);
	}
	async function assertSeamless(name, event) {
		assert.equal(await underLoad(name, event), 0, `rows were granted twice in the ${name}`);
		assert.ok(world.mostLimitedOut <= LIMIT, `${world.mostLimitedOut} leases under a limit of ${LIMIT} in the ${name}`);
	}

	for (const _ of range(size - 1)) world.addNode();
	await world.untilOwners(world.nodes);
	await assertSeamless('join', () => {
		const { replica, run } = world.addNode();
		world.time.spawn(() => replica.takeBaseCopy(world.random() * 10_000, run));
	});

	const [drained, crashed] = world.nodes;
	await assertSeamless('drain', async () => {
		drained.run.memory.cluster.requestDrain(true);
		await world.until('the drain', () => drained.run.memory.cluster.view.state === 'drained');
		await world.untilOwners(world.running.filter((node) => node !== drained));
		await world.until(
			'its last writes to replicate',
			(
				(at) => () =>
					world.time.elapsed > at + 2000
			)(world.time.elapsed),
		);
		world.kill(drained);
	});
	await assertSeamless('return', () => world.start(drained));

	const afterCrash = await underLoad('crash', async () => {
		const killedAt = world.time.elapsed;
		world.kill(crashed);
		await world.untilOwners(world.running);
		assert.ok(world.time.elapsed - killedAt < 30_000);
	});
	// What had not been replicated: about a second of that node's results, and of its grants.
	assert.ok(afterCrash <= 12, `${afterCrash} rows were granted twice after the crash`);
	await assertSeamless('recovery', () => world.start(crashed));

	await underLoad('partition', async () => {
		const [minority, majority] = [world.nodes.slice(0, size / 3), world.nodes.slice(size / 3)];
		world.cutOff = new Set(minority);
		await world.untilOwners(minority);
		await world.untilOwners(majority);
		world.cutOff = new Set();
	});
}

test('a node that joins fifty takes only its share, and takes it evenly', () => {
	const nodes = range(50).map((index) => `10.0.0.${index}`);
	const shares = new Map();
	for (const key of range(50_000).map((index) => keyOf(index))) {
		const [first, second] = rankNodes(key, [...nodes, 'newcomer']);
		assert.equal(first === 'newcomer' ? second : first, rankNodes(key, nodes)[0]);
		shares.set(first, (shares.get(first) ?? 0) + 1);
	}
	assert.equal(shares.size, 51);
	for (const share of shares.values()) assert.ok(Math.abs(share / (50_000 / 51) - 1) < 0.12);
});

test("one node's retry-after holds the host on every node, and ends on time", async () => {
	const world = new World(1, {});
	for (const _ of range(4)) world.addNode();
	await world.untilOwners(world.nodes);
	const { memory } = world.nodes[0].run;
	const heldUntil = world.time.elapsed + 20_000;
	memory.shm.locked(({ monotonic }) =>
		memory.shm.set.hosts.hold(ensureHost(memory.shm, 'a.test', world.options, monotonic), heldUntil),
	);
	await world.until('a few heartbeats', () => world.time.elapsed > heldUntil - 17_000);
	for (const key of range(40).map((index) => keyOf(index))) {
		world.ownerOf(key).replica.store.commit(key, { nextRenderTime: MIDNIGHT - 1000 });
	}
	await world.until('a grant', () => world.grants.size > 0);
	assert.ok(world.time.elapsed >= heldUntil && world.time.elapsed < heldUntil + 2000);
	await world.until('every grant', () => world.grants.size === 40);
});

for (const replicas of ['all', 2]) {
	for (const [absence, awayMs] of [
		['a quick restart', 3000],
		['a failover', 20_000],
	]) {
		test(`with replicas ${replicas}, rows removed during ${absence} stay so, though the node misses the deletes`, async () => {
			const world = new World(1, { replicas });
			const [victim, survivor] = range(3).map(() => world.addNode());
			const pass = (ms, end = world.time.elapsed + ms) => world.until('time', () => world.time.elapsed > end);
			const keysAt = ({ replica }) => [...replica.store.rows.keys()].toSorted();
			await world.untilOwners(world.nodes);
			const keys = range(60).map((index) => keyOf(index));
			for (const key of keys) world.ownerOf(key).replica.store.commit(key, { nextRenderTime: MIDNIGHT + 70_000 });
			await pass(5000);
			const [removed, kept] = [keys.slice(0, 30), keys.slice(30).toSorted()];
			const keptThere = keysAt(victim).filter((key) => kept.includes(key));
			world.kill(victim);
			for (const key of removed) survivor.replica.store.commit(key, null);
			await pass(awayMs);
			victim.replica.skipBacklog();
			world.start(victim);
			await pass(100_000);
			assert.deepEqual(keysAt(victim), keptThere);
			assert.deepEqual([...world.grants.keys()].toSorted(), kept);
		});
	}

	test(`small clusters with replicas ${replicas} lose no row, and repeat none unless a node is lost`, async () => {
		for (const seed of range(proofSize(3, 40, 1)))
			await simulate(seed, 3 + (seed % 4), replicas).catch((error) => assert.fail(`seed ${seed}: ${error.stack}`));
	});
}

const LARGE = proofSize(8, 50, 5);
test(`so do ${LARGE} nodes`, () => simulate(1, LARGE, 3));
