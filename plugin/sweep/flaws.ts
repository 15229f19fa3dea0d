import { messageOf, quote } from '../core/errors.ts';
import { isInSeconds, normalizeRow, toDueTime, type Row, type StoredRow } from '../core/row.ts';
import { sight, type Sighting } from '../core/sighting.ts';
import type { Context } from '../sync/context.ts';
import type { Writer } from '../sync/writer.ts';

/** Counting needs the keys, so that a mended row is counted out. */
const MAX_COUNTED = 1_000_000;

/** Deals with stored rows that are not as we write them: it counts the invalid, and rewrites times in seconds. */
export class Flaws {
	readonly #context: Context;
	readonly #writer: Writer;
	readonly #invalid = new Set<string>();

	constructor(context: Context, writer: Writer) {
		this.#context = context;
		this.#writer = writer;
	}

	async inspect(sightings: readonly Sighting[]): Promise<void> {
		const { memory, log } = this.#context;
		const inSeconds: string[] = [];
		for (const { key, hash, flaw } of sightings) {
			if (flaw === 'in seconds' && memory.locked(() => memory.cluster.owns(hash))) inSeconds.push(key);
			if (flaw !== 'invalid') {
				if (this.#invalid.size > 0) this.#invalid.delete(key);
			} else if (this.#invalid.size < MAX_COUNTED && !this.#invalid.has(key)) {
				this.#invalid.add(key);
				log.warn('invalid row', `${quote(key)} has no usable nextRenderTime, or its key is not <url>|<deviceType>`);
			}
		}
		if (memory.board.invalid !== this.#invalid.size) memory.locked(() => (memory.board.invalid = this.#invalid.size));
		const failures = await this.#writer.attempt(inSeconds.map((key) => ({ key, change: (row) => inMs(key, row) })));
		for (const [{ key }, error] of failures) log.warn('could not rewrite a row', `${quote(key)}: ${messageOf(error)}`);
	}

	/** A row without a time is not in the index, so only a pass over the table finds those written before we started. */
	inspectPage(page: readonly [key: string, row: StoredRow][]): Promise<void> {
		const now = this.#context.clock.now();
		const timeless = page.filter(([, row]) => toDueTime(row.nextRenderTime) === undefined);
		return this.inspect(timeless.map(([key, row]) => sight(key, row, now)));
	}
}

function inMs(key: string, row: StoredRow | undefined): Row | undefined {
	return isInSeconds(row?.nextRenderTime) ? normalizeRow(key, row) : undefined;
}
