import { hashText } from '../../../protocol/hash.ts';
import { AWAITED } from '../leases/leases.ts';
import { NONE } from '../shm/layout.ts';
import type { Notifier } from '../shm/notifier.ts';
import { MemoryApi } from './memory-api.ts';

/** A reservation lasts for one commit. If none has been made for this long, those left belong to dead threads. */
const RESERVATION_MS = 30_000;

/** The pages that wait for a render because a crawler asked for them. */
export class MissesApi extends MemoryApi {
	/** Notified when the revisions of some keys have risen. */
	get written(): Notifier {
		return this.shm.writeNotifier;
	}

	get count(): number {
		return this.shm.set.groups.missCount;
	}

	/** Whether the row is leased. If so, its lease is marked as one that somebody waits for. */
	awaitLease(key: string): boolean {
		const { set } = this.shm;
		return this.shm.locked(() => {
			const lease = set.leaseOf(set.entries.find(key, hashText(key)));
			if (lease !== NONE) set.leases.flags[lease] |= AWAITED;
			return lease !== NONE;
		});
	}

	/** Keeps room for a row that is being written. Misses never spill, so they get half of the ready set at most. */
	reserve(maxMisses: number): boolean {
		const { sizes, missReservations: misses } = this.shm;
		return this.shm.locked(({ monotonic }) => {
			if (monotonic - misses.reservedAt > RESERVATION_MS) misses.reserved = 0;
			if (this.count + misses.reserved >= Math.min(maxMisses, sizes.ready / 2)) return false;
			misses.reserved++;
			misses.reservedAt = monotonic;
			return true;
		});
	}

	/** To be called once the reserved rows have been written, or have failed. */
	release(count: number): void {
		const misses = this.shm.missReservations;
		if (count > 0) this.shm.locked(() => (misses.reserved = Math.max(0, misses.reserved - count)));
	}
}
