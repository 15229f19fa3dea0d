import assert from 'node:assert/strict';
import { test } from 'node:test';
import { parseOptions } from '../../protocol/options.ts';
import { ThreadRegistry } from '../../plugin/memory/shm/thread-registry.ts';
import { proofSize } from '../support/proof-size.ts';
import { Dice } from '../support/random.ts';
import { range } from '../support/samples.ts';
import { nextMessage, startThread } from '../support/thread.ts';
import { until } from '../support/wait.ts';
import { SharedTable } from './shared-table.ts';
import { CONCURRENCY, Tally } from './tally.ts';

const CONTENDER = new URL('contender.ts', import.meta.url);
const THREADS = 4;
const GRANTS = proofSize(15_000, 1_000_000, 5000);
const TERMINATIONS = proofSize(2, 25);

test(`${THREADS} threads contend for ${GRANTS} grants while ${TERMINATIONS} are terminated`, async (context) => {
	const options = parseOptions({
		readyCapacity: 10_000,
		leaseTime: '3s',
		hostLimits: { '*': { concurrency: CONCURRENCY } },
	});
	const buffers = {
		registry: new SharedArrayBuffer(ThreadRegistry.BYTE_LENGTH),
		table: new SharedArrayBuffer(SharedTable.BYTE_LENGTH),
		tally: new SharedArrayBuffer(Tally.BYTE_LENGTH),
	};
	const tally = new Tally(buffers.tally);
	const dice = new Dice(1);
	const threads = [];
	let failure;
	context.after(() => Promise.all(threads.map((thread) => thread.terminate())));
	const start = (seat) => {
		threads[seat] = startThread(CONTENDER, { options, buffers }).on('error', (error) => (failure ??= error));
		return nextMessage(threads[seat]);
	};
	const untilSound = (what, isMet) => until(what, () => (assert.ifError(failure), isMet()), 120_000);

	await Promise.all(range(THREADS).map(start));
	for (const round of range(TERMINATIONS)) {
		await untilSound('more grants', () => tally.grants >= (GRANTS * (round + dice.random())) / TERMINATIONS);
		const seat = dice.between(0, THREADS - 1);
		await threads[seat].terminate();
		await start(seat);
	}
	await untilSound('all the grants', () => tally.grants >= GRANTS);
	const renderedBefore = tally.renderedFor.slice();
	await untilSound('every row to be rendered again', () =>
		tally.renderedFor.every((at, row) => at > renderedBefore[row]),
	);

	threads[0].postMessage('status');
	const { rebuilds } = await nextMessage(threads[0]);
	context.diagnostic(`${tally.grants} grants, ${rebuilds} rebuilds of memory`);
});
