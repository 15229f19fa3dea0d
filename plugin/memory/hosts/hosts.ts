import { hashText } from '../../../protocol/hash.ts';
import { MAX_HOST_LENGTH, SECOND_MS } from '../../../protocol/limits.ts';
import type { HostLimit } from '../../../protocol/options.ts';
import { GOOD } from '../../domain/track-record.ts';
import { IdPool, NONE, Structure, type Layout } from '../shm/layout.ts';
import { CircuitBreaker } from './circuit-breaker.ts';
import { RecentGrants } from './recent-grants.ts';
import { TOP, type Tree } from '../ready/tree.ts';

const MAX_IDLE_SEARCH = 4096;

/**
 * Each host's load, limits and holds. A host's id is its node in the Tree, and follows the ids of the groups. A host is
 * remembered after its last row has gone, until its id is needed. Times are monotonic. Written under the lock.
 */
export class Hosts extends Structure {
	readonly ready = this.layout.i32(this.length);
	/** Of the ready rows, the misses and render-now rows. */
	readonly urgent = this.layout.i32(this.length);
	readonly leased = this.layout.i32(this.length);
	readonly concurrency = this.layout.f64(this.length);
	readonly perSecond = this.layout.f64(this.length);
	readonly heldUntil = this.layout.f64(this.length);
	readonly paused = this.layout.bytes(this.length);
	readonly breaker = new CircuitBreaker(this.layout, this.length);
	/** In a cluster, this node's part of each limit. */
	readonly leaseShare = this.layout.f64(this.length);
	readonly rateShare = this.layout.f64(this.length);
	readonly #areLimitsShared = this.layout.bytes(1);
	readonly #grantsInLastSecond = this.layout.i32(this.length);
	/** A rate below one a second is kept by spacing the grants. */
	readonly #spacedUntil = this.layout.f64(this.length);
	readonly #recent: RecentGrants;
	readonly #ids: IdPool;
	readonly #idBase: number;
	readonly #nameLength = this.layout.bytes(this.length);
	readonly #names: Buffer;
	readonly #tree: Tree;
	/** This thread's last lookup. Runs of rows share a host. */
	#lastFound = NONE;
	#lastSearched = NONE;

	constructor(layout: Layout, idBase: number, capacity: number, recentCapacity: number, tree: Tree) {
		super(layout, idBase + capacity + 1);
		this.#recent = new RecentGrants(layout, recentCapacity);
		this.#ids = new IdPool(layout, capacity);
		this.#idBase = idBase;
		this.#names = layout.bytes((capacity + 1) * MAX_HOST_LENGTH);
		this.#tree = tree;
	}

	/** When the oldest grant stops counting against its host's rate. */
	get nextRateRelief(): number {
		return this.#recent.oldestAt + SECOND_MS;
	}

	get canCountGrant(): boolean {
		return !this.#recent.isFull;
	}

	all(): number[] {
		return this.#tree.nodesOf(TOP);
	}

