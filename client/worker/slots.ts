/** The worker's room for renders. It is handed out in order of asking, so a busy node cannot starve another. */
export class Slots {
	#free: number;
	readonly #waiters: { most: number; resolve(count: number): void }[] = [];

	constructor(count: number) {
		this.#free = count;
	}

	/** Resolves to how many were taken: at least one. */
	take(most: number): Promise<number> {
		return new Promise((resolve) => {
			this.#waiters.push({ most, resolve });
			this.giveBack(0);
		});
	}

	giveBack(count: number): void {
		this.#free += count;
		while (this.#free > 0 && this.#waiters.length > 0) {
			const { most, resolve } = this.#waiters.shift()!;
			const taken = Math.min(most, this.#free);
			this.#free -= taken;
			resolve(taken);
		}
	}
}
