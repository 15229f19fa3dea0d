import assert from 'node:assert/strict';
import { Structure } from '../shm/layout.ts';

const HEAD = 0;
const COUNT = 1;

/**
 * A ring of the last second's grants to hosts that have a rate. Remembering each grant keeps the rate exact over every
 * second, where a token bucket would let twice as many through around a refill. Written under the lock.
 */
export class RecentGrants extends Structure {
	readonly #state = this.layout.i32(2);
	readonly #host = this.layout.i32(this.length);
	readonly #grantedAt = this.layout.f64(this.length);

	get isFull(): boolean {
		return this.#state[COUNT] === this.#host.length;
	}

	get oldestAt(): number {
		return this.#state[COUNT] === 0 ? Infinity : this.#grantedAt[this.#state[HEAD]];
	}

	push(host: number, monotonic: number): void {
		assert.ok(!this.isFull, 'a grant overwrites one that still counts');
		const slot = (this.#state[HEAD] + this.#state[COUNT]++) % this.#host.length;
		this.#host[slot] = host;
		this.#grantedAt[slot] = monotonic;
	}

	/** Drops the oldest grant, and returns its host. */
	shift(): number {
		const slot = this.#state[HEAD];
		this.#state[HEAD] = --this.#state[COUNT] === 0 ? 0 : (slot + 1) % this.#host.length;
		return this.#host[slot];
	}
}
