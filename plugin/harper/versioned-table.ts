import { setTimeout as sleep } from 'node:timers/promises';
import { groupBy } from '../../protocol/batches.ts';
import { SECOND_MS } from '../../protocol/limits.ts';
import { endOfPrefix } from '../domain/key-ranges.ts';
import { VERSION_STEP_MS } from '../domain/versions.ts';
import type { WriteKind } from '../ports/disk.ts';
import {
	forPuts,
	inTransaction,
	unguarded,
	type Entry,
	type HarperContext,
	type HarperRecord,
	type HarperTable,
	type RawPrimaryStore,
} from './api.ts';
import { replicationPeers } from './host.ts';
import { isPlaceholder } from './local-copies.ts';
import { readEntries, readRange } from './rocks-reads.ts';
import { searchRange } from './search-range.ts';

export interface DatedWrite {
	/** From `versionAfter`. */
	version: number;
	stage(context: HarperContext): unknown;
}

/** Undocumented, and RocksDB only. */
interface RocksClock {
	getMonotonicTimestamp(): number;
}

/** As long as Harper lets a transaction stay open. Further back would only lengthen Harper's searches of its log. */
const BACKDATING_MS = 30 * SECOND_MS;
/** A clock that runs ahead by more than this is wrong, and no write waits for it. */
const LONGEST_CLOCK_WAIT_MS = 2 * SECOND_MS;
const PEER_CHECK_GAP_MS = 100;

let mayUseRawStores = (): boolean => true;
let peerCheck = { at: -Infinity, hasPeers: false };
let lastPresent = 0;
const tablesForPuts = new WeakMap<HarperTable, HarperTable>();

export function allowRawStores(isAllowed: () => boolean): void {
	mayUseRawStores = isAllowed;
}

function hasPeers(): boolean {
	const at = performance.now();
	if (at - peerCheck.at > PEER_CHECK_GAP_MS) peerCheck = { at, hasPeers: replicationPeers() !== undefined };
	return peerCheck.hasPeers;
}

/** `time` is from `timeOfWrite`. Harper drops a write that is dated before the version that it was made from. */
export function versionAfter(readVersion: number, time: number): number {
	return Math.max(readVersion + VERSION_STEP_MS, time);
}

/** Reads a table's records with their versions, and writes records under versions of the caller's choice. */
export class VersionedTable {
	readonly table: HarperTable;

	constructor(table: HarperTable) {
		this.table = table;
	}

	/** Harper's undocumented store, if it is there and may be used. */
	get rawStore(): RawPrimaryStore | undefined {
		const store = this.table.primaryStore;
		const isUsable = typeof store?.getEntry === 'function' && typeof store.getRange === 'function';
		return isUsable && mayUseRawStores() ? store : undefined;
	}

	/** Sees every commit that finished before the call. A placeholder has only a version. */
	async read(keys: readonly string[]): Promise<Entry[]> {
		const { rawStore, table } = this;
		const entries = rawStore ? readEntries(rawStore, keys) : await this.#get(keys);
		return entries.map((entry, index) => {
			// A placeholder lacks its key, which spares every other record the second look.
			const lacksKey = entry.value && entry.value[table.primaryKey] === undefined;
			return lacksKey && isPlaceholder(table.primaryStore?.getEntry(keys[index])) ? { version: entry.version } : entry;
		});
	}

