import { CRAWLERS, type Crawler } from '../../../protocol/crawlers.ts';
import { SECOND_MS } from '../../../protocol/limits.ts';
import { SERVING_RESULTS, type CrawlerRequest, type ServingCounts } from '../../../protocol/serving.ts';
import { Structure, type Layout } from '../shm/layout.ts';
import type { HistogramReading } from '../stats/histogram.ts';

export interface CrawlerReading {
	crawler: Crawler;
	counts: ServingCounts;
	lastSeenAt: number;
	missWaitSeconds: HistogramReading;
	ageSeconds: HistogramReading;
}

const WAIT_BOUNDS = [0.1, 0.25, 0.5, 1, 2, 3, 5, 10, 20, 60];
const AGE_BOUNDS = [1, 10, 60, 600, 3600, 10_800, 21_600, 43_200, 86_400, 172_800, 604_800, 2_592_000];

/** Counts requests by crawler and result. Any thread writes it, with no lock. */
export class CrawlerMeters extends Structure {
	readonly #counts = this.layout.i64(CRAWLERS.length * SERVING_RESULTS.length);
	readonly #lastSeenAt = this.layout.f64(CRAWLERS.length);
	readonly #missWaits = CRAWLERS.map(() => new AtomicHistogram(this.layout, WAIT_BOUNDS));
	readonly #ages = CRAWLERS.map(() => new AtomicHistogram(this.layout, AGE_BOUNDS));

	count({ crawler, result, at, ageMs, waitMs }: Omit<CrawlerRequest, 'node'>): void {
		const family = CRAWLERS.indexOf(crawler);
		Atomics.add(this.#counts, family * SERVING_RESULTS.length + SERVING_RESULTS.indexOf(result), 1n);
		this.#lastSeenAt[family] = at;
		if (result === 'hit' || result === 'stale') this.#ages[family].observe(ageMs ?? 0);
		if (result === 'miss' || result === 'timeout' || result === 'failed') this.#missWaits[family].observe(waitMs);
	}

	/** Of the crawlers that have been seen. */
	read(): CrawlerReading[] {
		const readings = CRAWLERS.map((crawler, family): CrawlerReading => {
			const counts = this.#counts.subarray(family * SERVING_RESULTS.length);
			const entries = SERVING_RESULTS.map((result, index) => [result, Number(counts[index])]);
			return {
				crawler,
				counts: Object.fromEntries(entries) as ServingCounts,
				lastSeenAt: this.#lastSeenAt[family],
				missWaitSeconds: this.#missWaits[family].read(),
				ageSeconds: this.#ages[family].read(),
			};
		});
		return readings.filter(({ lastSeenAt }) => lastSeenAt > 0);
	}
}

/** It takes whole milliseconds, since only integers can be added atomically, and is read in seconds. */
class AtomicHistogram {
	readonly #bounds: readonly number[];
	readonly #counts: BigInt64Array;
	readonly #sumMs: BigInt64Array;

	constructor(layout: Layout, bounds: readonly number[]) {
		this.#bounds = bounds;
		this.#counts = layout.i64(bounds.length + 1);
		this.#sumMs = layout.i64(1);
	}

	observe(durationMs: number): void {
		const bucket = this.#bounds.findLastIndex((bound) => bound * SECOND_MS < durationMs) + 1;
		Atomics.add(this.#counts, bucket, 1n);
		Atomics.add(this.#sumMs, 0, BigInt(Math.round(durationMs)));
	}

	read(): HistogramReading {
		return { bounds: this.#bounds, counts: Array.from(this.#counts, Number), sum: Number(this.#sumMs[0]) / SECOND_MS };
	}
}
