import { Structure } from '../shm/layout.ts';

const FIELDS = [
	'monotonic',
	'due',
	'grantable',
	'leased',
	'retrying',
	'latenessP50',
	'latenessP95',
	'grants',
	'completed',
	'failed',
	'timedRenders',
	'renderSeconds',
] as const;

export type Sample = Record<(typeof FIELDS)[number], number>;

const CAPACITY = 900;

/** A ring of the latest samples of the queue, which are taken once a second. Written under the lock. */
export class History extends Structure {
	readonly #taken = this.layout.f64(1);
	readonly #values = this.layout.f64(CAPACITY * FIELDS.length);

	add(sample: Sample): void {
		const start = startOf(this.#taken[0]++);
		for (const [index, field] of FIELDS.entries()) this.#values[start + index] = sample[field];
	}

	/** Those taken after this monotonic time, oldest first. */
	since(monotonic: number): Sample[] {
		const [taken] = this.#taken;
		const samples: Sample[] = [];
		for (let age = 1; age <= Math.min(taken, CAPACITY); age++) {
			const start = startOf(taken - age);
			if (this.#values[start] <= monotonic) break;
			const sample = {} as Sample;
			for (let index = 0; index < FIELDS.length; index++) sample[FIELDS[index]] = this.#values[start + index];
			samples.push(sample);
		}
		return samples.toReversed();
	}
}

function startOf(sampleNumber: number): number {
	return (sampleNumber % CAPACITY) * FIELDS.length;
}
