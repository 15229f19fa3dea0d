import assert from 'node:assert/strict';
import { scoredSince, URGENT } from '../../domain/score.ts';
import { Entries, LEASED, READY, RETRYING, UNUSED } from './entries.ts';
import { Groups } from './groups.ts';
import { Hosts } from '../hosts/hosts.ts';
import { NONE, type Layout } from '../shm/layout.ts';
import { Leases, TRIAL } from '../leases/leases.ts';
import { Queues } from './queues.ts';
import { Ranking } from './ranking.ts';
import { Ration } from './ration.ts';
import type { Sizes } from '../shm/sizes.ts';
import { Tree } from './tree.ts';

/**
 * The due rows in memory, and the moves between their states. An entry is always in the one queue of its state:
 *
 *     READY     its group's queue, by due time less any head start (render-now: by the time of the request)
 *     RETRYING  the retry queue, by the wall time at which its wait ends
 *     LEASED    the lease queue, by the monotonic time at which its lease expires
 *
 * Written under the lock.
 */
export class ReadySet {
	readonly entries: Entries;
	readonly queues: Queues;
	readonly tree: Tree;
	readonly groups: Groups;
	readonly hosts: Hosts;
	readonly leases: Leases;
	readonly ranking: Ranking;
	readonly ration: Ration;
	readonly retryQueue: number;
	readonly leaseQueue: number;
	/** The number of entries in each state. */
	readonly counts: Int32Array;
	/** The number of ready render-now entries, then of ready misses. */
	readonly urgentCounts: Int32Array;
	/** No ready entry with a head start is due later. */
	readonly #headStartsDueBy: Float64Array;

	constructor(layout: Layout, sizes: Sizes) {
		const entryCapacity = sizes.ready + sizes.leases + sizes.batch;
		const groupCapacity = sizes.groups + sizes.batch;
		const nodeCount = groupCapacity + sizes.hosts + 1;
		this.retryQueue = groupCapacity + 1;
		this.leaseQueue = groupCapacity + 2;
		this.counts = layout.i32(LEASED + 1);
		this.urgentCounts = layout.i32(2);
		this.#headStartsDueBy = layout.f64(1);
		this.entries = new Entries(layout, entryCapacity, sizes.keyBytes);
		this.queues = new Queues(layout, this.leaseQueue + 1, entryCapacity);
		this.tree = new Tree(layout, nodeCount);
		this.groups = new Groups(layout, groupCapacity, this.tree);
		this.hosts = new Hosts(layout, groupCapacity, sizes.hosts, 2 * sizes.leases, this.tree);
		this.leases = new Leases(layout, sizes.leases);
		this.ranking = new Ranking(layout, nodeCount, this.tree, this.groups, this.hosts, this.queues);
		this.ration = new Ration(layout, nodeCount, this.groups, this.ranking);
	}

	/** What counts against `readyCapacity`. */
	get size(): number {
		return this.counts[READY] + this.counts[RETRYING];
	}

	hostOf(entry: number): number {
		return this.groups.host[this.entries.group[entry]];
	}

	isUrgent(entry: number): boolean {
		return this.groups.weight[this.entries.group[entry]] === URGENT;
	}

	/** NONE unless the entry is leased. */
	leaseOf(entry: number): number {
		return this.entries.state[entry] === LEASED ? this.entries.lease[entry] : NONE;
	}

	makeReady(entry: number): void {
		const { entries } = this;
		const group = entries.group[entry];
		const weight = this.groups.weight[group];
		const since =
			weight === URGENT
				? entries.requestedAt[entry]
				: scoredSince(entries.dueAt[entry], entries.headStart[entry], weight);
		this.#enter(entry, READY, group, since);
		if (entries.headStart[entry] > 0)
			this.#headStartsDueBy[0] = Math.max(this.#headStartsDueBy[0], entries.dueAt[entry]);
		this.#countReady(group, 1);
		if (this.queues.first[group] === entry) this.tree.markStale(group);
	}

	makeRetrying(entry: number, retryAt: number): void {
		this.#enter(entry, RETRYING, this.retryQueue, retryAt);
	}

	/** Takes a slot of the host's capacity in the same move. The caller has checked that a lease is free. */
	makeLeased(
		entry: number,
		token: number,
		grantedAt: number,
		monotonic: number,
		remainingMs: number,
		flags: number,
	): void {
		const host = this.hostOf(entry);
		this.#enter(entry, LEASED, this.leaseQueue, monotonic + remainingMs);
		this.hosts.leased[host]++;
		if (flags & TRIAL) this.hosts.countTrial(host, 1);
		this.tree.markStale(host);
		this.entries.lease[entry] = this.leases.open(entry, token, grantedAt, monotonic, flags);
	}

	/** Takes an entry out of its state. It must then be given another, or be removed. */
	detach(entry: number): void {
		const state = this.entries.state[entry];
		const group = this.entries.group[entry];
		const host = this.groups.host[group];
		assert.ok(state !== UNUSED && this.counts[state] > 0, 'an entry is detached that has no state');
		this.counts[state]--;
		this.entries.state[entry] = UNUSED;
		if (state === READY) {
			if (this.queues.first[group] === entry) this.tree.markStale(group);
			this.queues.remove(group, entry);
			this.#countReady(group, -1);
		} else if (state === RETRYING) {
			this.queues.remove(this.retryQueue, entry);
		} else {
			const lease = this.entries.lease[entry];
			assert.ok(this.leases.entry[lease] === entry && this.hosts.leased[host] > 0, 'a lease and its entry disagree');
			if (this.leases.has(lease, TRIAL)) this.hosts.countTrial(host, -1);
			this.leases.close(lease);
			this.queues.remove(this.leaseQueue, entry);
			this.hosts.leased[host]--;
			this.tree.markStale(host);
		}
	}

	remove(entry: number): void {
		this.detach(entry);
		this.groups.leave(this.entries.group[entry]);
		this.entries.remove(entry);
	}

	/** Applies what the passing of time alone changes: retry waits end, and old grants stop counting against rates. */
	catchUp(now: number, monotonic: number): void {
		while (this.queues.firstTime(this.retryQueue) <= now) {
			const entry = this.queues.first[this.retryQueue];
			this.detach(entry);
			this.makeReady(entry);
		}
		if (now < this.#headStartsDueBy[0]) this.#holdEarlyHeadStarts(now);
		this.hosts.forgetOldGrants(monotonic);
	}

	/** After a backward clock step, a head start would rank a row that is not due before those that are. */
	#holdEarlyHeadStarts(now: number): void {
		const { headStart, dueAt, state } = this.entries;
		for (let entry = 0; entry < headStart.length; entry++) {
			if (headStart[entry] === 0 || state[entry] !== READY || dueAt[entry] <= now || this.isUrgent(entry)) continue;
			this.detach(entry);
			this.makeRetrying(entry, dueAt[entry]);
		}
		this.#headStartsDueBy[0] = now;
	}

	#countReady(group: number, change: 1 | -1): void {
		const host = this.groups.host[group];
		this.hosts.ready[host] += change;
		if (this.groups.weight[group] !== URGENT) return;
		this.hosts.urgent[host] += change;
		this.urgentCounts[this.groups.isMiss[group]] += change;
	}

	#enter(entry: number, state: number, queue: number, time: number): void {
		assert.ok(this.entries.state[entry] === UNUSED, 'an entry is put into a second queue');
		this.entries.state[entry] = state;
		this.counts[state]++;
		this.queues.add(queue, entry, time);
	}
}
