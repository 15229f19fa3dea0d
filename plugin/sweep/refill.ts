import { pacer } from '../ports/clock.ts';
import type { SpillWatermark } from '../memory/index.ts';
import type { Context } from '../sync/context.ts';
import { reconcile } from '../sync/reconcile.ts';
import { dueKeys } from './index-pages.ts';

const MIN_STARVED_GAP_MS = 250;
/** Searching the spilled rows for one that can be granted takes at most a tenth of the thread's time. */
const STARVED_SLEEP_FACTOR = 9;
/** A search that the whole process was paused in seems to have taken as long as the pause. */
const MAX_STARVED_GAP_MS = 60_000;

/** Brings back the rows that a full ready set left out. This is the one place where due rows are read again. */
export class Refill {
	readonly #context: Context;
	#endedAt = -Infinity;
	#tookMs = 0;

	constructor(context: Context) {
		this.#context = context;
	}

	/** When memory has drained, when it holds no scheduled row that can be granted, and now and then since scores change. */
	get isWanted(): boolean {
		const { memory, clock, options } = this.#context;
		const spill = memory.sweeps.spillState();
		if (spill === undefined || spill === 'drained') return spill === 'drained';
		const idleMs = clock.monotonic() - this.#endedAt;
		const gapMs = Math.min(MAX_STARVED_GAP_MS, Math.max(MIN_STARVED_GAP_MS, this.#tookMs * STARVED_SLEEP_FACTOR));
		if (idleMs < gapMs) return false;
		return spill === 'starved' || idleMs >= options().sweepInterval;
	}

	async run(signal?: AbortSignal): Promise<void> {
		const { memory, clock } = this.#context;
		const startedAt = clock.monotonic();
		const watermark = memory.sweeps.beginRefill();
		if (watermark === undefined) return;
		let unread: SpillWatermark | undefined = watermark;
		try {
			unread = await this.#readFrom(watermark, signal);
		} finally {
			memory.sweeps.endRefill(unread);
			this.#endedAt = clock.monotonic();
			this.#tookMs = this.#endedAt - startedAt;
		}
	}

	/** Stops once no row further on could earn a place, and returns the watermark of what it then leaves unread. */
	async #readFrom(watermark: SpillWatermark, signal?: AbortSignal): Promise<SpillWatermark | undefined> {
		const { memory, store, clock } = this.#context;
		const horizon = Math.max(clock.now(), memory.sweeps.horizon);
		const pace = pacer(clock);
		// A due time of 0 stands for anything below it too.
		const after = { time: watermark.floor > 0 ? watermark.floor - 1 : -Infinity };
		for await (const page of store.schedule.scanIndex({
			after,
			horizon,
			limit: Infinity,
			pageSize: memory.batchSize,
		})) {
			await reconcile(this.#context, memory.rows.unknown(dueKeys(page, horizon)));
			const floor = Math.floor(page[page.length - 1].time);
			memory.stats.addTo('rowsScanned', page.length);
			if (floor <= horizon && memory.sweeps.isFullOfBetterRows({ ...watermark, floor })) return { ...watermark, floor };
			await pace();
			signal?.throwIfAborted();
		}
		return undefined;
	}
}
