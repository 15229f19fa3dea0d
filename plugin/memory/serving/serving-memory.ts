import { Layout, Structure } from '../shm/layout.ts';
import { CrawlerLog } from './crawler-log.ts';
import { CrawlerMeters } from './crawler-meters.ts';

const REVISIONS = 2 ** 16;

/**
 * What the threads share for serving crawlers. It has a buffer of its own, which outlives a rebuild of the scheduler's,
 * and it needs no lock: any thread writes it, with atomic operations.
 */
export class ServingMemory extends Structure {
	readonly meters = new CrawlerMeters(this.layout);
	readonly log = new CrawlerLog(this.layout);
	/** Written by the leader. `discovered` is valid once `countedAt` is set. */
	readonly totals = this.layout.cells(['since', 'discovered', 'countedAt']);
	readonly #revisions = this.layout.i32(REVISIONS);

	/** `openBuffer` gives every thread the same zeroed bytes for one name. */
	static open(openBuffer: (byteLength: number, name: string) => ArrayBufferLike, now: number): ServingMemory {
		const measured = new Layout();
		void new ServingMemory(measured);
		const buffer = openBuffer(measured.byteLength, `harper-render-sweep serving ${measured.version}`);
		const memory = new ServingMemory(new Layout(buffer));
		memory.totals.since ||= now;
		return memory;
	}

	/** It changes after this node writes the key's row, page or verdict, and on each event of its row. Keys share revisions by hash. */
	revisionOf(keyHash: number): number {
		return Atomics.load(this.#revisions, keyHash & (REVISIONS - 1));
	}

	markWritten(keyHash: number): void {
		Atomics.add(this.#revisions, keyHash & (REVISIONS - 1), 1);
	}
}
