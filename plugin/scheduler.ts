import { setMaxListeners } from 'node:events';
import { Duties, type Pass } from './duties.ts';
import { isRestored } from './memory/granting.ts';
import { applyPolicy } from './memory/steering.ts';
import { Claims } from './queue/claims.ts';
import { SitemapRefresher } from './sitemaps/refresher.ts';
import { harperSitemaps } from './store/harper-sitemaps.ts';
import { Tenure } from './sweep/tenure.ts';
import type { Context } from './sync/context.ts';
import { Loop } from './sync/loop.ts';
import { Writer } from './sync/writer.ts';

interface Term {
	tenure: Tenure;
	duties: Duties;
	loops: Map<string, Loop>;
	stop: AbortController;
}

/** Work that joins a scheduler's own, where the process has more to offer than the store. */
export interface Extension {
	/** Called on every thread, several times a second. */
	tend(scheduler: Scheduler): void;
	/** More duties for the sweeping thread. */
	duties(scheduler: Scheduler, signal: AbortSignal): Record<string, Pass>;
}

/** One thread's scheduler over one buffer. Every thread writes and grants, and one at a time also has the duties. */
export class Scheduler {
	readonly context: Context;
	readonly writer: Writer;
	readonly claims: Claims;
	readonly #extension: Extension | undefined;
	#term: Term | undefined;

	constructor(context: Context, extension?: Extension) {
		this.#extension = extension;
		this.context = context;
		this.writer = new Writer(context);
		this.claims = new Claims(context);
	}

	/** Whether the leases and pauses of an earlier run are back. */
	get isRestored(): boolean {
		return isRestored(this.context.memory);
	}

	get isSweeper(): boolean {
		return this.#term?.tenure.isHeld ?? false;
	}

	applyOptions(): void {
		const { memory, options } = this.context;
		memory.locked(() => applyPolicy(memory, options()));
	}

	/** Keeps the sweeper's job, or takes it if it is vacant. To be called several times a second. */
	tend(): void {
		this.#extension?.tend(this);
		if (this.#term?.tenure.isHeld) return this.#term.tenure.renew();
		this.#term?.stop.abort();
		const tenure = Tenure.seize(this.context);
		this.#term = tenure && this.#beginTerm(tenure);
	}

	/** Saves the leases, and leaves the sweeper's job vacant at once. */
	async stop(): Promise<void> {
		const term = this.#term;
		this.#term = undefined;
		this.claims.dismissWaiters();
		term?.stop.abort();
		if (!term?.tenure.isHeld) return;
		await term.loops.get('journal')?.stopped;
		await term.duties.passes.journal();
		term.tenure.resign();
	}

	#beginTerm(tenure: Tenure): Term {
		const { memory, log } = this.context;
		const stop = new AbortController();
		// Every duty listens, and Node would warn of a leak past ten.
		setMaxListeners(0, stop.signal);
		const loops = new Map<string, Loop>();
		const duties = new Duties(this.context, this.writer, stop.signal, (duty) => loops.get(duty)?.wake());
		const refresher = new SitemapRefresher(this.context, this.writer, harperSitemaps, stop.signal);
		const passes = {
			...duties.passes,
			sitemaps: () => refresher.pass(),
			...this.#extension?.duties(this, stop.signal),
		};
		for (const [name, pass] of Object.entries(passes)) {
			const fencedPass = (): Promise<number> | number => (tenure.isHeld ? pass() : 1000);
			loops.set(name, new Loop(`the ${name} duty`, fencedPass, log, stop.signal));
		}
		void (async (): Promise<void> => {
			while (!stop.signal.aborted) {
				const heard = memory.sweeperBell.rings;
				loops.get('sweep')?.wake();
				await memory.sweeperBell.after(heard);
			}
		})();
		return { tenure, duties, loops, stop };
	}
}
