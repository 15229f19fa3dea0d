import { ServingMemory } from '../../plugin/memory/index.ts';
import { ThreadRegistry } from '../../plugin/memory/shm/thread-registry.ts';
import { SimulatedDisk } from './disk.ts';
import { InjectedFault, SimulatedThread } from './thread.ts';

/** After a freeze, the threads wake within this time of each other. */
const WAKING_MS = 300;
/** It takes megabytes, and only changes of its revisions matter, so one serves every process of every seed. */
const servingMemory = ServingMemory.open((byteLength) => new SharedArrayBuffer(byteLength), 0);

/**
 * A Harper process: its threads, and their unreliable ways to each other and to the store. It owns the timed tasks that
 * have to wait while the whole process is stopped.
 */
export class SimulatedNode {
	threads = [];
	disk = new SimulatedDisk();
	isAlive = true;
	stalledUntil = 0;
	/** Called with each step of a store operation, and with the key of each result that comes in. */
	onStoreStep = undefined;
	onResult = undefined;

	/** `weather` holds the chance of each fault of the store and of events. It may be changed during a run. */
	constructor({ name, time, clock, dice, store, options, sizes, threadCount, weather, observer, hasCrawlers }) {
		Object.assign(this, { name, time, clock, dice, store, options, sizes, threadCount, weather, observer });
		this.hasCrawlers = hasCrawlers;
		this.servingMemory = hasCrawlers ? servingMemory : undefined;
		this.processBuffer = new ArrayBuffer(ThreadRegistry.BYTE_LENGTH);
	}

	/** The current buffer, once its leases are back. */
	get memory() {
		for (const { scheduler } of this.threads) if (scheduler) return scheduler.context.memory;
		return undefined;
	}

	/** A thread that would answer a request just now, if there is one. */
	pickThread() {
		return this.dice.pick(this.threads.filter((one) => one.scheduler && one.stalledUntil <= this.time.elapsed));
	}

	startMissingThreads() {
		while (this.threads.length < this.threadCount) this.threads.push(this.disk.attach(new SimulatedThread(this)));
	}

	kill(thread) {
		thread.isAlive = false;
		this.threads = this.threads.filter((other) => other !== thread);
	}

	/** As SIGSTOP or a paused machine does. The clocks run on, and the threads wake in any order. */
	freeze(durationMs) {
		this.stalledUntil = this.time.elapsed + durationMs;
		for (const thread of this.threads) thread.stalledUntil = this.stalledUntil - this.dice.between(0, WAKING_MS);
	}

	/** Only the store is left. */
	crash() {
		this.disk.crash();
		for (const thread of this.threads) this.kill(thread);
		this.processBuffer = new ArrayBuffer(ThreadRegistry.BYTE_LENGTH);
	}

	/** As an edit of the options file does. */
	setOptions(options) {
		this.options = options;
		for (const thread of this.threads) thread.applyOptions();
	}

	/** New threads with other sizes start beside the old ones, which are stopped after `overlapMs`. */
	redeploy(sizes, overlapMs) {
		const old = [...this.threads];
		this.sizes = sizes;
		for (const _ of old) this.threads.push(this.disk.attach(new SimulatedThread(this)));
		this.time.after(overlapMs, () => old.forEach((thread) => this.kill(thread)), this);
	}

	broadcast(sender, message) {
		for (const thread of this.threads) {
			if (thread !== sender) this.time.after(1, () => thread.receive(message), thread);
		}
	}

	storeFor(thread) {
		const store = this.store.connect((step) => this.#hamper(thread, step));
		// The threads of a node share one revision of the invalidations.
		store.invalidations = this.#hampered(thread, this.store.invalidations, ['read', 'add']);
		store.verdicts = this.#hampered(thread, store.verdicts, ['read', 'write', 'drop']);
		const { subscribe } = store.schedule;
		store.schedule.subscribe = (listener) =>
			subscribe({
				onChange: (key, row) => this.#deliver(thread, key, () => listener.onChange(key, row)),
				onBroken: (cause) => {
					const onHeard = this.observer.breakSent(thread);
					this.time.after(1, () => (listener.onBroken(cause), onHeard()), thread);
				},
			});
		return store;
	}

	/** The table, with weather before and after each of these methods. */
	#hampered(thread, table, methods) {
		const hampered = Object.create(table);
		for (const method of methods) {
			hampered[method] = async (input) => {
				await this.#hamper(thread, `before ${method}`);
				const output = await table[method](input);
				await this.#hamper(thread, `after ${method}`);
				return output;
			};
		}
		return hampered;
	}

	#hamper(thread, step) {
		const { dice, weather } = this;
		this.onStoreStep?.(step);
		if (thread.stalledUntil > this.time.elapsed) return this.time.sleep(0, thread);
		if (dice.chance(weather.failure)) throw new InjectedFault(`the store failed at "${step}"`);
		if (!dice.chance(weather.delay)) return undefined;
		return this.time.sleep(dice.between(1, dice.pick(step === 'journal' ? [5, 50, 1500] : [5, 50, 700])), thread);
	}

	#deliver(thread, key, send) {
		const { dice, weather, time } = this;
		if (!thread.isAlive) return;
		const onArrival = this.observer.eventSent(thread, key);
		const delayMs = dice.chance(weather.lateEvent) ? dice.between(1, 1500) : 0;
		time.after(delayMs, () => (send(), onArrival()), thread);
		if (dice.chance(weather.repeatedEvent)) time.after(dice.between(0, 3000), send, thread);
	}
}
