import type { Context } from '../sync/context.ts';

/** How long the sweeping thread may go without renewing before another takes over. */
const TERM_MS = 3000;

/** One thread's turn as the sweeper. A short overlap with a thread that was only slow is harmless. */
export class Tenure {
	readonly #context: Context;
	readonly #epoch: number;

	/** Undefined while another thread has the job. */
	static seize(context: Context): Tenure | undefined {
		const { memory, commons } = context;
		const { board } = memory;
		return memory.locked(({ steady }) => {
			if (steady < board.sweeperUntil) return undefined;
			board.sweeperThread = commons.thread;
			board.sweeperUntil = steady + TERM_MS;
			// Nobody was following the table, and a refill may have died with its mark in hand.
			board.swept = board.refilling = 0;
			return new Tenure(context, ++board.sweeperEpoch);
		});
	}

	private constructor(context: Context, epoch: number) {
		this.#context = context;
		this.#epoch = epoch;
	}

	get isHeld(): boolean {
		const { memory } = this.#context;
		return memory.board.sweeperEpoch === this.#epoch && !memory.lock.isAbandoned;
	}

	renew(): void {
		this.#holdFor(TERM_MS);
	}

	resign(): void {
		this.#holdFor(0);
	}

	#holdFor(durationMs: number): void {
		const { memory } = this.#context;
		memory.locked(({ steady }) => {
			if (this.isHeld) memory.board.sweeperUntil = steady + durationMs;
		});
	}
}
