import assert from 'node:assert/strict';
import { test } from 'node:test';
import { adoptLeases } from '../../plugin/cluster/takeover.ts';
import { Rig } from '../support/rig.ts';
import { HOUR, keyOf, MINUTE, nameOf, SECOND } from '../support/samples.ts';

test("a peer's live lease is adopted, and one whose result never arrives holds its row only briefly", async () => {
	const rig = new Rig({ nodeTimeout: '5s' });
	const now = rig.clock.now();
	const opened = ['live', 'ended'].map((name, index) => {
		rig.put(name, HOUR);
		const times = { dueAt: now - HOUR, grantedAt: now, expiresAt: now + 10 * MINUTE, remainingMs: 10 * MINUTE };
		return { token: index + 1, key: keyOf(name), attempts: 0, ...times };
	});
	rig.store.journals.set('peer', [
		{ sequence: 1, opened, endedTokens: [] },
		{ sequence: 2, opened: [], endedTokens: [2] },
	]);
	await rig.settle();
	await adoptLeases(rig.context, [{ name: 'peer' }], [rig.context.node]);
	assert.deepEqual(rig.claim(), []);

	await rig.advance(5 * SECOND);
	assert.deepEqual(
		rig.claim().map((job) => [nameOf(job), job.attempt]),
		[['ended', 1]],
	);
	assert.deepEqual(await rig.report({ id: `1:${keyOf('live')}` }), ['accepted']);
});