	async #get(keys: readonly string[]): Promise<Entry[]> {
		const { table } = this;
		const values = await unguarded(table, (context) => Promise.all(keys.map((key) => table.get(key, context))));
		// `get` does not say when a missing record was deleted, so that may have been within this millisecond.
		const missing = { version: Date.now() + 1 };
		return values.map((value) => (value ? { value, version: (value.getUpdatedTime as () => number)() } : missing));
	}

	/** Pages of the live records under `prefix`, in order of key. With `keysOnly`, a record may come empty. */
	async *scan(
		pageSize: number,
		afterKey = '',
		prefix = '',
		keysOnly = false,
	): AsyncIterable<[key: string, record: HarperRecord][]> {
		const end = endOfPrefix(prefix);
		for (let after = afterKey || prefix; ;) {
			const store = this.rawStore;
			const range = end === undefined ? { start: after } : { start: after, end };
			const read = store ? readRange(store, range, pageSize, keysOnly) : await searchRange(this.table, range, pageSize);
			const page = prefix === '' ? read : read.filter(([key]) => key.startsWith(prefix));
			if (page.length === 0) return;
			yield page;
			if (prefix !== '' && page.length < pageSize) return;
			after = page[page.length - 1][0];
		}
	}

	/** The same in falling order, which takes the raw store. */
	async *scanBack(
		store: RawPrimaryStore,
		pageSize: number,
		beforeKey?: string,
	): AsyncIterable<[string, HarperRecord][]> {
		for (let start = beforeKey; ;) {
			const page = readRange(store, { start, reverse: true }, pageSize);
			if (page.length === 0) return;
			yield page;
			start = page[page.length - 1][0];
		}
	}

	/**
	 * Harper has no compare-and-set: of two writes to a record, the one with the later time wins, whichever commits first.
	 * So ours is dated in the past, and any write that we did not see replaces it or is merged into it.
	 *
	 * But a peer resumes RocksDB's log after the latest time that it has seen, and never gets a write dated before that.
	 * There, this is the time that Harper would give a transaction that began now. So ask for it before reading.
	 */
	timeOfWrite(): number {
		return this.#replicatedClock?.getMonotonicTimestamp() ?? Date.now() - BACKDATING_MS;
	}

	/**
	 * The present, or just after these entries. Clocks differ between threads and nodes, and can be set back, so Harper's own
	 * time may be before that of a record which was written earlier. Harper would drop the write, and report success.
	 */
	timeAfter(entries: readonly Entry[]): number {
		lastPresent = this.#isRocks
			? (this.table.primaryStore as unknown as RocksClock).getMonotonicTimestamp()
			: versionAfter(lastPresent, Date.now());
		return entries.reduce((time, { version = 0 }) => versionAfter(version, time), lastPresent);
	}

	get #isRocks(): boolean {
		return (this.table.primaryStore as Partial<RocksClock> | undefined)?.getMonotonicTimestamp !== undefined;
	}

	get #replicatedClock(): RocksClock | undefined {
		return this.#isRocks && hasPeers() ? (this.table.primaryStore as unknown as RocksClock) : undefined;
	}

	/** Stages a whole record. */
	put(key: string, record: object, context: HarperContext): unknown {
		const isLoneNode = (): boolean => this.#isRocks && mayUseRawStores() && !hasPeers();
		if (!tablesForPuts.has(this.table)) tablesForPuts.set(this.table, forPuts(this.table, isLoneNode));
		return tablesForPuts.get(this.table)!.put(key, record, context);
	}

	/** Commits one transaction for each distinct version. If one fails, it rejects once the others have ended. */
	async commit(writes: readonly DatedWrite[], kind?: WriteKind): Promise<void> {
		const commits = [...groupBy(writes, ({ version }) => version)].map(async ([timestamp, group]) => {
			// After a peer whose clock is ahead, a write waits for its time, or peers could resume past the writes that follow it.
			const aheadMs = timestamp - Date.now();
			if (aheadMs > 1 && aheadMs <= LONGEST_CLOCK_WAIT_MS && this.#replicatedClock) await sleep(aheadMs);
			await inTransaction(this.table, (context) => stageAll(group, context), { timestamp, kind });
		});
		for (const outcome of await Promise.allSettled(commits)) if (outcome.status === 'rejected') throw outcome.reason;
	}
}

/** Replaces these records in one commit, each with its key added. Null deletes. */
export async function writeRecords(
	table: HarperTable,
	records: readonly (readonly [key: string, fields: object | null])[],
): Promise<void> {
	const versioned = new VersionedTable(table);
	const version = versioned.timeAfter(await versioned.read(records.map(([key]) => key)));
	await versioned.commit(
		records.map(([key, fields]) => ({
			version,
			stage: (context) =>
				fields ? versioned.put(key, { [table.primaryKey]: key, ...fields }, context) : table.delete(key, context),
		})),
	);
}

async function stageAll(writes: readonly DatedWrite[], context: HarperContext): Promise<void> {
	for (const write of writes) await write.stage(context);
}
