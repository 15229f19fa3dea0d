import { batchesOf } from '../../../protocol/batches.ts';
import { systemClock, type Clock } from '../../../plugin/ports/clock.ts';
import type { Row } from '../../../plugin/domain/row.ts';
import { maintenancePasses, type Pass } from '../../../plugin/app/maintenance.ts';
import { allocateMemory, sizesFor } from '../../../plugin/memory/index.ts';
import { Scheduler } from '../../../plugin/app/scheduler.ts';
import { reconcile } from '../../../plugin/sync/reconcile.ts';
import { setupAround, storeAround, type SweptSchedule } from './surroundings.ts';

const PAGE_BYTES = 4096;

/** The real scheduler on one thread, over a table that is a Map, with a clock that can skip ahead. */
export class Simulation {
	readonly rows = new Map<string, Row>();
	readonly scheduler: Scheduler;
	readonly clock: Clock = {
		now: () => systemClock.now() + this.#skippedMs,
		monotonic: () => systemClock.monotonic() + this.#skippedMs,
		sleep: () => systemClock.sleep(0),
	};
	readonly #buffer: SharedArrayBuffer;
	readonly #duties: Record<string, Pass>;
	#skippedMs = 0;

	static async start(options: object = {}): Promise<Simulation> {
		const simulation = new Simulation(options);
		for (const duty of ['pauses', 'journal', 'feed'] as const) await simulation.#duties[duty]();
		await simulation.skip(0);
		return simulation;
	}

	private constructor(options: object) {
		const setup = setupAround(storeAround(scheduleIn(this.rows)), this.clock, options);
		const memory = allocateMemory(sizesFor(setup.options().readyCapacity), this.clock);
		this.#buffer = memory.shm.buffer;
		this.scheduler = new Scheduler({ ...setup, memory });
		this.#duties = maintenancePasses(this.scheduler.context, new AbortController().signal, () => undefined);
	}

	/** Stores rows, and shows them to memory as the change feed would. */
	async add(rows: readonly Row[]): Promise<void> {
		for (const row of rows) this.rows.set(row.cacheKey, row);
		await reconcile(
			this.scheduler.context,
			rows.map(({ cacheKey }) => cacheKey),
		);
	}

	/** Lets time pass, and sweeps. With no change feed, only a skip past `sweepInterval` is sure to find every due row. */
	async skip(durationMs: number): Promise<void> {
		this.#skippedMs += durationMs;
		while ((await this.#duties.sweep()) <= 0);
	}

	/** The pages of the shared buffer that hold anything. The others have cost the machine nothing. */
	get touchedBytes(): number {
		const bytes = Buffer.from(this.#buffer);
		const blank = Buffer.alloc(PAGE_BYTES);
		let touched = 0;
		for (let start = 0; start + PAGE_BYTES <= bytes.length; start += PAGE_BYTES) {
			if (blank.compare(bytes, start, start + PAGE_BYTES) !== 0) touched += PAGE_BYTES;
		}
		return touched;
	}
}

function scheduleIn(rows: Map<string, Row>): SweptSchedule {
	return {
		async *scanIndex({ after, horizon, limit, pageSize }) {
			const entries = [];
			let stop: Row | undefined;
			for (const row of rows.values()) {
				const { nextRenderTime: time, cacheKey: key } = row;
				if (time < after.time || (time === after.time && (after.key === undefined || key <= after.key))) continue;
				if (time <= horizon) entries.push({ time, key });
				else if (time < (stop?.nextRenderTime ?? Infinity)) stop = row;
			}
			entries.sort((one, other) => one.time - other.time || (one.key < other.key ? -1 : 1));
			if (stop) entries.push({ time: stop.nextRenderTime, key: stop.cacheKey });
			yield* batchesOf(entries.slice(0, limit), pageSize);
		},
		async *scanRows(pageSize) {
			yield* batchesOf([...rows], pageSize);
		},
		read: async (keys) => keys.map((key) => rows.get(key)),
		async update(keys, change): Promise<void> {
			for (const [index, key] of keys.entries()) {
				const row = change(rows.get(key), index);
				if (row === null) rows.delete(key);
				else if (row) rows.set(key, row);
			}
		},
		subscribe: async () => ({ close: () => undefined }),
	};
}
