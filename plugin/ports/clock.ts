import { setImmediate, setTimeout } from 'node:timers/promises';

export interface Clock {
	/** Epoch milliseconds. It may step either way. */
	now(): number;
	/** Elapsed milliseconds. It never steps, and all threads of a process agree on it. */
	monotonic(): number;
	/** Sleeping for 0 gives the event loop one turn. */
	sleep(durationMs: number): Promise<void>;
}

/** Node counts `hrtime` from one origin for the whole process, and Bun from the start of each thread. */
const HRTIME_ORIGIN_MS = process.versions.bun ? performance.timeOrigin : 0;

export const systemClock: Clock = {
	now: () => Date.now(),
	monotonic: () => HRTIME_ORIGIN_MS + Number(process.hrtime.bigint()) / 1e6,
	sleep: (durationMs) => (durationMs > 0 ? setTimeout(durationMs) : setImmediate()),
};

/** A request waits behind background work for about this long at most. */
const TIME_BUDGET_MS = 4;

/** Returns a function for a long job to await between steps: it rests whenever the time budget is spent. */
export function pacer(clock: Clock, sleepMs = 0): () => Promise<void> {
	let resumedAt = clock.monotonic();
	return async () => {
		if (clock.monotonic() - resumedAt < TIME_BUDGET_MS) return;
		await clock.sleep(sleepMs);
		resumedAt = clock.monotonic();
	};
}

/** With this rest, a background pass takes about a twentieth of its thread's time while it runs. */
export const SLOW_REST_MS = 80;

/** Hands on the pages of a long scan, with a `pacer` between them. */
export async function* paced<Page>(
	clock: Clock,
	pages: AsyncIterable<Page>,
	sleepMs = 0,
	signal?: AbortSignal,
): AsyncIterable<Page> {
	const pace = pacer(clock, sleepMs);
	for await (const page of pages) {
		yield page;
		await pace();
		signal?.throwIfAborted();
	}
}