	nameOf(host: number): string {
		const start = (host - this.#idBase) * MAX_HOST_LENGTH;
		return this.#names.toString('latin1', start, start + this.#nameLength[host]);
	}

	find(name: string): number {
		if (!this.#isNamed(this.#lastFound, name)) {
			this.#lastFound = this.#tree.find(TOP, hashText(name), (host) => this.#isNamed(host, name));
		}
		return this.#lastFound;
	}

	/** NONE if there is no room. */
	add(name: string, limit: HostLimit, monotonic: number): number {
		if (this.#ids.isFull) this.#forgetIdle(monotonic);
		if (this.#ids.isFull) return NONE;
		const id = this.#ids.take();
		const host = this.#idBase + id;
		this.#nameLength[host] = this.#names.write(name, id * MAX_HOST_LENGTH, 'latin1');
		this.breaker.reset(host);
		this.leaseShare[host] = this.rateShare[host] = 0;
		this.#tree.add(TOP, host, hashText(name));
		this.setLimit(host, limit);
		return host;
	}

	setLimit(host: number, { concurrency = Infinity, perSecond = Infinity }: HostLimit): void {
		if (this.perSecond[host] !== perSecond) this.#spacedUntil[host] = 0;
		this.concurrency[host] = concurrency;
		this.perSecond[host] = perSecond;
		this.#tree.markStale(host);
	}

	setPaused(host: number, isPaused: boolean): void {
		this.paused[host] = Number(isPaused);
		this.#tree.markStale(host);
	}

	hold(host: number, until: number): void {
		this.heldUntil[host] = Math.max(this.heldUntil[host], until);
		this.#tree.markStale(host);
	}

	/** To be called when the breaker may have opened or shut for some track record. */
	markGroupsStale(host: number): void {
		for (const group of this.#tree.nodesOf(host)) this.#tree.markStale(group);
		this.#tree.markStale(host);
	}

	countTrial(host: number, change: 1 | -1): void {
		this.breaker.countTrial(host, change);
		this.markGroupsStale(host);
	}

	/** When the host may next be granted a good page. Infinity if that waits on an event, not on time. */
	opensAt(host: number): number {
		return this.isFull(host) ? Infinity : this.restsUntil(host);
	}

	/** Whether one of its leases must end before it gets another. */
	isFull(host: number): boolean {
		const isAtLimit = this.leased[host] >= this.concurrency[host] || this.isPastLeaseShare(host);
		return isAtLimit || this.breaker.opensAt(host, GOOD) === Infinity;
	}

	/** The end of its pause, hold or wait for its rate. */
	restsUntil(host: number): number {
		const isShut =
			this.paused[host] === 1 || this.#grantsInLastSecond[host] >= this.rateSlots(host) || this.isPastRateShare(host);
		return isShut ? Infinity : Math.max(this.heldUntil[host], this.#spacedUntil[host]);
	}

	/** How many grants may count against the host's rate at one time. */
	rateSlots(host: number): number {
		return Math.max(1, Math.floor(this.perSecond[host]));
	}

	rateSlotsInUse(host: number, monotonic: number): number {
		return this.#spacedUntil[host] > monotonic ? 1 : this.#grantsInLastSecond[host];
	}

	/** From now on, a host with a limit is granted nothing until this node has been given a share of it. */
	shareLimits(): void {
		this.#areLimitsShared[0] = 1;
		this.#tree.markAllStale();
	}

	isPastLeaseShare(host: number): boolean {
		const isShared = this.#areLimitsShared[0] === 1 && this.concurrency[host] < Infinity;
		return isShared && this.leased[host] >= this.leaseShare[host];
	}

	isPastRateShare(host: number): boolean {
		const isShared = this.#areLimitsShared[0] === 1 && this.perSecond[host] < Infinity;
		return isShared && this.#grantsInLastSecond[host] >= this.rateShare[host];
	}

	countGrant(host: number, monotonic: number): void {
		const perSecond = this.perSecond[host];
		if (perSecond === Infinity) return;
		if (perSecond < 1) this.#spacedUntil[host] = monotonic + SECOND_MS / perSecond;
		this.#grantsInLastSecond[host]++;
		this.#recent.push(host, monotonic);
	}

	forgetOldGrants(monotonic: number): void {
		while (this.nextRateRelief <= monotonic) {
			const host = this.#recent.shift();
			this.#grantsInLastSecond[host]--;
			this.#tree.markStale(host);
		}
	}

	#isNamed(host: number, name: string): boolean {
		if (this.#nameLength[host] !== name.length) return false;
		const start = (host - this.#idBase) * MAX_HOST_LENGTH;
		for (let index = 0; index < name.length; index++) {
			if (this.#names[start + index] !== name.charCodeAt(index)) return false;
		}
		return true;
	}

	/** Frees the id of one idle host. Each search is short, and goes on from where this thread's last one stopped. */
	#forgetIdle(monotonic: number): void {
		for (let step = 0; step < MAX_IDLE_SEARCH; step++) {
			this.#lastSearched = (this.#lastSearched % this.#ids.capacity) + 1;
			const host = this.#idBase + this.#lastSearched;
			const isWaitedOn = this.paused[host] === 1 || Math.max(this.heldUntil[host], this.#spacedUntil[host]) > monotonic;
			if (this.#tree.inner[host] !== NONE || this.#grantsInLastSecond[host] > 0 || isWaitedOn) continue;
			this.#tree.remove(host);
			this.#nameLength[host] = 0;
			this.#ids.free(this.#lastSearched);
			return;
		}
	}
}
