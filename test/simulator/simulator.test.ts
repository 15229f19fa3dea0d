import assert from 'node:assert/strict';
import { test } from 'node:test';
import { proofSize } from '../support/proof-size.ts';
import { range } from '../support/samples.ts';
import { FAULTS } from './faults.ts';
import { ADAPTIVE, Simulation } from './simulation.ts';

const SEEDS = range(proofSize(100, 1000, 30)).map((index) => index + 1);

test(`${SEEDS.length} seeds, with every kind of fault among them, break no promise`, async () => {
	const kinds = new Set();
	let answerCount = 0;
	for (const seed of SEEDS) {
		const { struck, answers } = await new Simulation(seed)
			.run()
			.catch((error) => assert.fail(`seed ${seed}: ${error.stack}`));
		for (const kind of struck) kinds.add(kind);
		answerCount += answers;
	}
	assert.deepEqual(kinds, new Set(Object.keys(FAULTS)));
	assert.ok(answerCount > 10 * SEEDS.length, `crawlers got only ${answerCount} answers`);
});

test('with adaptive cadence on, no promise is broken either', async () => {
	let adaptedRows = 0;
	for (const seed of SEEDS.slice(0, SEEDS.length / 5)) {
		const simulation = new Simulation(seed, undefined, ADAPTIVE);
		await simulation.run().catch((error) => assert.fail(`seed ${seed}: ${error.stack}`));
		adaptedRows += [...simulation.node.store.rows.values()].filter((row) => row.adaptedInterval).length;
	}
	assert.ok(adaptedRows > 0);
});

test('a seed always runs the same way, and another seed does not', async () => {
	const traces = [[], [], []];
	for (const [index, seed] of [6, 6, 8].entries()) await new Simulation(seed, (line) => traces[index].push(line)).run();
	assert.ok(
		traces[0].some((line) => line.includes(' answers ')),
		'the seed has no crawlers',
	);
	assert.deepEqual(traces[0], traces[1]);
	assert.notDeepEqual(traces[0], traces[2]);
});
