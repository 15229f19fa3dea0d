import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Commons } from '../../plugin/memory/commons.ts';
import { MIDNIGHT, SECOND } from '../support/rig.ts';
import { VirtualClock } from './virtual-clock.ts';
import { VirtualTime } from './virtual-time.ts';

function twoThreads() {
	const time = new VirtualTime();
	const buffer = new SharedArrayBuffer(Commons.BYTE_LENGTH);
	const run = { isAlive: true, stalledUntil: 0 };
	const clock = new VirtualClock(time, MIDNIGHT).of(run);
	const [leaver, stayer] = [new Commons(buffer, clock), new Commons(buffer, clock)];
	leaver.beat();
	const pass = (ms) => {
		let hasPassed = false;
		time.spawn(() => time.sleep(ms).then(() => (hasPassed = true)));
		return time.runUntil(() => hasPassed, 2 * ms);
	};
	return { leaver, stayer, run, pass };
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
