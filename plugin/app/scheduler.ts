import { setMaxListeners } from 'node:events';
import type { Clustering } from './clustering.ts';
import { maintenancePasses, type Pass } from './maintenance.ts';
import { Claims } from '../jobs/waiting-claims.ts';
import type { Context, ContextParts } from '../sync/context.ts';
import { Loop } from './loop.ts';
import { Writer } from '../sync/writer.ts';

/** How long the leader may go without renewing before another thread takes over. */
export const TERM_MS = 3000;

/** One thread's time as the leader. A short overlap with a slow thread is harmless. */
interface Term {
	epoch: number;
	saveLeases: Pass;
	loops: Map<string, Loop>;
	stop: AbortController;
}

/** One thread's scheduler over one buffer. Every thread writes and grants, and one at a time also has the maintenance services. */
export class Scheduler {
	readonly context: Context;
	readonly #clustering: Clustering | undefined;
	#term: Term | undefined;

	constructor(parts: ContextParts, clustering?: Clustering) {
		this.#clustering = clustering;
		this.context = parts as Context;
		Object.assign(parts, { writer: new Writer(this.context), claims: new Claims(this.context) });
	}

	/** Whether the leases and pauses of an earlier run are back. */
	get isRestored(): boolean {
		return this.context.memory.leases.isReady;
	}

	get isLeader(): boolean {
		return this.#term !== undefined && this.context.memory.leader.isHeld(this.#term.epoch);
	}

	applyOptions(): void {
		const { memory, options } = this.context;
		memory.applyConfig(options());
	}

	/** Keeps the leadership, or takes it if it is vacant. To be called several times a second. */
	tick(): void {
		this.#clustering?.tick(this);
		const { memory, registry } = this.context;
		if (this.isLeader) return memory.leader.holdFor(this.#term!.epoch, TERM_MS);
		this.#term?.stop.abort();
		const epoch = memory.leader.tryAcquire(registry.thread, TERM_MS);
		this.#term = epoch === undefined ? undefined : this.#beginTerm(epoch);
	}

	/** Saves the leases, and leaves the leadership vacant at once. */
	async stop(): Promise<void> {
		const { leader } = this.context.memory;
		const term = this.#term;
		this.#term = undefined;
		this.context.claims.dismissWaiters();
		term?.stop.abort();
		if (!term || !leader.isHeld(term.epoch)) return;
		await term.loops.get('journal')?.stopped;
		await term.saveLeases();
		leader.holdFor(term.epoch, 0);
	}

	#beginTerm(epoch: number): Term {
		const { memory, log } = this.context;
		const stop = new AbortController();
		// Every service listens, and Node would warn of a leak past ten.
		setMaxListeners(0, stop.signal);
		const loops = new Map<string, Loop>();
		const passes = {
			...maintenancePasses(this.context, stop.signal, (service) => loops.get(service)?.wake()),
			...this.#clustering?.services(this.context, stop.signal),
		};
		for (const [name, pass] of Object.entries(passes)) {
			const fencedPass = (): Promise<number> | number => (memory.leader.isHeld(epoch) ? pass() : 1000);
			loops.set(name, new Loop(`the ${name} service`, fencedPass, log, stop.signal));
		}
		void (async (): Promise<void> => {
			while (!stop.signal.aborted) {
				const seen = memory.sweeps.wanted.count;
				loops.get('sweep')?.wake();
				await memory.sweeps.wanted.after(seen);
			}
		})();
		return { epoch, saveLeases: passes.journal, loops, stop };
	}
}
