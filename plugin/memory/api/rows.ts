import { hashText } from '../../../protocol/hash.ts';
import type { RowSnapshot } from '../../domain/row-snapshot.ts';
import { applySnapshots, belongsInMemory, isMisrepresented, type LeaseEnds } from '../ready/admission.ts';
import { LEASED, UNUSED } from '../ready/entries.ts';
import { NONE } from '../shm/layout.ts';
import type { Policy } from '../shm/shared-memory.ts';
import { MemoryApi } from './memory-api.ts';

const ENTRIES_PER_DROP = 4096;

/** The ready set, as the readers of the table see it. */
export class RowsApi extends MemoryApi {
	/** Whether this node has no row that is due, leased or known to be upcoming. */
	get isEmpty(): boolean {
		const { set, state } = this.shm;
		return set.size + set.counts[LEASED] === 0 && state.sweep.upcomingAt === Infinity;
	}

	/** To be called before a read of the table. The ticket keeps that read from overruling a later one. */
	drawTicket(): number {
		return this.shm.locked(() => this.shm.stamps.drawTicket());
	}

	/** Makes memory agree with at most `batchSize` rows. Returns the keys that a later read overtook, to be read again. */
	apply(snapshots: readonly RowSnapshot[], ticket: number, policy: Policy, leaseEnds?: LeaseEnds): string[] {
		return this.shm.locked((moment) => applySnapshots(this.shm, snapshots, ticket, policy, moment, leaseEnds));
	}

	/** Sorts out the rows that events show to be due later, or a peer's, and that are not in memory. The others have to be read. */
	dismissLater(written: readonly RowSnapshot[]): { dismissed: RowSnapshot[]; keysToRead: string[] } {
		const { set, stamps, state } = this.shm;
		const dismissed: RowSnapshot[] = [];
		const keysToRead: string[] = [];
		this.shm.locked(({ now }) => {
			const dueBy = Math.max(now, state.sweep.horizon);
			const ticket = stamps.drawTicket();
			for (const snapshot of written) {
				const { key, hash, occurrence } = snapshot;
				const isLater = occurrence !== undefined && !belongsInMemory(this.shm, hash, occurrence, dueBy);
				if (isLater && set.entries.find(key, hash) === NONE) {
					// A read that is under way may predate the write.
					stamps.stamp(hash, ticket);
					dismissed.push(snapshot);
				} else {
					keysToRead.push(key);
				}
			}
		});
		return { dismissed, keysToRead };
	}

	/** The rows that memory has wrong. It changes nothing. */
	misrepresented(snapshots: readonly RowSnapshot[]): RowSnapshot[] {
		return this.shm.locked(({ now }) => snapshots.filter((snapshot) => isMisrepresented(this.shm, snapshot, now)));
	}

	/** The keys that are ours and not in memory. Reading a row costs several times what its index entry did. */
	unknown(keys: readonly string[]): string[] {
		const { cluster, set } = this.shm;
		const hashes = keys.map(hashText);
		return this.shm.locked(() =>
			keys.filter((key, index) => cluster.owns(hashes[index]) && set.entries.find(key, hashes[index]) === NONE),
		);
	}

	/** Batches of the keys in memory. An entry that comes or goes meanwhile may be missed. */
	*keys(): Generator<string[]> {
		const { entries } = this.shm.set;
		for (const batch of this.#entryIds(this.shm.sizes.batch)) {
			yield this.shm.locked(() =>
				batch.filter((entry) => entries.state[entry] !== UNUSED).map((entry) => entries.keys.read(entry)),
			);
		}
	}

	/** Removes the rows that peers own, and awaits `pace` between steps. */
	async dropUnowned(alsoLeased: boolean, pace: () => Promise<void>): Promise<void> {
		const { set, cluster } = this.shm;
		const { state, hash } = set.entries;
		for (const batch of this.#entryIds(ENTRIES_PER_DROP)) {
			this.shm.locked(() => {
				for (const entry of batch) {
					const mayGo = state[entry] !== UNUSED && (alsoLeased || state[entry] !== LEASED);
					if (mayGo && !cluster.owns(hash[entry])) set.remove(entry);
				}
			});
			await pace();
		}
	}

	*#entryIds(size: number): Generator<number[]> {
		const end = this.shm.set.entries.ids.highest + 1;
		for (let start = 1; start < end; start += size) {
			yield Array.from({ length: Math.min(size, end - start) }, (_, index) => start + index);
		}
	}
}
