import assert from 'node:assert/strict';
import { mixBits } from '../../../protocol/hash.ts';
import { isOfMisses, trackRecordIn, weightOf, type Cadence, type Weighting } from '../../domain/score.ts';
import { IdPool, NONE, Structure, type Layout } from '../shm/layout.ts';
import type { Tree } from './tree.ts';

/**
 * A group is the entries of one host with one cadence and track record. Its id is also its node in the Tree and the number of its queue
 * of ready entries. It lives as long as an entry, in any state, belongs to it. Written under the lock.
 */
export class Groups extends Structure {
	readonly ids: IdPool;
	readonly host = this.layout.i32(this.length);
	readonly cadence = this.layout.f64(this.length);
	readonly weight = this.layout.f64(this.length);
	/** How many entries belong to the group, in any state. */
	readonly members = this.layout.i32(this.length);
	/** 1 for a group of misses. */
	readonly isMiss = this.layout.bytes(this.length);
	readonly trackRecord = this.layout.bytes(this.length);
	readonly #missCount = this.layout.i32(1);
	readonly #tree: Tree;

	constructor(layout: Layout, capacity: number, tree: Tree) {
		super(layout, capacity + 1);
		this.ids = new IdPool(layout, capacity);
		this.#tree = tree;
	}

	/** How many entries, in any state, are misses. */
	get missCount(): number {
		return this.#missCount[0];
	}

	/** NONE if there is no room. */
	join(host: number, cadence: Cadence, weighting: Weighting): number {
		const hash = mixBits(cadence | 0);
		let group = this.#tree.find(host, hash, (node) => this.cadence[node] === cadence);
		if (group === NONE) {
			if (this.ids.isFull) return NONE;
			group = this.ids.take();
			this.host[group] = host;
			this.cadence[group] = cadence;
			this.weight[group] = weightOf(cadence, weighting);
			this.isMiss[group] = Number(isOfMisses(cadence));
			this.trackRecord[group] = trackRecordIn(cadence);
			this.#tree.add(host, group, hash);
		}
		this.members[group]++;
		this.#missCount[0] += this.isMiss[group];
		return group;
	}

	leave(group: number): void {
		assert.ok(this.members[group] > 0, 'an entry leaves an empty group');
		this.#missCount[0] -= this.isMiss[group];
		if (--this.members[group] > 0) return;
		this.#tree.remove(group);
		this.ids.free(group);
	}

	all(): number[] {
		const groups: number[] = [];
		for (let group = 1; group <= this.ids.highest; group++) if (this.members[group] > 0) groups.push(group);
		return groups;
	}

	reweigh(weighting: Weighting): void {
		for (const group of this.all()) this.weight[group] = weightOf(this.cadence[group], weighting);
		this.#tree.markAllStale();
	}
}
