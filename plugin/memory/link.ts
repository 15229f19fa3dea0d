import type { Clock } from '../ports/clock.ts';
import type { ThreadRegistry } from './shm/thread-registry.ts';
import { OpenMemory, type Memory } from './memory.ts';
import { SharedMemory, type Moment, type Policy } from './shm/shared-memory.ts';
import { inherit, recoverState, type RecoveredState } from './shm/recovery.ts';
import { type Sizes } from './shm/sizes.ts';

/** Threads of different releases exchange these, so their shapes are fixed. */
export type LinkMessage =
	| { type: 'ask'; thread: number; layout: string }
	| { type: 'offer'; generation: number; layout: string; buffer: SharedArrayBuffer }
	| { type: 'handover'; generation: number; layout: string; salvage: RecoveredState };

export interface LinkSetup {
	registry: ThreadRegistry;
	sizes: Sizes;
	clock: Clock;
	policy: () => Policy;
	/** Sends to every other thread, whose `receive` is to be called. */
	broadcast: (message: LinkMessage) => void;
}

/**
 * Keeps one thread attached to the process's current buffer. It asks the other threads for it, makes one if nobody has
 * any, and replaces one that was abandoned. A newer thread that needs another layout is handed the leases, and the
 * older threads then stand down until Harper stops them.
 */
export class MemoryLink {
	readonly #setup: LinkSetup;
	readonly #layout: string;
	#memory: OpenMemory | undefined;
	#generation = 0;
	#hasStoodDown = false;

	constructor(setup: LinkSetup) {
		this.#setup = setup;
		this.#layout = JSON.stringify([SharedMemory.measure(setup.sizes, setup.clock).version, setup.sizes]);
	}

	/** Undefined while this thread has no usable buffer. */
	get memory(): Memory | undefined {
		const isCurrent = this.#generation === this.#setup.registry.generation;
		return isCurrent && !this.#memory?.shm.lock.isAbandoned ? this.#memory : undefined;
	}

	get hasStoodDown(): boolean {
		return this.#hasStoodDown;
	}

	/** To be called several times a second. */
	tick(): void {
		const { registry, broadcast } = this.#setup;
		if (this.#hasStoodDown) return;
		if (this.memory) return registry.beat();
		const { generation } = registry;
		const old = this.#memory;
		old?.shm.lock.abandon();
		if (old && this.#generation === generation) {
			this.#replace(generation, recoverState(old.shm, this.#moment()));
		} else if (registry.hasLivePeer) {
			broadcast({ type: 'ask', thread: registry.thread, layout: this.#layout });
		} else {
			this.#replace(generation, undefined);
		}
	}

	receive(message: LinkMessage): void {
		if (this.#hasStoodDown) return;
		const { registry, sizes, clock } = this.#setup;
		const isOurLayout = message.layout === this.#layout;
		if (message.type === 'ask') {
			if (isOurLayout) this.#offer();
			else if (message.thread > registry.thread) this.#standDown(message.layout);
		} else if (message.generation === registry.generation && isOurLayout && !this.memory) {
			if (message.type === 'handover') return this.#replace(message.generation, message.salvage);
			this.#memory?.shm.lock.abandon();
			this.#memory = new OpenMemory(SharedMemory.attach(message.buffer, sizes, clock));
			this.#generation = message.generation;
			registry.beat();
		}
	}

	#replace(generation: number, inheritance: RecoveredState | undefined): void {
		const { registry, sizes, clock, policy } = this.#setup;
		// The beat comes first, so that nobody sees the new generation without a live thread to ask for it.
		registry.beat();
		if (!registry.claimNextGeneration(generation)) return;
		const shm = SharedMemory.allocate(sizes, clock);
		if (inheritance) inherit(shm, inheritance, policy());
		this.#memory = new OpenMemory(shm);
		this.#generation = generation + 1;
		this.#offer();
	}

	#offer(): void {
		const buffer = this.memory && this.#memory?.shm.buffer;
		if (buffer) this.#setup.broadcast({ type: 'offer', generation: this.#generation, layout: this.#layout, buffer });
	}

	#standDown(layout: string): void {
		const old = this.#memory;
		this.#hasStoodDown = true;
		this.#memory = undefined;
		if (old) {
			old.shm.lock.abandon();
			const generation = this.#generation;
			this.#setup.broadcast({ type: 'handover', generation, layout, salvage: recoverState(old.shm, this.#moment()) });
		}
	}

	#moment(): Moment {
		return { now: this.#setup.clock.now(), monotonic: this.#setup.clock.monotonic() };
	}
}
