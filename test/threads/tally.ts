import assert from 'node:assert/strict';
import { HOSTS, ROWS, rowOfKey } from './shared-table.ts';

export const CONCURRENCY = 40;

/** What the threads have been granted, kept apart from the scheduler's memory. Each grant is checked as it is entered. */
export class Tally {
	static BYTE_LENGTH = (2 * ROWS + HOSTS * CONCURRENCY + 1) * 8;

	constructor(buffer) {
		const cells = new BigInt64Array(buffer);
		/** By row, when the lease that a thread holds expires. A terminated thread's leases are left to do so. */
		this.rows = cells.subarray(0, ROWS);
		/** By row, the due time of an acknowledged result. */
		this.renderedFor = cells.subarray(ROWS, 2 * ROWS);
		/** The same as `rows` for each host's slots, of which a lease must find one free. */
		this.slots = cells.subarray(2 * ROWS, -1);
		this.count = cells.subarray(-1);
	}

	get grants() {
		return Number(Atomics.load(this.count, 0));
	}

	/** Returns the function that hands the lease back. A thread may be so slow that its lease has expired already. */
	take({ key, dueAt, expiresAt }) {
		const row = rowOfKey(key);
		const until = BigInt(expiresAt);
		const check = (isRight, fault) => assert.ok(isRight || expiresAt <= Date.now() + 2, `${fault}: ${key}`);
		check(dueAt > Atomics.load(this.renderedFor, row), 'granted again after its result');
		check(occupy(this.rows, row, until), 'double lease');
		const first = (row % HOSTS) * CONCURRENCY;
		let tries = 0;
		// Slots come free behind a search that is under way, so it goes round more than once.
		while (tries < 50 * CONCURRENCY && !occupy(this.slots, first + (tries % CONCURRENCY), until)) tries++;
		check(tries < 50 * CONCURRENCY, 'limit exceeded');
		Atomics.add(this.count, 0, 1n);
		return () => {
			Atomics.compareExchange(this.slots, first + (tries % CONCURRENCY), until, 0n);
			Atomics.compareExchange(this.rows, row, until, 0n);
		};
	}

	acknowledge({ key, dueAt }) {
		Atomics.store(this.renderedFor, rowOfKey(key), BigInt(dueAt));
	}
}

/** Two milliseconds are allowed for the rounding of the wall clock. */
function occupy(cells, index, until) {
	const before = Atomics.load(cells, index);
	const isFree = before === 0n || before <= Date.now() + 2;
	return isFree && Atomics.compareExchange(cells, index, before, until) === before;
}
