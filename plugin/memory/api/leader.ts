import { MemoryApi } from './memory-api.ts';

/** Which thread runs the maintenance services. Each term of a leader has an epoch of its own. */
export class LeaderApi extends MemoryApi {
	get epoch(): number {
		return this.shm.locked(() => this.shm.state.leader.epoch);
	}

	/** Returns the epoch of the new term, or undefined while another thread leads. */
	tryAcquire(thread: number, durationMs: number): number | undefined {
		const { leader, sweep } = this.shm.state;
		return this.shm.locked(({ monotonic }) => {
			if (monotonic < leader.until) return undefined;
			leader.thread = thread;
			leader.until = monotonic + durationMs;
			// The last leader may have cleared the spill watermark and died mid-refill, so force a full sweep.
			sweep.swept = sweep.refilling = 0;
			return ++leader.epoch;
		});
	}

	setFeedDown(isDown: boolean): void {
		this.shm.state.sweep.feedDown = Number(isDown);
	}

	isHeld(epoch: number): boolean {
		return this.shm.state.leader.epoch === epoch && !this.shm.lock.isAbandoned;
	}

	/** Moves the end of a term that is still held. */
	holdFor(epoch: number, durationMs: number): void {
		this.shm.locked(({ monotonic }) => {
			if (this.isHeld(epoch)) this.shm.state.leader.until = monotonic + durationMs;
		});
	}
}
