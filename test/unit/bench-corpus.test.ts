import assert from 'node:assert/strict';
import { test } from 'node:test';
import { restore } from '../../bench/queue-index/inside/queue-tasks.ts';
import { rowAt } from '../../bench/queue-index/inside/rows.ts';
import { Rig } from '../support/rig.ts';

test("the benchmark's corpus is restored although a leased row has been given a new time", async () => {
	const rig = await Rig.start();
	const put = async (records) => {
		for (const record of records) rig.store.commit(record.cacheKey, record);
		await rig.settle();
	};
	const site = { supervisor: () => ({ whenReady: () => rig.scheduler }), put };
	await put([rowAt(0, rig.clock.now() - 2000)]);
	rig.claim();
	await put([rowAt(0, rig.clock.now() - 1000)]);
	assert.deepEqual([rig.status.due, rig.status.leased], [0, 1]);

	await restore(site, { rows: 1, due: 1, churn: 0, madeAt: rig.clock.now() });
	assert.deepEqual([rig.status.due, rig.status.leased], [1, 0]);
});
