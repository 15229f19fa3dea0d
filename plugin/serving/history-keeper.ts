/** Copies the counters and the crawler log from memory to the table. One thread does it, so a hit pays nothing for it. */
import { batchesOf, groupBy } from '../../protocol/batches.ts';
import { CRAWLERS } from '../../protocol/crawlers.ts';
import { SECOND_MS } from '../../protocol/limits.ts';
import { maskPasswords } from '../../protocol/secrets.ts';
import type { CrawlerReading, NumberedRequest } from '../memory/index.ts';
import { pacer } from '../ports/clock.ts';
import type { ServingContext } from './context.ts';
import {
	addReadings,
	chunkKey,
	hourKey,
	REQUESTS_PER_CHUNK,
	SAVED_PREFIX,
	streamOf,
	type Chunk,
	type Saved,
} from './history-records.ts';

/** Of a crawler that fills its ring sooner than this, every request is counted and only some are logged. */
const DRAIN_GAP_MS = 250;
const SAVE_GAP_MS = 2 * SECOND_MS;
/** After a quiet time, this many saves wait for no gap. So a stop loses next to nothing unless crawlers are busy. */
const BURST_SAVES = 30;
/** While nothing can be saved, older requests make way. */
const MAX_UNSAVED_REQUESTS = 20_000;

export class HistoryKeeper {
	readonly #context: ServingContext;
	readonly #node: string;
	#cursors: Saved['cursors'] | undefined;
	#unsaved: NumberedRequest[] = [];
	#saveAt = -Infinity;

	constructor(context: ServingContext, node: string) {
		this.#context = context;
		this.#node = node;
	}

	/** Resolves to how long to sleep. */
	async pass(): Promise<number> {
		await (this.#context.clock.monotonic() < this.#saveAt ? this.#drain() : this.save());
		return DRAIN_GAP_MS;
	}

	async save(): Promise<void> {
		const { store, servingMemory, clock } = this.#context;
		const cursors = await this.#drain();
		if (this.#unsaved.length === 0) return;
		this.#saveAt = Math.max(this.#saveAt, clock.monotonic() - BURST_SAVES * SAVE_GAP_MS) + SAVE_GAP_MS;
		const saved = await this.#readSaved();
		const readings = servingMemory.meters.read();
		const key = hourKey(clock.now(), this.#node);
		const [hour = []] = (await store.history.read([key])) as (CrawlerReading[] | undefined)[];
		const records: [string, object][] = [[key, addReadings(hour, addReadings(readings, saved.readings, -1))]];
		const chunks = { ...saved.chunks };
		const pace = pacer(clock);
		for (const [stream, requests] of groupBy(this.#unsaved, ({ crawler, result }) => streamOf(crawler, result))) {
			const first = chunks[stream] ?? 0;
			const [open = []] = (await store.history.read([chunkKey(this.#node, stream, first)])) as (Chunk | undefined)[];
			for (const [index, chunk] of [...batchesOf([...open, ...requests], REQUESTS_PER_CHUNK)].entries()) {
				records.push([chunkKey(this.#node, stream, (chunks[stream] = first + index)), chunk]);
			}
			await pace();
		}
		records.push([SAVED_PREFIX + this.#node, { since: saved.since, readings, cursors, chunks } satisfies Saved]);
		await store.history.write([...new Map(records)]);
		this.#unsaved = [];
	}

	async #drain(): Promise<Saved['cursors']> {
		const cursors = (this.#cursors ??= { ...(await this.#readSaved()).cursors });
		for (const crawler of CRAWLERS) {
			for (const request of this.#context.servingMemory.log.read(crawler, cursors[crawler])) {
				this.#unsaved.push({ ...request, url: maskPasswords(request.url) });
				cursors[crawler] = request.sequence + 1;
			}
		}
		this.#unsaved.splice(0, this.#unsaved.length - MAX_UNSAVED_REQUESTS);
		return cursors;
	}

	/** After a restart, memory counts from nothing again. */
	async #readSaved(): Promise<Saved> {
		const { store, servingMemory } = this.#context;
		const { since } = servingMemory.totals;
		const [saved] = (await store.history.read([SAVED_PREFIX + this.#node])) as (Saved | undefined)[];
		return saved?.since === since ? saved : { since, readings: [], cursors: {}, chunks: saved?.chunks ?? {} };
	}
}
