import assert from 'node:assert/strict';
import { deserialize, serialize } from 'node:v8';
import type { Layout } from './layout.ts';

const VERSION = 0;
const BYTE_LENGTH = 1;

/** A value that one thread publishes, and that each thread decodes once when it has changed. Used under the lock. */
export class SharedValue<Value> {
	readonly #state: Int32Array;
	readonly #bytes: Buffer;
	#version = 0;
	#value: Value | undefined;

	constructor(layout: Layout, maxBytes = 16 * 1024) {
		this.#state = layout.i32(2);
		this.#bytes = layout.bytes(maxBytes);
	}

	/** It needs no lock. */
	get isSet(): boolean {
		return this.#state[BYTE_LENGTH] !== 0;
	}

	/** Readers on one thread share the result, so they must not change it. */
	read(): Value | undefined {
		if (this.#version !== this.#state[VERSION]) {
			this.#version = this.#state[VERSION];
			this.#value = this.isSet ? (deserialize(this.#bytes) as Value) : undefined;
		}
		return this.#value;
	}

	write(value: Value | undefined): void {
		// JSON would lose Infinity and NaN.
		const bytes = value === undefined ? Buffer.alloc(0) : serialize(value);
		assert.ok(bytes.length <= this.#bytes.length, 'a shared value does not fit');
		this.#state[BYTE_LENGTH] = bytes.copy(this.#bytes);
		this.#state[VERSION]++;
	}
}
