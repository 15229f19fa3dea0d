import { NONE, type Layout } from './layout.ts';

/**
 * Numbered queues of entries, each in order of time, with ties in order of arrival. An entry is in one queue at most.
 * Each is a treap that remembers both ends: joining at an end and leaving from anywhere take constant time on average,
 * which covers all that a sweep and a claim do, and joining in the middle is logarithmic. Written under the lock.
 */
export class Queues {
	/** The time by which each entry is queued. */
	readonly time: Float64Array;
	readonly first: Int32Array;
	readonly last: Int32Array;
	readonly #root: Int32Array;
	readonly #left: Int32Array;
	readonly #right: Int32Array;
	readonly #parent: Int32Array;
	readonly #priority: Int32Array;

	/** `priority` is a column of well-mixed numbers, one for each entry. */
	constructor(layout: Layout, queueCount: number, entryCapacity: number, priority: Int32Array) {
		this.first = layout.i32(queueCount);
		this.last = layout.i32(queueCount);
		this.#root = layout.i32(queueCount);
		this.time = layout.f64(entryCapacity + 1);
		this.#left = layout.i32(entryCapacity + 1);
		this.#right = layout.i32(entryCapacity + 1);
		this.#parent = layout.i32(entryCapacity + 1);
		this.#priority = priority;
	}

	/** Infinity if the queue is empty. */
	firstTime(queue: number): number {
		const entry = this.first[queue];
		return entry === NONE ? Infinity : this.time[entry];
	}

	add(queue: number, entry: number, time: number): void {
		this.time[entry] = time;
		this.#left[entry] = this.#right[entry] = NONE;
		if (this.#root[queue] === NONE) {
			this.#parent[entry] = NONE;
			this.#root[queue] = this.first[queue] = this.last[queue] = entry;
			return;
		}
		let parent = this.#root[queue];
		if (time >= this.time[this.last[queue]]) {
			parent = this.last[queue];
			this.last[queue] = entry;
		} else if (time < this.time[this.first[queue]]) {
			parent = this.first[queue];
			this.first[queue] = entry;
		} else {
			for (let below = parent; below !== NONE; below = this.#sideOf(below, time)[below]) parent = below;
		}
		this.#sideOf(parent, time)[parent] = entry;
		this.#parent[entry] = parent;
		while (parent !== NONE && this.#priority[entry] > this.#priority[parent]) {
			this.#rotateUp(queue, entry);
			parent = this.#parent[entry];
		}
	}

	remove(queue: number, entry: number): void {
		const left = this.#left;
		const right = this.#right;
		if (this.first[queue] === entry) this.first[queue] = this.after(entry);
		if (this.last[queue] === entry) this.last[queue] = this.#neighbour(entry, left, right);
		while (left[entry] !== NONE && right[entry] !== NONE) {
			this.#rotateUp(queue, this.#priority[left[entry]] > this.#priority[right[entry]] ? left[entry] : right[entry]);
		}
		this.#replace(queue, entry, left[entry] === NONE ? right[entry] : left[entry]);
	}

	after(entry: number): number {
		return this.#neighbour(entry, this.#right, this.#left);
	}

	/** Any entry of a queue that is not empty. Each has a chance, though not the same one. */
	pickAtRandom(queue: number, random: () => number): number {
		let entry = this.#root[queue];
		for (;;) {
			const roll = random();
			const below = roll < 0.45 ? this.#left[entry] : this.#right[entry];
			if (below === NONE || roll >= 0.9) return entry;
			entry = below;
		}
	}

	#sideOf(entry: number, time: number): Int32Array {
		return time < this.time[entry] ? this.#left : this.#right;
	}

	#neighbour(entry: number, toward: Int32Array, away: Int32Array): number {
		let node = toward[entry];
		if (node !== NONE) {
			while (away[node] !== NONE) node = away[node];
			return node;
		}
		node = entry;
		while (this.#parent[node] !== NONE && toward[this.#parent[node]] === node) node = this.#parent[node];
		return this.#parent[node];
	}

	#rotateUp(queue: number, entry: number): void {
		const parent = this.#parent[entry];
		const isLeft = this.#left[parent] === entry;
		const near = isLeft ? this.#left : this.#right;
		const far = isLeft ? this.#right : this.#left;
		this.#replace(queue, parent, entry);
		near[parent] = far[entry];
		if (far[entry] !== NONE) this.#parent[far[entry]] = parent;
		far[entry] = parent;
		this.#parent[parent] = entry;
	}

	#replace(queue: number, entry: number, heir: number): void {
		const parent = this.#parent[entry];
		if (heir !== NONE) this.#parent[heir] = parent;
		if (parent === NONE) this.#root[queue] = heir;
		else if (this.#left[parent] === entry) this.#left[parent] = heir;
		else this.#right[parent] = heir;
	}
}
