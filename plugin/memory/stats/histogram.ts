import type { Layout } from '../shm/layout.ts';

export interface HistogramReading {
	bounds: readonly number[];
	/** One for each bound, then one for what lay above the last. */
	counts: number[];
	sum: number;
}

/** Counts values by the lowest bound that they do not pass. Written under the lock. */
export class Histogram {
	readonly #bounds: Float64Array;
	readonly #counts: Float64Array;
	readonly #sum: Float64Array;

	constructor(layout: Layout, bounds: readonly number[]) {
		this.#bounds = Float64Array.from(bounds);
		this.#counts = layout.f64(bounds.length + 1);
		this.#sum = layout.f64(1);
	}

	get count(): number {
		return this.#counts.reduce((sum, count) => sum + count);
	}

	observe(value: number): void {
		const bounds = this.#bounds;
		let bucket = 0;
		while (bucket < bounds.length && value > bounds[bucket]) bucket++;
		this.#counts[bucket]++;
		this.#sum[0] += value;
	}

	read(): HistogramReading {
		return { bounds: [...this.#bounds], counts: [...this.#counts], sum: this.#sum[0] };
	}
}
