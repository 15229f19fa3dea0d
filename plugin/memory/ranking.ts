import { URGENT } from '../core/score.ts';
import type { Groups } from './groups.ts';
import type { Hosts } from './hosts.ts';
import { NONE, type Layout } from './layout.ts';
import type { Queues } from './queues.ts';
import { TOP, type Tree } from './tree.ts';

/**
 * Finds the group whose first row is the best that may be granted, by a kinetic tournament over the Tree.
 *
 * A score is a straight line in time, so a comparison also tells when its loser will overtake. Each node keeps the
 * winner under it and the first moment at which that could change, and only nodes past that moment or marked stale are
 * judged again. A shut host enters no contestant, however many rows it has. Written under the lock.
 */
export class Ranking {
	readonly #winner: Int32Array;
	/** The winner's line, copied beside it so that a comparison follows no pointers. */
	readonly #weight: Float64Array;
	readonly #since: Float64Array;
	/** The steady time at which a host under this node reopens. */
	readonly #reopensAt: Float64Array;
	readonly #judgedAt: Float64Array;
	readonly #tree: Tree;
	readonly #groups: Groups;
	readonly #hosts: Hosts;
	readonly #queues: Queues;

	constructor(layout: Layout, nodeCount: number, tree: Tree, groups: Groups, hosts: Hosts, queues: Queues) {
		this.#winner = layout.i32(nodeCount);
		this.#weight = layout.f64(nodeCount);
		this.#since = layout.f64(nodeCount);
		this.#reopensAt = layout.f64(nodeCount);
		this.#judgedAt = layout.f64(1);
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

	/** NONE if no row can be granted. */
	best(now: number, steady: number): number {
		const root = this.#tree.inner[TOP];
		if (root === NONE) return NONE;
		// Verdicts hold only forwards in time.
		if (now < this.#judgedAt[0]) this.#tree.markAllStale();
		this.#judgedAt[0] = now;
		if (this.#needsJudging(root, now, steady)) this.#judge(root, now, steady);
		// After a backward clock step even the best row may not be due.
		return this.#since[root] <= now || this.#weight[root] === URGENT ? this.#winner[root] : NONE;
	}

	#needsJudging(node: number, now: number, steady: number): boolean {
		return this.#tree.validUntil[node] <= now || this.#reopensAt[node] <= steady;
	}

	#judge(node: number, now: number, steady: number): void {
		const tree = this.#tree;
		this.#winner[node] = NONE;
		tree.validUntil[node] = this.#reopensAt[node] = Infinity;
		if (node > this.#groups.ids.capacity) {
			const opensAt = this.#hosts.opensAt(node);
			if (opensAt > steady) this.#reopensAt[node] = opensAt;
			else if (tree.inner[node] !== NONE) this.#challenge(node, tree.inner[node], now, steady);
		} else if (this.#queues.first[node] !== NONE) {
			this.#winner[node] = node;
			this.#weight[node] = this.#groups.weight[node];
			this.#since[node] = this.#queues.firstTime(node);
		}
		if (tree.left[node] !== NONE) this.#challenge(node, tree.left[node], now, steady);
		if (tree.right[node] !== NONE) this.#challenge(node, tree.right[node], now, steady);
	}

	/** Sets the winner under `child` against the winner of `node` so far. */
	#challenge(node: number, child: number, now: number, steady: number): void {
		if (this.#needsJudging(child, now, steady)) this.#judge(child, now, steady);
		const { validUntil } = this.#tree;
		if (validUntil[child] < validUntil[node]) validUntil[node] = validUntil[child];
		if (this.#reopensAt[child] < this.#reopensAt[node]) this.#reopensAt[node] = this.#reopensAt[child];
		if (this.#winner[child] === NONE) return;

		const weight = this.#weight[child];
		const since = this.#since[child];
		if (this.#winner[node] !== NONE) {
			const heldWeight = this.#weight[node];
			const heldSince = this.#since[node];
			if (weight === heldWeight) {
				if (since >= heldSince) return;
			} else if (weight === URGENT || heldWeight === URGENT) {
				if (heldWeight === URGENT) return;
			} else {
				const lead = (now - heldSince) * heldWeight - (now - since) * weight;
				const untilCrossingMs = lead / (weight - heldWeight);
				if (untilCrossingMs > 0 && now + untilCrossingMs < validUntil[node]) validUntil[node] = now + untilCrossingMs;
				if (lead > 0 || (lead === 0 && heldWeight > weight)) return;
			}
		}
		this.#winner[node] = this.#winner[child];
		this.#weight[node] = weight;
		this.#since[node] = since;
	}
}
