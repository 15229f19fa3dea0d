import { BroadcastChannel } from 'node:worker_threads';
import { messageOf, Unavailable } from './core/errors.ts';
import { MemoryLink, type LinkMessage } from './memory/link.ts';
import { sizesFor } from './memory/sizes.ts';
import { Scheduler, type Extension } from './scheduler.ts';
import { ThreadCrew } from './sweep/crew.ts';
import type { Context } from './sync/context.ts';
import { Loop } from './sync/loop.ts';

const TEND_GAP_MS = 100;
/** A request that arrives during a start or a rebuild waits for it this long. */
const PATIENCE_MS = 10_000;
const RECHECK_MS = 10;

export type ServiceSetup = Omit<Context, 'memory'> & { extension?: Extension };

/** Keeps one thread supplied with a scheduler over the process's current buffer. */
export class Service {
	readonly #setup: ServiceSetup;
	readonly #channel: BroadcastChannel;
	readonly #link: MemoryLink;
	readonly #crew: ThreadCrew;
	readonly #loop: Loop;
	readonly #stop = new AbortController();
	#scheduler: Scheduler | undefined;

	constructor(setup: ServiceSetup, channelName = 'harper-render-sweep') {
		const { commons, clock, options, log } = setup;
		this.#setup = setup;
		this.#channel = new BroadcastChannel(channelName);
		this.#link = new MemoryLink({
			commons,
			clock,
			sizes: sizesFor(options().readyCapacity),
			policy: options,
			broadcast: (message): void => this.#channel.postMessage(message),
		});
		this.#crew = new ThreadCrew(`${channelName} crew`, () => this.#attached?.context);
		this.#loop = new Loop('attaching to shared memory', () => this.#tend(), log, this.#stop.signal);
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
		const deadline = clock.steady() + PATIENCE_MS;
		while (!this.scheduler) {
			if (clock.steady() > deadline || this.#link.hasStoodDown)
				throw new Unavailable('the scheduler is not ready; try again');
			await clock.sleep(RECHECK_MS);
		}
		return this.scheduler;
	}

	applyOptions(): void {
		this.#attached?.applyOptions();
	}

	/** Gives up the duties. Requests that are under way can still finish. */
	async stop(): Promise<void> {
		this.#stop.abort();
		await this.#loop.stopped;
		await this.#retire();
		this.#channel.close();
		this.#crew.close();
		this.#setup.commons.leave();
	}

	get #attached(): Scheduler | undefined {
		return this.#scheduler?.context.memory === this.#link.memory ? this.#scheduler : undefined;
	}

	#tend(): number {
		this.#link.tend();
		const { memory } = this.#link;
		if (memory !== this.#scheduler?.context.memory) {
			void this.#retire();
			this.#scheduler = memory && new Scheduler({ ...this.#setup, memory, crew: this.#crew }, this.#setup.extension);
			this.#scheduler?.applyOptions();
			this.#crew.volunteer();
		}
		this.#scheduler?.tend();
		return TEND_GAP_MS;
	}

	async #retire(): Promise<void> {
		await this.#scheduler?.stop().catch((error: unknown) => {
			this.#setup.log.warn('could not save the leases on the way out', messageOf(error));
		});
	}
}
