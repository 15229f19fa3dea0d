import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';

const NO_BYTES = new ArrayBuffer(0);
const VALUES = Symbol('values');
const accessors: PropertyDescriptor[] = [];

/** Cells share their accessors, because objects with closures of their own share no shape, and are slow to read. */
function accessorOf(index: number): PropertyDescriptor {
	return (accessors[index] ??= {
		enumerable: true,
		get(this: { [VALUES]: Float64Array }): number {
			return this[VALUES][index];
		},
		set(this: { [VALUES]: Float64Array }, value: number): void {
			this[VALUES][index] = value;
		},
	});
}

/**
 * Hands out consecutive typed arrays of one buffer. Every structure takes its columns from a Layout as it is made,
 * so constructing the same structures in the same order attaches to the same bytes. Without a buffer it only measures.
 *
 * All-zero bytes are a valid empty state, and nothing is written at construction: pages cost nothing until used.
 */
export class Layout {
	byteLength = 0;
	readonly buffer: ArrayBufferLike | undefined;
	readonly #columns: string[] = [];

	constructor(buffer?: ArrayBufferLike) {
		this.buffer = buffer;
	}

	/** Changes with the type, length or order of any column, and the name of any cell. Threads share a buffer only if it is equal. */
	get version(): string {
		return createHash('sha256').update(this.#columns.join()).digest('base64url');
	}

	f64(length: number): Float64Array {
		return new Float64Array(...this.#take('f64', length, 8));
	}

	i64(length: number): BigInt64Array {
		return new BigInt64Array(...this.#take('i64', length, 8));
	}

	i32(length: number): Int32Array {
		return new Int32Array(...this.#take('i32', length, 4));
	}

	u16(length: number): Uint16Array {
		return new Uint16Array(...this.#take('u16', length, 2));
	}

	bytes(length: number): Buffer {
		return Buffer.from(...this.#take('u8', length, 1));
	}

	/** Named numbers that read and write like properties. For state off the hot path. */
	cells<Name extends string>(names: readonly Name[]): Record<Name, number> {
		const cells = Object.defineProperty({} as Record<Name, number>, VALUES, { value: this.f64(names.length) });
		this.#columns.push(...names);
		for (const [index, name] of names.entries()) Object.defineProperty(cells, name, accessorOf(index));
		return cells;
	}

	#take(type: string, length: number, itemBytes: number): [ArrayBufferLike, number, number] {
		this.#columns.push(`${type}[${length}]`);
		const offset = this.byteLength;
		this.byteLength += Math.ceil((length * itemBytes) / 8) * 8;
		return this.buffer ? [this.buffer, offset, length] : [NO_BYTES, 0, 0];
	}
}

/** A structure whose fields are taken from a layout. Where they are columns of a table, `length` is that of each. */
export abstract class Structure {
	protected readonly layout: Layout;
	protected readonly length: number;

	constructor(layout: Layout, length = 0) {
		this.layout = layout;
		this.length = length;
	}
}

/** Ids start at 1, so zeroed memory links to nothing. */
export const NONE = 0;

const HIGHEST = 0;
const FIRST_FREE = 1;
const IN_USE = 2;

/** Allocates ids from 1 to `capacity`, freed ones first, so that a steady load touches no new pages. */
export class IdPool {
	readonly capacity: number;
	readonly #state: Int32Array;
	readonly #nextFree: Int32Array;

	/** `nextFree` may be a column that has another meaning while an id is in use. */
	constructor(layout: Layout, capacity: number, nextFree: Int32Array = layout.i32(capacity + 1)) {
		this.capacity = capacity;
		this.#state = layout.i32(3);
		this.#nextFree = nextFree;
	}

	get highest(): number {
		return this.#state[HIGHEST];
	}

	get inUse(): number {
		return this.#state[IN_USE];
	}

	get isFull(): boolean {
		return this.#state[IN_USE] === this.capacity;
	}

	take(): number {
		assert.ok(!this.isFull, 'an id is taken from a full pool');
		const state = this.#state;
		state[IN_USE]++;
		const id = state[FIRST_FREE];
		if (id === NONE) return ++state[HIGHEST];
		state[FIRST_FREE] = this.#nextFree[id];
		return id;
	}

	free(id: number): void {
		assert.ok(id > NONE && id <= this.highest && this.inUse > 0, 'an id is freed that was never taken');
		this.#nextFree[id] = this.#state[FIRST_FREE];
		this.#state[FIRST_FREE] = id;
		this.#state[IN_USE]--;
	}
}
