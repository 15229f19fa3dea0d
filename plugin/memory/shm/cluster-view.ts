import { hashText } from '../../../protocol/hash.ts';
import { bid, type ClusterView } from '../../domain/ownership.ts';
import type { Layout } from './layout.ts';
import { SharedValue } from './shared-value.ts';

/** Room for several hundred nodes with the longest names. */
const MAX_BYTES = 1024 * 1024;

/** The node's view of its cluster, and the rows that it owns by that view. Used under the lock. */
export class SharedClusterView extends SharedValue<ClusterView> {
	#view: ClusterView | undefined;
	#ownHash = 0;
	#rivalHashes: number[] = [];
	#isOwner = true;

	constructor(layout: Layout) {
		super(layout, MAX_BYTES);
	}

	get isOwner(): boolean {
		this.#refresh();
		return this.#isOwner;
	}

	owns(keyHash: number): boolean {
		if (!this.isOwner) return false;
		for (const rival of this.#rivalHashes) if (bid(keyHash, rival) > bid(keyHash, this.#ownHash)) return false;
		return true;
	}

	#refresh(): void {
		const view = this.read();
		if (view === undefined || view === this.#view) return;
		this.#view = view;
		this.#ownHash = hashText(view.self);
		this.#isOwner = view.owners.includes(view.self);
		this.#rivalHashes = view.owners.filter((node) => node !== view.self).map(hashText);
	}
}
