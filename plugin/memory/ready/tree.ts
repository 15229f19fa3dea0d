import { NONE, Structure } from '../shm/layout.ts';

/** The owner of the top-level tree. */
export const TOP = NONE;

const STALE = -Infinity;

/**
 * A tree of hosts, in which each host owns a tree of groups. Both are digital search trees: the bits of a node's hash
 * spell its path, so they stay shallow without rebalancing. Each node also carries the winner of everything under it,
 * which the Ranking computes and a change here marks stale. Written under the lock.
 */
export class Tree extends Structure {
	readonly left = this.layout.i32(this.length);
	readonly right = this.layout.i32(this.length);
	/** The root of the tree that a node owns. */
	readonly inner = this.layout.i32(this.length);
	/** The wall time from which the node's winner may be another. */
	readonly validUntil = this.layout.f64(this.length);
	readonly #parent = this.layout.i32(this.length);
	readonly #hash = this.layout.i32(this.length);

	find(owner: number, hash: number, matches: (node: number) => boolean): number {
		let node = this.inner[owner];
		for (let path = hash; node !== NONE; path >>>= 1) {
			if (this.#hash[node] === hash && matches(node)) break;
			node = path & 1 ? this.right[node] : this.left[node];
		}
		return node;
	}

	add(owner: number, node: number, hash: number): void {
		let parent = owner;
		let side = this.inner;
		for (let path = hash; side[parent] !== NONE; path >>>= 1) {
			parent = side[parent];
			side = path & 1 ? this.right : this.left;
		}
		side[parent] = node;
		this.#parent[node] = parent;
		this.#hash[node] = hash;
		this.left[node] = this.right[node] = NONE;
		this.validUntil[node] = STALE;
		this.markStale(parent);
	}

	/** Any leaf under a node shares its path, and so can take its place. */
	remove(node: number): void {
		const { left, right } = this;
		let leaf = node;
		while (left[leaf] !== NONE || right[leaf] !== NONE) leaf = left[leaf] === NONE ? right[leaf] : left[leaf];
		this.markStale(leaf);
		this.#relink(leaf, NONE);
		if (leaf === node) return;
		this.#relink(node, leaf);
		this.#parent[leaf] = this.#parent[node];
		for (const side of [left, right]) {
			side[leaf] = side[node];
			if (side[leaf] !== NONE) this.#parent[side[leaf]] = leaf;
		}
	}

	markStale(from: number): void {
		for (let node = from; node !== TOP && this.validUntil[node] !== STALE; node = this.#parent[node]) {
			this.validUntil[node] = STALE;
		}
	}

	markAllStale(): void {
		for (const host of this.nodesOf(TOP)) {
			this.validUntil[host] = STALE;
			for (const group of this.nodesOf(host)) this.validUntil[group] = STALE;
		}
	}

	nodesOf(owner: number): number[] {
		const nodes = this.inner[owner] === NONE ? [] : [this.inner[owner]];
		for (const node of nodes) {
			if (this.left[node] !== NONE) nodes.push(this.left[node]);
			if (this.right[node] !== NONE) nodes.push(this.right[node]);
		}
		return nodes;
	}

	#relink(node: number, replacement: number): void {
		const parent = this.#parent[node];
		if (this.left[parent] === node) this.left[parent] = replacement;
		else if (this.right[parent] === node) this.right[parent] = replacement;
		else this.inner[parent] = replacement;
	}
}
