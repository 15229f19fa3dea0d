import { Structure } from '../shm/layout.ts';

const [CAUSE, COUNT, LAST_PAGE, PAGE_BEFORE, WORDS] = [0, 1, 2, 3, 4];

/**
 * Counts the pages that have shown each cause of a possible accident. Every changed page shows one, so a cause simply
 * takes the place of another with its hash. `length` is a power of two. Written under the lock.
 */
export class Sightings extends Structure {
	readonly #words = this.layout.i32(this.length * WORDS);

	/** Returns the count with this page. One of the last two does not count again. */
	add(causeHash: number, pageHash: number): number {
		const start = (causeHash * WORDS) & (this.#words.length - 1);
		const slot = this.#words.subarray(start, start + WORDS);
		if (slot[CAUSE] !== causeHash) slot.set([causeHash, 0, 0, 0]);
		if (slot[LAST_PAGE] !== pageHash && slot[PAGE_BEFORE] !== pageHash) {
			slot.set([slot[COUNT] + 1, pageHash, slot[LAST_PAGE]], COUNT);
		}
		return slot[COUNT];
	}
}
