import assert from 'node:assert/strict';
import { IdPool, type Layout } from '../shm/layout.ts';

/** Granted to a host that is down or recovering. */
export const TRIAL = 1;
/** Its result has been counted towards the host's health. */
export const REPORTED = 2;
/** The row was deleted under it, so its result is stale even if the row is back. */
export const ORPHANED = 4;
/** Nobody holds it: it keeps the row from being granted while a late result commits. */
export const RESERVATION = 8;
/** A crawler or a render-now waits for its row. */
export const AWAITED = 16;

export const NO_TOKEN = 0;

/** Hears of each lease, inside the step that opens or closes it. */
export interface LeaseWatcher {
	onOpened(lease: number): void;
	onClosing(lease: number): void;
}

/**
 * What a leased entry has beyond its other fields. Its expiry is its time in the lease queue. The token is written
 * last and cleared first, so a lease with a token is whole even in an abandoned buffer. Written under the lock.
 */
export class Leases {
	readonly ids: IdPool;
	readonly token: Float64Array;
	readonly entry: Int32Array;
	readonly grantedAt: Float64Array;
	readonly flags: Uint8Array;
	/** The monotonic time of its last grant or extension. */
	readonly heardAt: Float64Array;
	readonly extraHolders: Uint8Array;
	/** The search for silent leases. */
	readonly search: Record<'nextAt' | 'found', number>;
	/** 1 for a lease that has begun, changed or ended since the journal last looked. */
	readonly unsaved: Uint8Array;
	/** The renderer's id in the RendererRegistry. */
	readonly holder: Uint16Array;
	watcher: LeaseWatcher | undefined;

	constructor(layout: Layout, capacity: number) {
		this.token = layout.f64(capacity + 1);
		this.entry = layout.i32(capacity + 1);
		this.grantedAt = layout.f64(capacity + 1);
		this.flags = layout.bytes(capacity + 1);
		this.heardAt = layout.f64(capacity + 1);
		this.extraHolders = layout.bytes(capacity + 1);
		this.search = layout.cells(['nextAt', 'found']);
		this.unsaved = layout.bytes(capacity + 1);
		this.holder = layout.u16(capacity + 1);
		this.ids = new IdPool(layout, capacity);
	}

	open(entry: number, token: number, grantedAt: number, monotonic: number, flags: number): number {
		const lease = this.ids.take();
		assert.ok(token !== NO_TOKEN && this.token[lease] === NO_TOKEN, 'a lease has no token, or overwrites another');
		this.entry[lease] = entry;
		this.grantedAt[lease] = grantedAt;
		this.heardAt[lease] = monotonic;
		this.extraHolders[lease] = 0;
		this.flags[lease] = flags;
		this.unsaved[lease] = 1;
		this.token[lease] = token;
		this.watcher?.onOpened(lease);
		return lease;
	}

	close(lease: number): void {
		assert.ok(this.token[lease] !== NO_TOKEN, 'a lease is closed twice');
		this.watcher?.onClosing(lease);
		this.token[lease] = NO_TOKEN;
		this.unsaved[lease] = 1;
		this.ids.free(lease);
	}

	orphan(lease: number): void {
		this.flags[lease] |= ORPHANED;
		this.unsaved[lease] = 1;
	}

	has(lease: number, flag: number): boolean {
		return (this.flags[lease] & flag) !== 0;
	}
}
