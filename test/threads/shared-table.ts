import { FakeStore } from '../support/fake-store.ts';
import { keyOf, nameOf, range } from '../support/samples.ts';

export const ROWS = 2000;
export const HOSTS = 4;

export const rowOfKey = (key) => Number(nameOf({ key }));
const keyOfRow = (row) => keyOf(row, `h${row % HOSTS}.test`);

/**
 * A store whose schedule real threads share. Every row is long overdue, and is so again after each write. A write is
 * committed by raising the row's version, so a thread that is terminated leaves no row half written.
 */
export class SharedTable extends FakeStore {
	static BYTE_LENGTH = ROWS * (2 * 8 + 4);

	constructor(buffer) {
		super();
		/** Two for each row: that of its present version, and room for the next. */
		this.lastGrants = new Float64Array(buffer, 0, 2 * ROWS);
		this.versions = new Int32Array(buffer, this.lastGrants.byteLength, ROWS);
		for (const row of range(ROWS)) this.commit(keyOfRow(row), this.#read(row));
		this.schedule.read = async (keys) => keys.map((key) => this.#read(rowOfKey(key)));
		this.schedule.update = async (keys, change) => {
			for (const [index, row] of keys.map(rowOfKey).entries()) {
				const changed = change(this.#read(row), index);
				if (changed) this.#write(row, changed.lastGrant);
			}
		};
	}

	#read(row) {
		for (;;) {
			const version = Atomics.load(this.versions, row);
			const lastGrant = this.lastGrants[2 * row + (version % 2)];
			if (version === Atomics.load(this.versions, row))
				return { nextRenderTime: 1e12 + version * ROWS + row, lastGrant };
		}
	}

	#write(row, lastGrant) {
		this.lastGrants[2 * row + ((this.versions[row] + 1) % 2)] = lastGrant;
		Atomics.add(this.versions, row, 1);
	}
}
