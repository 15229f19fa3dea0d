import assert from 'node:assert/strict';
import { Clustering } from '../../../plugin/app/clustering.ts';
import { HttpError } from '../../../protocol/errors.ts';
import { toJobId } from '../../../plugin/domain/job-id.ts';
import { parseOptions } from '../../../protocol/options.ts';
import { maintenancePasses } from '../../../plugin/app/maintenance.ts';
import { ThreadRegistry } from '../../../plugin/memory/shm/thread-registry.ts';
import { allocateMemory } from '../../../plugin/memory/index.ts';
import { completeJobs } from '../../../plugin/jobs/complete-jobs.ts';
import { Scheduler } from '../../../plugin/app/scheduler.ts';
import { seededRandom } from '../../support/random.ts';
import { MIDNIGHT } from '../../support/samples.ts';
import { VirtualClock } from '../virtual-clock.ts';
import { VirtualTime } from '../virtual-time.ts';
import { Replica } from './replica.ts';

const SIZES = { ready: 2000, leases: 200, batch: 64, groups: 50, hosts: 50, keyBytes: 2 ** 18, stamps: 256 };
/** Polling is most of a run's steps, so rests are stretched. */
const MIN_SLEEP_MS = 300;
const MAX_LAG_MS = { schedule: 900, sweep: 200, relay: 200 };
export const LIMITED_HOST = 'limited.test';

/** One process: the real scheduler and its cluster duties, on virtual time. */
class Run {
	isAlive = true;
	stalledUntil = 0;

	constructor(node, world) {
		const clock = node.clock.of(this);
		const { name, replica } = node;
		const log = { warn() {} };
		const clustering = new Clustering({ node: name, cluster: replica.cluster, clock, log });
		const registry = new ThreadRegistry(new SharedArrayBuffer(ThreadRegistry.BYTE_LENGTH), clock);
		const { options, random } = world;
		this.memory = allocateMemory(SIZES, clock);
		this.context = {
			node: name,
			memory: this.memory,
			registry,
			store: replica.store,
			peers: clustering,
			clock,
			log,
			options: () => options,
			random,
		};
		this.scheduler = Object.defineProperty(new Scheduler(this.context), 'isLeader', { value: true });
		const { signal } = new AbortController();
		const { pauses, journal, expiry, feed, sweep } = maintenancePasses(this.context, signal, () => {});
		const tend = async () => (clustering.tick(this.scheduler), 0.1);
		const follow = async () => (await feed(), 0.1);
		const passes = [
			tend,
			pauses,
			journal,
			expiry,
			follow,
			sweep,
			...Object.values(clustering.services(this.context, signal)),
		];
		for (const pass of passes) {
			world.time.spawn(async () => {
				for (;;) {
					const sleepMs = await pass().catch((error) => (error instanceof HttpError ? 1 : Promise.reject(error)));
					await clock.sleep(sleepMs <= 0 ? 1 : Math.max(sleepMs, MIN_SLEEP_MS) * (0.5 + random()));
				}
			});
		}
	}
}

/** Nodes, the network between them, and a renderer on each that keeps the books. */
export class World {
	time = new VirtualTime();
	nodes = [];
	lastVersion = 0;
	cutOff = new Set();
	/** Grants by key. A test clears it between phases. */
	grants = new Map();
	mostLimitedOut = 0;
	#limitedOut = 0;

	constructor(seed, options) {
		this.random = seededRandom(seed);
		this.options = parseOptions(options);
	}

	get running() {
		return this.nodes.filter(({ run }) => run.isAlive);
	}

	addNode() {
		const name = `node-${this.nodes.length}`;
		// The wall clocks disagree a little.
		const node = {
			name,
			replica: new Replica(name, this),
			clock: new VirtualClock(this.time, MIDNIGHT + this.time.elapsed + Math.floor(this.random() * 40)),
		};
		this.nodes.push(node);
		this.start(node);
		return node;
	}

	start(node) {
		node.run = new Run(node, this);
		this.time.spawn(() => this.#replicate(node, node.run));
		this.time.spawn(() => this.#render(node, node.run));
	}

	kill({ run, replica }) {
		run.isAlive = false;
		replica.store.listeners.clear();
		Object.assign(replica, { onMessage: undefined, residency: () => undefined });
	}

	ownerOf(key, from) {
		return this.running.find((node) => this.#isLinked(node, from) && node.run.memory.cluster.owns(key));
	}

	async until(what, isDone, limitMs = 120_000) {
		let [checkedAt, answer] = [-Infinity, false];
		const throttled = () => {
			if (this.time.elapsed >= checkedAt + 250) [checkedAt, answer] = [this.time.elapsed, isDone()];
			return answer;
		};
		assert.ok(await this.time.runUntil(throttled, limitMs), `gave up waiting for ${what}`);
	}

	/** Resolves once each of these nodes takes exactly them for the owners. */
	untilOwners(nodes) {
		const expected = nodes
			.map(({ name }) => name)
			.toSorted()
			.join();
		return this.until('agreement', () => nodes.every(({ run }) => run.memory.cluster.view.owners.join() === expected));
	}

	#isLinked(one, other) {
		return other === undefined || this.cutOff.has(one) === this.cutOff.has(other);
	}

	async #replicate(node, run) {
		for (;;) {
			for (const origin of this.running) {
				if (origin === node || !this.#isLinked(node, origin)) continue;
				for (const database in MAX_LAG_MS)
					node.replica.pull(origin.replica, database, this.random() * MAX_LAG_MS[database]);
			}
			await this.time.sleep(MIN_SLEEP_MS * (0.5 + this.random()), run);
		}
	}

	async #render(node, run) {
		for (;;) {
			await this.time.sleep(1000 * (0.5 + this.random()), run);
			for (const job of run.scheduler.context.claims.claim({ limit: 3 }))
				this.time.spawn(() => this.#finish(job, node));
		}
	}

	async #finish({ key, token }, node) {
		const weight = Number(key.includes(LIMITED_HOST));
		this.grants.set(key, (this.grants.get(key) ?? 0) + 1);
		this.mostLimitedOut = Math.max(this.mostLimitedOut, (this.#limitedOut += weight));
		await this.time.sleep(this.random() * 3000);
		this.#limitedOut -= weight;
		let owner;
		while (!(owner = this.ownerOf(key, node))) await this.time.sleep(500);
		await completeJobs(owner.run.context, [{ id: toJobId(token, key), outcome: 'rendered' }]);
	}
}
