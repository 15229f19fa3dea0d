import type { Clock } from '../core/clock.ts';
import { Layout } from './layout.ts';

const SEATS = 1024;
const KEY_LOCKS = 2 ** 16;
const UNOWNED = 0;
/** A thread whose event loop has not turned for this long is taken for dead. */
export const SILENCE_MS = 5000;
const FAREWELL_MS = 1000;

const GENERATION = 0;
const LAST_THREAD = 1;

/**
 * The little that threads share before they have a SharedArrayBuffer, and across its replacement: which buffer is the
 * current one, which threads are alive, and which keys are being written. Threads of different releases share it, so
 * its layout is fixed. It needs no lock.
 */
export class Commons {
	static readonly BYTE_LENGTH = 8 + SEATS * 8 + KEY_LOCKS * 4;

	/** Unique in this process, unlike Harper's `workerIndex`. */
	readonly thread: number;
	readonly #words: Int32Array;
	readonly #aliveUntil: Float64Array;
	readonly #keyOwners: Int32Array;
	readonly #clock: Clock;

	constructor(buffer: ArrayBufferLike, clock: Clock) {
		const layout = new Layout(buffer);
		this.#words = layout.i32(2);
		this.#aliveUntil = layout.f64(SEATS);
		this.#keyOwners = layout.i32(KEY_LOCKS);
		this.#clock = clock;
		this.thread = Atomics.add(this.#words, LAST_THREAD, 1) + 1;
	}

	get generation(): number {
		return Atomics.load(this.#words, GENERATION);
	}

	/** Whether this thread won the right to make the buffer that follows `generation`. */
	succeed(generation: number): boolean {
		return Atomics.compareExchange(this.#words, GENERATION, generation, generation + 1) === generation;
	}

	/** Says that this thread is alive, and has a buffer or is making one. */
	beat(): void {
		this.#aliveUntil[this.thread % SEATS] = this.#clock.steady() + SILENCE_MS;
	}

	/** Writes that are under way keep their locks for a moment longer. */
	leave(): void {
		this.#aliveUntil[this.thread % SEATS] = this.#clock.steady() + FAREWELL_MS;
	}

	get hasLivePeer(): boolean {
		const steady = this.#clock.steady();
		return this.#aliveUntil.some((until, seat) => until > steady && seat !== this.thread % SEATS);
	}

	/** Keys share locks by hash. */
	keyLockOf(keyHash: number): number {
		return keyHash & (KEY_LOCKS - 1);
	}

	tryLockKey(keyLock: number): boolean {
		const owner = Atomics.compareExchange(this.#keyOwners, keyLock, UNOWNED, this.thread);
		if (owner === UNOWNED) return true;
		if (owner === this.thread || this.#aliveUntil[owner % SEATS] > this.#clock.steady()) return false;
		return Atomics.compareExchange(this.#keyOwners, keyLock, owner, this.thread) === owner;
	}

	unlockKey(keyLock: number): void {
		Atomics.compareExchange(this.#keyOwners, keyLock, this.thread, UNOWNED);
	}
}
