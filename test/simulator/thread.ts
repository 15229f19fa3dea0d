import { HttpError } from '../../protocol/errors.ts';
import { maintenancePasses } from '../../plugin/app/maintenance.ts';
import { ThreadRegistry } from '../../plugin/memory/shm/thread-registry.ts';
import { MemoryLink } from '../../plugin/memory/index.ts';
import { Scheduler, TERM_MS } from '../../plugin/app/scheduler.ts';
import { Invalidations } from '../../plugin/invalidation/in-force.ts';
import { openFront } from './serving/front.ts';

/** A fault of the simulator's making. Any other error but a HttpError is a bug. */
export class InjectedFault extends Error {}

export function rethrowBugs(error) {
	if (!(error instanceof InjectedFault || error instanceof HttpError)) throw error;
}

/** Polling is most of a run's steps, so every rest is stretched to about this. The scheduler must not rely on less. */
const MIN_SLEEP_MS = 250;
const TEND_GAP_MS = 500;
/** These would poll often, and rarely find work. */
const MIN_SLEEPS_MS = { report: 4000, invalidations: 1000 };
const DUTIES = ['pauses', 'journal', 'expiry', 'feed', 'sweep', 'report', 'accidents'];
const SERVING_DUTIES = ['invalidations', 'discovered', 'verdictCleanup', 'hitCleanup'];

/** What plugin/app/supervisor.ts and the Scheduler's loops do for a real thread, on virtual time. */
export class SimulatedThread {
	isAlive = true;
	stalledUntil = 0;
	#scheduler = undefined;
	#term = undefined;

	constructor(node) {
		const { time, dice } = (this.node = node);
		const clock = node.clock.of(this);
		const { sleep } = clock;
		clock.sleep = (durationMs) => sleep(durationMs && Math.ceil(durationMs) + dice.between(0, MIN_SLEEP_MS));
		const store = node.storeFor(this);
		this.setup = {
			node: node.name,
			registry: new ThreadRegistry(node.processBuffer, clock),
			store,
			servingMemory: node.servingMemory,
			invalidations: new Invalidations(store.invalidations, clock),
			clock,
			log: { warn: (topic, detail) => node.observer.note(`${this.name}: ${topic}: ${detail}`) },
			options: () => node.options,
			random: () => (this.onRandom?.(), dice.random()),
		};
		this.name = `thread ${this.setup.registry.thread}`;
		const broadcast = (message) => node.broadcast(this, message);
		this.link = new MemoryLink({ ...this.setup, sizes: node.sizes, policy: this.setup.options, broadcast });
		const { pageServer, chores = [] } = node.hasCrawlers ? openFront(this) : {};
		this.pageServer = pageServer;
		const timedChores = chores.map((run) => ({ run, dueAt: 0 }));
		const tendForEver = () => {
			this.#tick();
			for (const chore of timedChores) if (chore.dueAt <= time.elapsed) time.spawn(() => this.#do(chore));
			time.after(this.link.memory ? TEND_GAP_MS : 100, tendForEver, this);
		};
		time.after(dice.between(0, 50), tendForEver, this);
	}

	/** Undefined unless this thread would serve a request. */
	get scheduler() {
		const scheduler = this.#scheduler;
		return scheduler?.context.memory === this.link.memory && scheduler?.isRestored ? scheduler : undefined;
	}

	get isSweeping() {
		return this.#term?.isHeld ?? false;
	}

	applyOptions() {
		if (this.#scheduler?.context.memory === this.link.memory) this.#scheduler?.applyOptions();
	}

	receive(message) {
		this.link.receive(message);
		if (this.link.memory && this.link.memory !== this.#scheduler?.context.memory) this.#tick();
	}

	async #do(chore) {
		chore.dueAt = Infinity;
		const restMs = await chore.run().catch(rethrowBugs);
		chore.dueAt = this.node.time.elapsed + (restMs ?? 0);
	}

	#tick() {
		this.link.tick();
		const { memory } = this.link;
		if (memory !== this.#scheduler?.context.memory) {
			this.#scheduler = memory && new Scheduler({ ...this.setup, memory });
			this.#scheduler?.applyOptions();
			// A real wake-up would come between virtual steps at no fixed place, so a waiting miss is left to its timer.
			if (memory) memory.misses.written.after = () => new Promise(() => {});
		}
		if (this.isSweeping) return this.#term.renew();
		this.#term?.stop.abort();
		const epoch = memory?.leader.tryAcquire(this.setup.registry.thread, TERM_MS);
		this.#term = epoch && this.#beginTerm(memory.leader, epoch);
	}

	#beginTerm(leader, epoch) {
		const { context } = this.#scheduler;
		const term = {
			thread: this,
			stop: new AbortController(),
			wakers: {},
			renew: () => leader.holdFor(epoch, TERM_MS),
			get isHeld() {
				return leader.isHeld(epoch);
			},
		};
		const passes = maintenancePasses(context, term.stop.signal, (duty) => term.wakers[duty]?.());
		const adaptiveDuties = context.options().adaptive ? ['cadenceSurvey', 'budget'] : [];
		const servingDuties = this.node.hasCrawlers ? SERVING_DUTIES : [];
		// The audit would hide a bug by repairing it, so the simulation runs it by itself.
		for (const duty of [...DUTIES, ...adaptiveDuties, ...servingDuties]) {
			this.node.time.spawn(() => this.#loop(term, duty, passes[duty]));
		}
		return term;
	}

	async #loop(term, duty, pass) {
		const { time, dice, observer } = this.node;
		const { signal } = term.stop;
		let isWoken = false;
		let endRest;
		term.wakers[duty] = () => {
			if (!isWoken && endRest) time.after(0, endRest, this);
			isWoken = true;
		};
		await time.sleep(0, this);
		while (term.isHeld && !signal.aborted) {
			isWoken = false;
			endRest = undefined;
			let sleepMs = MIN_SLEEP_MS;
			const onEnd = observer.passBegins(term, duty);
			try {
				sleepMs = await pass();
				onEnd?.(true);
			} catch (error) {
				if (error !== signal.reason) rethrowBugs(error);
				observer.note(`${this.name}: the ${duty} duty failed: ${error.message}`);
				onEnd?.(false);
			}
			const stretchedMs =
				Math.max(Math.ceil(sleepMs), MIN_SLEEPS_MS[duty] ?? MIN_SLEEP_MS) + dice.between(0, MIN_SLEEP_MS);
			await new Promise((resolve) => time.after(isWoken || sleepMs <= 0 ? 1 : stretchedMs, (endRest = resolve), this));
		}
	}
}
