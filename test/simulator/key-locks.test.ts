import assert from 'node:assert/strict';
import { test } from 'node:test';
import { ThreadRegistry } from '../../plugin/memory/shm/thread-registry.ts';
import { MIDNIGHT, SECOND } from '../support/samples.ts';
import { VirtualClock } from './virtual-clock.ts';
import { VirtualTime } from './virtual-time.ts';

function twoThreads() {
	const time = new VirtualTime();
	const buffer = new SharedArrayBuffer(ThreadRegistry.BYTE_LENGTH);
	const run = { isAlive: true, stalledUntil: 0 };
	const clock = new VirtualClock(time, MIDNIGHT).of(run);
	const [leaver, stayer] = [new ThreadRegistry(buffer, clock), new ThreadRegistry(buffer, clock)];
	leaver.beat();
	/** Time passes, and no thread beats. */
	const freeze = (ms) => {
		let hasPassed = false;
		time.spawn(() => time.sleep(ms).then(() => (hasPassed = true)));
		return time.runUntil(() => hasPassed, 2 * ms);
	};
	const pass = async (ms) => {
		for (let left = ms; left > 0; left -= 100) {
			await freeze(100);
			stayer.beat();
		}
	};
	return { leaver, stayer, run, pass, freeze };
}

test('a thread that is stopping keeps the lock of a slow commit, and is gone soon after it', async () => {
	const { leaver, stayer, pass } = twoThreads();
	assert.ok(leaver.tryLockKey(1));
	leaver.leave();
	await pass(20 * SECOND);
	assert.ok(!stayer.tryLockKey(1));
	leaver.unlockKey(1);
	await pass(2 * SECOND);
	assert.ok(!stayer.hasLivePeer);
});

test('it keeps one that a last request takes later, until the thread ends', async () => {
	const { leaver, stayer, run, pass } = twoThreads();
	leaver.leave();
	await pass(2 * SECOND);
	assert.ok(leaver.tryLockKey(1));
	assert.ok(!stayer.tryLockKey(1));
	await pass(20 * SECOND);
	assert.ok(!stayer.tryLockKey(1));
	run.isAlive = false;
	await pass(2 * SECOND);
	assert.ok(stayer.tryLockKey(1));
});

test('a pause of the whole process, however long and often, costs no thread its locks', async () => {
	const { leaver: holder, stayer, pass, freeze } = twoThreads();
	assert.ok(holder.tryLockKey(1));
	for (const pauseMs of [6200, 6200, 3600 * SECOND]) {
		await freeze(pauseMs);
		assert.ok(!stayer.tryLockKey(1));
		assert.ok(stayer.hasLivePeer);
		await pass(SECOND);
	}
	assert.ok(holder.holdsKey(1));
});

test('a thread that stays silent while another runs loses its locks, and can tell', async () => {
	const { leaver: holder, stayer, pass, freeze } = twoThreads();
	assert.ok(holder.tryLockKey(1));
	await freeze(60 * SECOND);
	await pass(6 * SECOND);
	assert.ok(stayer.tryLockKey(1));
	assert.ok(!holder.holdsKey(1));
});
