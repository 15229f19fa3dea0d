import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { Hosts } from '../../plugin/memory/hosts.ts';
import { Ranking } from '../../plugin/memory/ranking.ts';
import { ReadStamps } from '../../plugin/memory/read-stamps.ts';
import { Sweeper } from '../../plugin/sweep/sweeper.ts';
import { Journal } from '../../plugin/sync/journal.ts';
import { HOUR, range } from '../support/rig.ts';
import { FAULTS } from './faults.ts';
import { Simulation } from './simulation.ts';

/** A read from before a full sweep reaches memory during it. */
const LATE_READ_SEED = 1534;
const SEEDS = [...range(150).map((index) => index + 1), LATE_READ_SEED];

test(`${SEEDS.length} seeds, with every kind of fault among them, break no promise`, async () => {
	const kinds = new Set();
	for (const seed of SEEDS) {
		const { struck } = await new Simulation(seed).run().catch((error) => assert.fail(`seed ${seed}: ${error.stack}`));
		for (const kind of struck) kinds.add(kind);
	}
	assert.deepEqual(kinds, new Set(Object.keys(FAULTS)));
});

test('a seed always runs the same way, and another seed does not', async () => {
	const traces = [[], [], []];
	for (const [index, seed] of [7, 7, 8].entries()) await new Simulation(seed, (line) => traces[index].push(line)).run();
	assert.deepEqual(traces[0], traces[1]);
	assert.notDeepEqual(traces[0], traces[2]);
});

describe('the simulator catches', () => {
	const { best } = Ranking.prototype;
	const bugs = [
		['an old read that overrules a newer one', ReadStamps, 'isOvertaken', () => false, /^early grant/],
		['grants that are not counted against a rate', Hosts, 'countGrant', () => {}, /^limit exceeded/],
		['leases that never reach the disk', Journal, 'flush', async () => {}, /^lease lost/],
		['a reopened feed that is not caught up', Sweeper, 'resync', () => {}, /^row forgotten/],
		[
			'scores that are judged an hour ahead',
			Ranking,
			'best',
			function (now, steady) {
				return best.call(this, now + HOUR, steady);
			},
			/^out of order/,
		],
	];
	for (const [name, { prototype }, method, bug, symptom] of bugs) {
		test(name, async (context) => {
			const sound = prototype[method];
			context.after(() => (prototype[method] = sound));
			prototype[method] = bug;
			let seed = 0;
			let failure = '';
			while (!symptom.test(failure)) {
				assert.ok(++seed <= 1000, 'no seed showed it');
				await new Simulation(seed).run().catch((error) => (failure = error.message));
			}
			context.diagnostic(`seed ${seed}: ${failure}`);
			prototype[method] = sound;
			await new Simulation(seed).run();
		});
	}
});
