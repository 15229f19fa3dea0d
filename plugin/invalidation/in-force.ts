import type { Invalidation } from '../../protocol/invalidation.ts';
import { SECOND_MS } from '../../protocol/limits.ts';
import { InvalidationSet } from '../domain/invalidation-set.ts';
import { idBefore } from '../domain/invalidation.ts';
import type { Clock } from '../ports/clock.ts';
import type { InvalidationStore } from '../ports/invalidation-store.ts';

/** A peer's invalidation must hold here within a second. */
const POLL_MS = 200;
/** A poll reads only the records that are this recent, which allows for a peer whose clock is behind. */
const RECENT_MS = 30 * SECOND_MS;
/** These reads find what has been retired, and what a partition held up. */
const WHOLE_READ_GAP_MS = 2 * SECOND_MS;

/** One thread's copy of the invalidations in force. It needs neither the scheduler nor its shared memory. */
export class Invalidations {
	readonly #store: InvalidationStore;
	readonly #clock: Clock;
	#set = new InvalidationSet([]);
	#revision: number | undefined;
	#wholeReadAt = -Infinity;
	#reading: Promise<void> | undefined;

	constructor(store: InvalidationStore, clock: Clock) {
		this.#store = store;
		this.#clock = clock;
	}

	/** It never changes: a later read replaces it. */
	get current(): InvalidationSet {
		return this.#set;
	}

	/** Oldest first. */
	get all(): readonly Invalidation[] {
		return this.#set.all;
	}

	/** Whether this node has answered an invalidation that this copy lacks. If so, await `refresh` before using it. */
	get isBehind(): boolean {
		return this.#revision !== this.#store.revision;
	}

	/** Resolves once the copy has every invalidation that this node answered before the call. */
	async refresh(): Promise<void> {
		await this.#reading;
		if (this.isBehind) await this.#readOnce();
	}

	/** Reads what peers have added, and what has been retired. Resolves to how long to sleep before the next poll. */
	async poll(): Promise<number> {
		await this.#readOnce();
		return POLL_MS;
	}

	#readOnce(): Promise<void> {
		return (this.#reading ??= this.#read().finally(() => (this.#reading = undefined)));
	}

	async #read(): Promise<void> {
		const { revision } = this.#store;
		const startedAt = this.#clock.monotonic();
		const isWhole = revision !== this.#revision || startedAt - this.#wholeReadAt >= WHOLE_READ_GAP_MS;
		const floor = isWhole ? '' : idBefore(this.#clock.now() - RECENT_MS);
		const read = await this.#store.read(floor);
		if (isWhole) this.#wholeReadAt = startedAt;
		this.#revision = revision;
		const known = this.all;
		const all = [...known.filter(({ id }) => id <= floor), ...read];
		const isSame = all.length === known.length && all.every(({ id }, index) => id === known[index].id);
		if (!isSame) this.#set = new InvalidationSet(all);
	}
}
