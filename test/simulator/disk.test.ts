import assert from 'node:assert/strict';
import { test } from 'node:test';
import { DiskGuard } from '../../plugin/disk/guard.ts';
import { Simulation } from './simulation.ts';

test('the simulator catches a commit that is acknowledged behind a gap in the log', async (context) => {
	const bug = context.mock.method(DiskGuard.prototype, 'write', (_database, _kind, commit) => commit());
	let seed = 0;
	let failure = '';
	while (!failure.startsWith('write lost')) {
		assert.ok(++seed <= 1000, 'no seed showed it');
		await new Simulation(seed).run().catch((error) => (failure = error.message));
	}
	context.diagnostic(`seed ${seed}: ${failure}`);
	bug.mock.restore();
	await new Simulation(seed).run();
});
