import { BroadcastChannel } from 'node:worker_threads';
import { messageOf, Unavailable } from '../../protocol/errors.ts';
import { MemoryLink, sizesFor, type LinkMessage } from '../memory/index.ts';
import type { Clustering } from './clustering.ts';
import { Scheduler } from './scheduler.ts';
import { ThreadScanWorkers } from '../sweep/scan-workers.ts';
import type { ContextParts } from '../sync/context.ts';
import { Loop } from './loop.ts';

const TICK_GAP_MS = 100;
/** A request that arrives during a start or a rebuild waits for it this long. */
const TIMEOUT_MS = 10_000;
const RECHECK_MS = 10;

export type SupervisorSetup = Omit<ContextParts, 'memory'> & { clustering?: Clustering };

/** Keeps one thread supplied with a scheduler over the process's current buffer. */
export class Supervisor {
	readonly #setup: SupervisorSetup;
	readonly #channel: BroadcastChannel;
	readonly #link: MemoryLink;
	readonly #scanWorkers: ThreadScanWorkers;
	readonly #loop: Loop;
	readonly #stop = new AbortController();
	#scheduler: Scheduler | undefined;

	constructor(setup: SupervisorSetup, channelName = 'harper-render-sweep') {
		const { registry, clock, options, log } = setup;
		this.#setup = setup;
		this.#channel = new BroadcastChannel(channelName);
		this.#link = new MemoryLink({
			registry,
			clock,
			sizes: sizesFor(options().readyCapacity),
			policy: options,
			broadcast: (message): void => this.#channel.postMessage(message),
		});
		this.#scanWorkers = new ThreadScanWorkers(`${channelName} scanWorkers`, () => this.#attached?.context);
		this.#loop = new Loop('attaching to shared memory', () => this.#tick(), log, this.#stop.signal);
		// oxlint-disable-next-line prefer-add-event-listener -- Node 20's types lack the other form.
		this.#channel.onmessage = (event): void => {
			this.#link.receive((event as { data: LinkMessage }).data);
			if (this.#link.memory && this.#link.memory !== this.#scheduler?.context.memory) this.#loop.wake();
		};
	}

	/** Undefined during a start or a rebuild. */
	get scheduler(): Scheduler | undefined {
		const scheduler = this.#attached;
		return scheduler?.isRestored ? scheduler : undefined;
	}

	async whenReady(): Promise<Scheduler> {
		const { clock } = this.#setup;
		const deadline = clock.monotonic() + TIMEOUT_MS;
		while (!this.scheduler) {
			if (clock.monotonic() > deadline || this.#link.hasStoodDown)
				throw new Unavailable('the scheduler is not ready; try again');
			await clock.sleep(RECHECK_MS);
		}
		return this.scheduler;
	}

	applyOptions(): void {
		this.#attached?.applyOptions();
	}

	/** Gives up the maintenance services. Requests that are under way can still finish. */
	async stop(): Promise<void> {
		this.#stop.abort();
		await this.#loop.stopped;
		await this.#retire();
		this.#channel.close();
		this.#scanWorkers.close();
		this.#setup.registry.leave();
	}

	get #attached(): Scheduler | undefined {
		return this.#scheduler?.context.memory === this.#link.memory ? this.#scheduler : undefined;
	}

	#tick(): number {
		this.#link.tick();
		const { memory } = this.#link;
		if (memory !== this.#scheduler?.context.memory) {
			void this.#retire();
			this.#scheduler =
				memory && new Scheduler({ ...this.#setup, memory, scanWorkers: this.#scanWorkers }, this.#setup.clustering);
			this.#scheduler?.applyOptions();
			this.#scanWorkers.volunteer();
		}
		this.#scheduler?.tick();
		return TICK_GAP_MS;
	}

	async #retire(): Promise<void> {
		await this.#scheduler?.stop().catch((error: unknown) => {
			this.#setup.log.warn('could not save the leases on the way out', messageOf(error));
		});
	}
}
