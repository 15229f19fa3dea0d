import assert from 'node:assert/strict';
import { test } from 'node:test';
import { viewOf } from '../../../plugin/memory/ownership.ts';
import { DAY, keyOf, MIDNIGHT, range } from '../../support/rig.ts';
import { World } from './world.ts';

const isCopying = ({ name, run }) => viewOf(run.memory).fleet.find(({ hostname }) => hostname === name).isCopying;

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
