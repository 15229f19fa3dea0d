import { HOUR_MS } from '../../../protocol/limits.ts';
import { leadOf, URGENT } from '../../domain/score.ts';
import { UNLISTED } from '../../domain/track-record.ts';
import type { Groups } from './groups.ts';
import type { Hosts } from '../hosts/hosts.ts';
import { NONE, Structure, type Layout } from '../shm/layout.ts';
import type { Queues } from './queues.ts';
import { TOP, type Tree } from './tree.ts';

/** A miss of a page that may be junk counts as this much younger, so that a flood of them delays no known page. */
const UNLISTED_HANDICAP_MS = HOUR_MS;

/**
 * Finds the group whose first row is the best that may be granted, by a kinetic tournament over the Tree.
 *
 * A score is a straight line in time, so a comparison also tells when its loser will overtake. Each node keeps the
 * winner under it and the first moment at which that could change, and only nodes past that moment or marked stale are
 * judged again. A shut host enters no contestant, however many rows it has. Misses compete only with each other, as
 * render-now rows do, so that the caller can ration them. Written under the lock.
 */
export class Ranking extends Structure {
	readonly #winner = this.layout.i32(this.length);
	readonly #oldestMiss = this.layout.i32(this.length);
	readonly #oldestRequest = this.layout.i32(this.length);
	/** The time of each group's first row, copied here so that a comparison reads no entry. */
	readonly #since = this.layout.f64(this.length);
	/** The monotonic time at which a host under this node reopens. */
	readonly #reopensAt = this.layout.f64(this.length);
	readonly #judgedAt = this.layout.f64(1);
	readonly #tree: Tree;
	readonly #groups: Groups;
	readonly #hosts: Hosts;
	readonly #queues: Queues;

	constructor(layout: Layout, nodeCount: number, tree: Tree, groups: Groups, hosts: Hosts, queues: Queues) {
		super(layout, nodeCount);
		this.#tree = tree;
		this.#groups = groups;
		this.#hosts = hosts;
		this.#queues = queues;
	}

	/** When a held host next reopens, as of the last call of `best`. */
	get nextReopening(): number {
		const root = this.#tree.inner[TOP];
		return root === NONE ? Infinity : this.#reopensAt[root];
	}

	/** The group of the oldest miss that may be granted, under TOP or an open host, as of the last call of `best`. */
	oldestMiss(owner: number): number {
		return this.#oldestMiss[this.#tree.inner[owner]];
	}

	/** The same for render-now rows. */
	oldestRequest(owner: number): number {
		return this.#oldestRequest[this.#tree.inner[owner]];
	}

	/** The same for scheduled rows. After a backward clock step even the best of them may not be due. */
	bestOf(owner: number, now: number): number {
		const winner = this.#winner[this.#tree.inner[owner]];
		return this.#since[winner] <= now ? winner : NONE;
	}

	/** The group of the best scheduled row that may be granted, or NONE. */
	best(now: number, monotonic: number): number {
		const root = this.#tree.inner[TOP];
		if (root === NONE) return NONE;
		// A winner holds only forwards in time.
		if (now < this.#judgedAt[0]) this.#tree.markAllStale();
		this.#judgedAt[0] = now;
		if (this.#needsJudging(root, now, monotonic)) this.#judge(root, now, monotonic);
		return this.bestOf(TOP, now);
	}

	#older(group: number, rival: number): number {
		return rival !== NONE && (group === NONE || this.#since[rival] < this.#since[group]) ? rival : group;
	}

	#needsJudging(node: number, now: number, monotonic: number): boolean {
		return this.#tree.validUntil[node] <= now || this.#reopensAt[node] <= monotonic;
	}

	/** One function with its findings in locals, because a grant runs it for about ten nodes. */
	#judge(node: number, now: number, monotonic: number): void {
		const tree = this.#tree;
		const groups = this.#groups;
		const weights = groups.weight;
		let winner = NONE;
		let oldestMiss = NONE;
		let oldestRequest = NONE;
		let validUntil = Infinity;
		let reopensAt = Infinity;
		let inner = NONE;
		if (node > groups.ids.capacity) {
			const opensAt = this.#hosts.opensAt(node);
			if (opensAt > monotonic) reopensAt = opensAt;
			else inner = tree.inner[node];
		} else if (this.#queues.first[node] !== NONE) {
			const opensAt = this.#hosts.breaker.opensAt(groups.host[node], groups.trackRecord[node]);
			if (opensAt > monotonic) reopensAt = opensAt;
			else if (groups.isMiss[node] === 1) oldestMiss = node;
			else if (weights[node] === URGENT) oldestRequest = node;
			else winner = node;
			const isDoubtful = oldestMiss === node && groups.trackRecord[node] === UNLISTED;
			this.#since[node] = this.#queues.firstTime(node) + (isDoubtful ? UNLISTED_HANDICAP_MS : 0);
		}
		for (let place = 0; place < 3; place++) {
			let child = inner;
			if (place > 0) child = place === 1 ? tree.left[node] : tree.right[node];
			if (child === NONE) continue;
			if (this.#needsJudging(child, now, monotonic)) this.#judge(child, now, monotonic);
			if (tree.validUntil[child] < validUntil) validUntil = tree.validUntil[child];
			if (this.#reopensAt[child] < reopensAt) reopensAt = this.#reopensAt[child];
			oldestMiss = this.#older(oldestMiss, this.#oldestMiss[child]);
			oldestRequest = this.#older(oldestRequest, this.#oldestRequest[child]);
			const rival = this.#winner[child];
			if (rival === NONE) continue;
			if (winner !== NONE) {
				const gain = weights[rival] - weights[winner];
				const lead = leadOf(weights[winner], this.#since[winner], weights[rival], this.#since[rival], now);
				const crossesAt = now + lead / gain;
				if (lead * gain > 0 && crossesAt < validUntil) validUntil = crossesAt;
				if (lead > 0 || (lead === 0 && !(gain > 0))) continue;
			}
			winner = rival;
		}
		this.#winner[node] = winner;
		this.#oldestMiss[node] = oldestMiss;
		this.#oldestRequest[node] = oldestRequest;
		tree.validUntil[node] = validUntil;
		this.#reopensAt[node] = reopensAt;
	}
}
