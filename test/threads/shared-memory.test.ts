import assert from 'node:assert/strict';
import { test } from 'node:test';
import { systemClock } from '../../plugin/ports/clock.ts';
import { ThreadRegistry } from '../../plugin/memory/shm/thread-registry.ts';
import { LEASED } from '../../plugin/memory/ready/entries.ts';
import { MemoryLink } from '../../plugin/memory/index.ts';
import { MemoryAbandoned } from '../../plugin/memory/shm/lock.ts';
import { SharedMemory } from '../../plugin/memory/shm/shared-memory.ts';
import { sizesFor } from '../../plugin/memory/shm/sizes.ts';
import { inherit, recoverState } from '../../plugin/memory/shm/recovery.ts';
import { ManualClock, Rig } from '../support/rig.ts';
import { HOUR, range } from '../support/samples.ts';
import { nextMessage, startThread } from '../support/thread.ts';

const CLAIMER = new URL('claimer.ts', import.meta.url);

async function rigWith(count, options, fieldsOf = () => ({})) {
	const rig = new Rig(options, { clock: systemClock });
	for (const index of range(count)) rig.put(index, HOUR + index, fieldsOf(index));
	await rig.settle();
	const gate = new Int32Array(new SharedArrayBuffer(4));
	const open = () => (Atomics.store(gate, 0, 1), Atomics.notify(gate, 0));
	return { rig, open, shared: { buffer: rig.memory.shm.buffer, sizes: rig.memory.shm.sizes, gate } };
}

async function claimOnFourThreads({ shared, open }) {
	const threads = range(4).map(() => startThread(CLAIMER, shared));
	await Promise.all(threads.map(nextMessage));
	const answers = Promise.all(threads.map(nextMessage));
	open();
	return answers;
}

test('four threads get every row once between them, each in order', async () => {
	const perThread = await claimOnFourThreads(await rigWith(40_000));
	const keys = perThread.flat().map(({ key }) => key);
	assert.deepEqual([keys.length, new Set(keys).size], [40_000, 40_000]);
	for (const grants of perThread)
		assert.ok(grants.every(({ dueAt }, index) => dueAt >= (grants[index - 1]?.dueAt ?? 0)));
});

test('four threads together take exactly the concurrency of each of 10,000 hosts', async () => {
	const options = { hostLimits: { '*': { concurrency: 2 } } };
	const grants = (
		await claimOnFourThreads(await rigWith(40_000, options, (index) => ({ host: `h${index % 10_000}.test` })))
	).flat();
	const perHost = new Map();
	for (const { key } of grants) perHost.set(new URL(key).host, (perHost.get(new URL(key).host) ?? 0) + 1);
	assert.deepEqual([perHost.size, new Set(perHost.values())], [10_000, new Set([2])]);
});

test('a notification wakes the waiters whose condition is met, with no timer', async () => {
	const clock = Object.assign(new ManualClock(), { sleep: () => new Promise(() => {}) });
	const { shm, misses } = new Rig({}, { clock }).memory;
	const otherView = SharedMemory.attach(shm.buffer, shm.sizes, clock);
	// A wait on shared memory does not keep the process alive.
	const keepAlive = setTimeout(() => {}, 10_000);
	let isWritten = false;
	const waits = [() => isWritten, () => false].map((isMet) => misses.written.until(isMet, clock.monotonic() + HOUR));
	isWritten = true;
	otherView.writeNotifier.notify();
	assert.equal(await Promise.race(waits), true);
	clock.advance(HOUR);
	otherView.writeNotifier.notify();
	assert.equal(await waits[1], false);
	clearTimeout(keepAlive);
});

test('a thread that dies holding the lock costs the buffer, and no lease', async () => {
	const { rig, shared } = await rigWith(10);
	const before = rig.claim(4);
	const thread = startThread(CLAIMER, { ...shared, holdLockMs: Infinity });
	await nextMessage(thread);
	await thread.terminate();
	assert.throws(() => rig.claim(), MemoryAbandoned);

	const heir = new Rig({}, { store: rig.store, clock: systemClock });
	inherit(
		heir.memory.shm,
		recoverState(rig.memory.shm, { now: Date.now(), monotonic: systemClock.monotonic() }),
		heir.options,
	);
	await heir.settle();
	assert.deepEqual([heir.status.leased, heir.status.due, heir.status.rebuilds], [5, 5, 1]);
	assert.deepEqual(new Set(await heir.report(before)), new Set(['accepted']));
});

test('a thread that was only slow is not allowed to hand out its grants', async () => {
	const { rig, shared, open } = await rigWith(10);
	const thread = startThread(CLAIMER, { ...shared, holdLockMs: Infinity });
	await nextMessage(thread);
	assert.throws(() => rig.claim(), MemoryAbandoned);
	open();
	assert.match(await nextMessage(thread), /being rebuilt/);
});

test('links agree on one buffer, replace an abandoned one, and hand over to another layout', async () => {
	const clock = new ManualClock();
	const processBuffer = new SharedArrayBuffer(ThreadRegistry.BYTE_LENGTH);
	const source = await Rig.start({}, { clock });
	await source.schedule('leased');
	source.claim();
	const links = [];
	const join = (readyCapacity) => {
		const broadcast = (message) => links.filter((other) => other !== link).forEach((other) => other.receive(message));
		const setup = {
			registry: new ThreadRegistry(processBuffer, clock),
			sizes: sizesFor(readyCapacity),
			clock,
			broadcast,
		};
		const link = new MemoryLink({ ...setup, policy: () => source.options });
		links.push(link);
		link.tick();
		return link;
	};

	const [first, second] = [join(100), join(100)];
	const original = first.memory.shm.buffer;
	assert.equal(second.memory.shm.buffer, original);
	inherit(
		first.memory.shm,
		recoverState(source.memory.shm, { now: clock.now(), monotonic: clock.monotonic() }),
		source.options,
	);

	assert.throws(() => first.memory.shm.locked(() => assert.fail('half way')));
	assert.equal(second.memory, undefined);
	second.tick();
	assert.ok(first.memory.shm.buffer === second.memory.shm.buffer && first.memory.shm.buffer !== original);

	const newer = join(200);
	for (const link of links) link.tick();
	assert.deepEqual([first.memory, second.memory, first.hasStoodDown], [undefined, undefined, true]);
	assert.deepEqual([newer.memory.shm.sizes.ready, newer.memory.shm.set.counts[LEASED]], [200, 1]);
});
