import assert from 'node:assert/strict';
import { IdPool, Structure, type Layout } from '../shm/layout.ts';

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
export class Leases extends Structure {
	readonly ids: IdPool;
	readonly token = this.layout.f64(this.length);
	readonly entry = this.layout.i32(this.length);
	readonly grantedAt = this.layout.f64(this.length);
	readonly flags = this.layout.bytes(this.length);
	/** The monotonic time of its last grant or extension. */
	readonly heardAt = this.layout.f64(this.length);
	readonly extraHolders = this.layout.bytes(this.length);
	/** The search for silent leases. */
	readonly search = this.layout.cells(['nextAt', 'found']);
	/** 1 for a lease that has begun, changed or ended since the journal last looked. */
	readonly unsaved = this.layout.bytes(this.length);
	/** The renderer's id in the RendererRegistry. */
	readonly holder = this.layout.u16(this.length);
	watcher: LeaseWatcher | undefined;

	constructor(layout: Layout, capacity: number) {
		super(layout, capacity + 1);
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
