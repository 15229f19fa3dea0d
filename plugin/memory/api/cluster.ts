import { hashText } from '../../../protocol/hash.ts';
import type { ClusterView } from '../../domain/ownership.ts';
import { MemoryApi } from './memory-api.ts';

/** This node's view of its cluster, and so which rows it owns. A single node owns them all. */
export class ClusterApi extends MemoryApi {
	get isClustered(): boolean {
		return this.shm.cluster.isSet;
	}

	/** Undefined on a single node. */
	get view(): ClusterView | undefined {
		return this.isClustered ? this.shm.locked(() => this.shm.cluster.read()) : undefined;
	}

	/** False while this node owns no rows, as when it joins or has drained. */
	get isOwner(): boolean {
		return !this.isClustered || this.shm.locked(() => this.shm.cluster.isOwner);
	}

	get isDrainRequested(): boolean {
		return this.shm.state.requests.drain === 1;
	}

	requestDrain(isRequested: boolean): void {
		this.shm.locked(() => (this.shm.state.requests.drain = Number(isRequested)));
	}

	/** Exactly one node of a settled cluster owns any name, so this also picks the node for a job that must run once. */
	owns(key: string): boolean {
		return !this.isClustered || this.ownsAll([hashText(key)]);
	}

	ownsAll(keyHashes: readonly number[]): boolean {
		return this.shm.locked(() => keyHashes.every((hash) => this.shm.cluster.owns(hash)));
	}

	onlyOwned<Item>(items: Item[], keyOf: (item: Item) => string): Item[] {
		if (!this.isClustered) return items;
		const hashes = items.map((item) => hashText(keyOf(item)));
		return this.shm.locked(() => items.filter((_, index) => this.shm.cluster.owns(hashes[index])));
	}

	/** Makes this node part of a cluster. From now on it shares each host's limits with its peers. */
	join(view: ClusterView): void {
		this.shm.locked(() => {
			this.shm.cluster.write(view);
			this.shm.set.hosts.shareLimits();
		});
	}

	/** With `hasGainedRows`, the same step asks for a full sweep, since no event tells of those rows. */
	update(changes: Partial<ClusterView>, hasGainedRows = false): void {
		const { cluster, state } = this.shm;
		this.shm.locked(() => {
			cluster.write({ ...cluster.read()!, ...changes });
			if (!hasGainedRows) return;
			state.sweep.swept = 0;
			state.requests.resyncs++;
		});
	}
}
