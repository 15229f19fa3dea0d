import { setMaxListeners } from 'node:events';
import type { Clustering } from './clustering.ts';
import { Maintenance } from './maintenance.ts';
import { Claims } from '../jobs/waiting-claims.ts';
import { LeaderLease } from './leader-lease.ts';
import type { Context } from '../sync/context.ts';
import { Loop } from './loop.ts';
import { Writer } from '../sync/writer.ts';

interface Term {
	leaderLease: LeaderLease;
	maintenance: Maintenance;
	loops: Map<string, Loop>;
	stop: AbortController;
}

/** One thread's scheduler over one buffer. Every thread writes and grants, and one at a time also has the maintenance services. */
export class Scheduler {
	readonly context: Context;
	readonly writer: Writer;
	readonly claims: Claims;
	readonly #clustering: Clustering | undefined;
	#term: Term | undefined;

	constructor(context: Context, clustering?: Clustering) {
		this.#clustering = clustering;
		this.context = context;
		this.writer = new Writer(context);
		this.claims = new Claims(context);
	}

	/** Whether the leases and pauses of an earlier run are back. */
	get isRestored(): boolean {
		return this.context.memory.leases.isReady;
	}

	get isLeader(): boolean {
		return this.#term?.leaderLease.isHeld ?? false;
	}

	applyOptions(): void {
		const { memory, options } = this.context;
		memory.applyConfig(options());
	}

	/** Keeps the leadership, or takes it if it is vacant. To be called several times a second. */
	tick(): void {
		this.#clustering?.tick(this);
		if (this.#term?.leaderLease.isHeld) return this.#term.leaderLease.renew();
		this.#term?.stop.abort();
		const leaderLease = LeaderLease.acquire(this.context);
		this.#term = leaderLease && this.#beginTerm(leaderLease);
	}

	/** Saves the leases, and leaves the leadership vacant at once. */
	async stop(): Promise<void> {
		const term = this.#term;
		this.#term = undefined;
		this.claims.dismissWaiters();
		term?.stop.abort();
		if (!term?.leaderLease.isHeld) return;
		await term.loops.get('journal')?.stopped;
		await term.maintenance.passes.journal();
		term.leaderLease.resign();
	}

	#beginTerm(leaderLease: LeaderLease): Term {
		const { memory, log } = this.context;
		const stop = new AbortController();
		// Every service listens, and Node would warn of a leak past ten.
		setMaxListeners(0, stop.signal);
		const loops = new Map<string, Loop>();
		const maintenance = new Maintenance(this.context, this.writer, stop.signal, (service) =>
			loops.get(service)?.wake(),
		);
		const passes = { ...maintenance.passes, ...this.#clustering?.services(this, stop.signal) };
		for (const [name, pass] of Object.entries(passes)) {
			const fencedPass = (): Promise<number> | number => (leaderLease.isHeld ? pass() : 1000);
			loops.set(name, new Loop(`the ${name} service`, fencedPass, log, stop.signal));
		}
		void (async (): Promise<void> => {
			while (!stop.signal.aborted) {
				const seen = memory.sweeps.wanted.count;
				loops.get('sweep')?.wake();
				await memory.sweeps.wanted.after(seen);
			}
		})();
		return { leaderLease, maintenance, loops, stop };
	}
}
