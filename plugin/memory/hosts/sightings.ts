import { mixBits } from '../../../protocol/hash.ts';
import type { Layout } from '../shm/layout.ts';

/**
 * Counts the different pages that have shown each cause of a possible accident. Every changed page shows one, so a cause
 * simply takes the place of another with its hash, and a page is one bit of a word. Written under the lock.
 */
export class Sightings {
	readonly #causes: Int32Array;
	readonly #pages: Int32Array;

	/** `length` is a power of two. */
	constructor(layout: Layout, length: number) {
		this.#causes = layout.i32(length);
		this.#pages = layout.i32(length);
	}

	/** Returns the count with this page. It may be a little low. */
	add(causeHash: number, pageHash: number): number {
		const slot = causeHash & (this.#causes.length - 1);
		if (this.#causes[slot] !== causeHash) [this.#causes[slot], this.#pages[slot]] = [causeHash, 0];
		this.#pages[slot] |= 1 << mixBits(pageHash);
		return (this.#pages[slot] >>> 0).toString(2).replaceAll('0', '').length;
	}
}
