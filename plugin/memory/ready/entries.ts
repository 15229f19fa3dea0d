import assert from 'node:assert/strict';
import { KeyStore } from './key-store.ts';
import { IdPool, NONE, Structure, type Layout } from '../shm/layout.ts';

export const UNUSED = 0;
export const READY = 1;
export const RETRYING = 2;
export const LEASED = 3;

/**
 * One entry for each due row in memory, found by key. Each field is a column indexed by entry. The hash table grows by
 * linear hashing, a bucket at a time, so it is never rebuilt and touches four bytes an entry. Written under the lock.
 */
export class Entries extends Structure {
	readonly ids: IdPool;
	readonly keys: KeyStore;
	readonly state = this.layout.bytes(this.length);
	readonly attempts = this.layout.bytes(this.length);
	readonly dueAt = this.layout.f64(this.length);
	readonly headStart = this.layout.u16(this.length);
	readonly group = this.layout.i32(this.length);
	readonly hash = this.layout.i32(this.length);
	/** Meaningful only in a render-now group. */
	readonly requestedAt = this.layout.f64(this.length);
	/** Meaningful only while LEASED. */
	readonly lease = this.layout.i32(this.length);
	readonly #nextInBucket = this.layout.i32(this.length);
	readonly #buckets = this.layout.i32(this.length);
	readonly #lastBucket = this.layout.i32(1);

	constructor(layout: Layout, capacity: number, keyBytes: number) {
		super(layout, capacity + 1);
		this.ids = new IdPool(layout, capacity, this.#nextInBucket);
		this.keys = new KeyStore(layout, capacity, keyBytes);
	}

	find(key: string, hash: number): number {
		let entry = this.#buckets[this.#bucketOf(hash)];
		while (entry !== NONE && (this.hash[entry] !== hash || this.keys.read(entry) !== key)) {
			entry = this.#nextInBucket[entry];
		}
		return entry;
	}

	/** NONE if there is no room. */
	add(key: string, hash: number): number {
		if (this.ids.isFull) return NONE;
		const entry = this.ids.take();
		if (!this.keys.write(entry, key)) {
			this.ids.free(entry);
			return NONE;
		}
		if (this.ids.inUse > this.#lastBucket[0]) this.#splitBucket();
		this.hash[entry] = hash;
		this.#link(entry);
		return entry;
	}

	remove(entry: number): void {
		assert.ok(this.state[entry] === UNUSED, 'an entry is removed while it is queued');
		const next = this.#nextInBucket;
		const bucket = this.#bucketOf(this.hash[entry]);
		let before = this.#buckets[bucket];
		if (before === entry) {
			this.#buckets[bucket] = next[entry];
		} else {
			while (before !== NONE && next[before] !== entry) before = next[before];
			assert.ok(before !== NONE, 'an entry is missing from its bucket');
			next[before] = next[entry];
		}
		this.keys.erase(entry);
		this.ids.free(entry);
	}

	#bucketOf(hash: number): number {
		const last = this.#lastBucket[0];
		const mask = -1 >>> Math.clz32(last | 1);
		return (hash & mask) <= last ? hash & mask : hash & (mask >>> 1);
	}

	#link(entry: number): void {
		const bucket = this.#bucketOf(this.hash[entry]);
		this.#nextInBucket[entry] = this.#buckets[bucket];
		this.#buckets[bucket] = entry;
	}

	#splitBucket(): void {
		const added = ++this.#lastBucket[0];
		const source = added - (1 << (31 - Math.clz32(added)));
		let entry = this.#buckets[source];
		this.#buckets[source] = NONE;
		while (entry !== NONE) {
			const next = this.#nextInBucket[entry];
			this.#link(entry);
			entry = next;
		}
	}
}
