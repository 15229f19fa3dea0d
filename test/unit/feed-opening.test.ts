import assert from 'node:assert/strict';
import { EventEmitter } from 'node:events';
import { test } from 'node:test';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { HarperSchedule } from '../../plugin/harper/schedule.ts';

test('on LMDB the feed is not open until the write that its subscription would skip has committed', async () => {
	let commit;
	const openWrite = new Promise((resolve) => (commit = resolve));
	const primaryStore = { resetReadTxn() {}, transaction: (work) => openWrite.then(work) };
	const schedule = new HarperSchedule({ primaryStore, subscribe: async () => new EventEmitter() });
	const opening = schedule.subscribe({}).then(() => 'open');
	assert.equal(await Promise.race([opening, nextTurn('waiting')]), 'waiting');
	commit();
	assert.equal(await opening, 'open');
});
