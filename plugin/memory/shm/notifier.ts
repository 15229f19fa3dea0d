import type { Clock } from '../../ports/clock.ts';
import type { Layout } from './layout.ts';

/** Deadlines are looked at this often. So are conditions, since nobody notifies once the buffer is replaced. */
const TICK_MS = 100;

/** Wakes listeners on any thread. It needs no lock. */
export class Notifier {
	readonly #count: Int32Array;
	readonly #clock: Clock;
	/** Each says whether its wait has ended. */
	readonly #waiters = new Set<(monotonic: number) => boolean>();
	#next: Promise<unknown> | undefined;

	constructor(layout: Layout, clock: Clock) {
		this.#count = layout.i32(1);
		this.#clock = clock;
	}

	get count(): number {
		return Atomics.load(this.#count, 0);
	}

	notify(): void {
		Atomics.add(this.#count, 0, 1);
		Atomics.notify(this.#count, 0);
	}

	/** Resolves once `count` has moved on from `seen`, or perhaps sooner. */
	after(seen: number): Promise<unknown> {
		if (this.count !== seen) return Promise.resolve();
		// A wait cannot be cancelled, so a thread keeps at most one.
		this.#next ??= Promise.resolve(Atomics.waitAsync(this.#count, 0, seen).value).then(() => {
			this.#next = undefined;
		});
		return this.#next;
	}

	/** Asks `isMet`, which must not throw, after each notification. False if the monotonic `deadline` came first. */
	until(isMet: () => boolean, deadline: number): Promise<boolean> {
		return new Promise((resolve) => {
			const hasEnded = (monotonic: number): boolean => {
				const isDone = isMet();
				if (isDone || monotonic >= deadline) resolve(isDone);
				return isDone || monotonic >= deadline;
			};
			if (!hasEnded(this.#clock.monotonic()) && this.#waiters.add(hasEnded).size === 1) void this.#watch();
		});
	}

	/** One loop and one timer serve all of a thread's waiters. */
	async #watch(): Promise<void> {
		let tick: Promise<unknown> | undefined;
		for (;;) {
			const seen = this.count;
			const monotonic = this.#clock.monotonic();
			for (const hasEnded of this.#waiters) if (hasEnded(monotonic)) this.#waiters.delete(hasEnded);
			if (this.#waiters.size === 0) return;
			tick ??= this.#clock.sleep(TICK_MS).then(() => (tick = undefined));
			await Promise.race([this.after(seen), tick]);
		}
	}
}
