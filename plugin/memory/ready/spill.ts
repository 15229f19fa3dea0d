import { Structure } from '../shm/layout.ts';

/** Bounds on the due rows that were left out of a full ready set. */
export interface SpillWatermark {
	/** None of them is due earlier. */
	floor: number;
	/** None of them gains score faster. */
	maxWeight: number;
	maxHeadStart: number;
	/** None of them ends a retry wait earlier. */
	retryAt: number;
}

/** Remembers where in the index the rows that did not fit can be found again. Written under the lock. */
export class Spill extends Structure {
	readonly #cells = this.layout.cells(['isSpilled', 'floor', 'maxWeight', 'maxHeadStart', 'retryAt', 'refillAtSize']);

	get watermark(): SpillWatermark | undefined {
		const { isSpilled, floor, maxWeight, maxHeadStart, retryAt } = this.#cells;
		return isSpilled === 1 ? { floor, maxWeight, maxHeadStart, retryAt } : undefined;
	}

	/** The size of the ready set at which it is worth filling again. */
	get refillAtSize(): number {
		return this.#cells.refillAtSize;
	}

	/** `size` is what the ready set held when it had no room. */
	note({ floor, maxWeight, maxHeadStart, retryAt }: SpillWatermark, size: number): void {
		const cells = this.#cells;
		const isFirst = cells.isSpilled === 0;
		cells.floor = isFirst ? floor : Math.min(cells.floor, floor);
		cells.maxWeight = isFirst ? maxWeight : Math.max(cells.maxWeight, maxWeight);
		cells.maxHeadStart = isFirst ? maxHeadStart : Math.max(cells.maxHeadStart, maxHeadStart);
		cells.retryAt = isFirst ? retryAt : Math.min(cells.retryAt, retryAt);
		cells.refillAtSize = Math.ceil(size / 2) - 1;
		cells.isSpilled = 1;
	}

	clear(): void {
		this.#cells.isSpilled = 0;
	}
}
