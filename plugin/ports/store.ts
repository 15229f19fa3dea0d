/** Everything the scheduler asks of storage. test/support/store-suite.ts is the behaviour each implementation must have. */
import type { Pause } from '../../protocol/pauses.ts';
import type { PageHits } from '../../protocol/serving.ts';
import type { StatusMessage } from '../../protocol/status.ts';
import type { SavedLease } from '../domain/job-id.ts';
import type { StoredVerdict } from '../domain/page.ts';
import type { Row, StoredRow } from '../domain/row.ts';
import type { Change, InputEntry } from './change-store.ts';
import type { PageStore, SharedInput } from './page-store.ts';
import type { CheckpointStore, InvalidationStore } from './invalidation-store.ts';
import type { Inquiry } from '../domain/accident.ts';
import type { HistoryStores } from './history-stores.ts';
import type { KeyedStore } from './keyed-store.ts';

export type { KeyedStore };

export interface IndexEntry {
	time: number;
	key: string;
}

/** A place in the index: just after an entry or, without a key, after every entry of that time. */
export interface IndexPosition {
	time: number;
	key?: string;
}

export const INDEX_BOTTOM: IndexPosition = { time: -Infinity };

export interface IndexScan {
	after: IndexPosition;
	/** The scan ends with the first entry later than this. */
	horizon: number;
	/** Most entries in all. */
	limit: number;
	pageSize: number;
}

/** Gives the row to store, null to delete it, or undefined to leave it alone. After a throw, no row is written. */
export type RowChange = (row: StoredRow | undefined, index: number) => Row | null | undefined;

export interface FeedListener {
	/** Look at this key again. `wholeRow` is what was written, if the write replaced the row. Events may repeat. */
	onChange(key: string, wholeRow?: StoredRow): void;
	/** No more events will come, and some may have been missed. */
	onBroken(cause: unknown): void;
}

export interface Subscription {
	close(): void;
}

/** The indexed times that most rows lack, so that their indexes list just the parked, the failing and the discovered rows. */
export type SparseIndex = 'parkedUntil' | 'failingSince' | 'crawledAt';

export interface ScheduleStore {
	/** Pages of the `nextRenderTime` index, in order of time and then key. */
	scanIndex(scan: IndexScan): AsyncIterable<IndexEntry[]>;
	/** Up to `limit` entries, in order of time and then key. */
	readSparseIndex(index: SparseIndex, after: IndexPosition, limit: number): Promise<IndexEntry[]>;
	/** The keys of the rows with this `normalHash`. A hash may also belong to another URL. */
	keysWithNormalHash(normalHash: number): Promise<string[]>;
	/** As `KeyedStore.scan`. With `keysOnly`, a row may come empty. */
	scanRows(
		pageSize: number,
		afterKey?: string,
		prefix?: string,
		keysOnly?: boolean,
	): AsyncIterable<[key: string, row: StoredRow][]>;
	/** Costs no scan, and may be off by a factor of two or three. */
	estimateRows?(): number | undefined;
	/** As `scanRows` in falling order, from the end or from below a key. Undefined if this store cannot read backwards. */
	scanRowsBack?(pageSize: number, beforeKey?: string): AsyncIterable<[key: string, row: StoredRow][]> | undefined;
	/** Sees every commit that finished before the call. */
	read(keys: readonly string[]): Promise<(StoredRow | undefined)[]>;
	/**
	 * Reads and rewrites distinct keys, and resolves once that is committed. Somebody else's write that overlaps it is
	 * never lost. If that write merely undid ours, `change` runs again for that row. After a failed commit, some of the
	 * rows may be written.
	 */
	update(keys: readonly string[], change: RowChange): Promise<void>;
	subscribe(listener: FeedListener): Promise<Subscription>;
}

/** Changes to one node's leases. Replaying its records in order gives the leases that are out. */
export interface JournalRecord {
	sequence: number;
	opened: SavedLease[];
	endedTokens: number[];
}

export interface SavedHold {
	until: number;
	/** What was left when it was saved. It bounds the hold if the clock has stepped back since. */
	remainingMs: number;
}

export interface HitStore extends KeyedStore<PageHits> {
	/** In falling order of hits, which are each entry's `time`, and then of key. Undefined while there is no index to read. */
	scanMostHit?(pageSize: number, after?: IndexEntry): AsyncIterable<IndexEntry[]> | undefined;
}

/** For a table that stays small. */
export async function readAll<Value>(store: KeyedStore<Value>, afterKey?: string): Promise<Map<string, Value>> {
	const all = new Map<string, Value>();
	for await (const page of store.scan(5000, afterKey)) for (const [key, value] of page) all.set(key, value);
	return all;
}

/** A result that left no trace in a stored page or a row. */
export interface KeptResult {
	key: string;
	at: number;
	outcome: string;
	error?: string;
	statusCode?: number;
	redirectedTo?: string;
	/** These describe the content that was refused. That is missing if it was too large to keep. */
	type?: string;
	encoding?: string;
	content?: Buffer;
}

export interface Store extends HistoryStores {
	schedule: ScheduleStore;
	journal: {
		/** In order of sequence. */
		read(node: string): Promise<JournalRecord[]>;
		/** Adds and drops records in one transaction. */
		write(node: string, records: readonly JournalRecord[], droppedSequences: readonly number[]): Promise<void>;
	};
	pauses: {
		read(): Promise<Pause[]>;
		set(pause: Pause, isPaused: boolean): Promise<void>;
	};
	/** By host. Some of them may have ended. */
	holds: KeyedStore<SavedHold>;
	fleet: {
		publish(message: StatusMessage): Promise<void>;
	};
	/** By a sitemap's URL, and shared by the cluster. */
	sitemapOutcomes: KeyedStore<object>;
	sitemapFiles: KeyedStore<object>;
	invalidations: InvalidationStore;
	checkpoints: CheckpointStore;
	/** Shared by the cluster. Ids sort by time. */
	changes: KeyedStore<Change>;
	/** By the input's URL, and then a digest of the page's key. Shared by the cluster. */
	inputIndex: KeyedStore<InputEntry>;
	pages: PageStore;
	/** An input is forgotten 30 days after it was last written. */
	sharedInputs: KeyedStore<SharedInput>;
	/** Totals of all threads and nodes, a few seconds behind. The owner of a row writes them. */
	hits: HitStore;
	verdicts: KeyedStore<StoredVerdict>;
	/** By `idOf`, and shared by the cluster. */
	inquiries: KeyedStore<Inquiry>;
	/** Shared by the cluster. A record is forgotten 31 days after it was last written. */
	history: KeyedStore<object>;
	/** By slot. */
	keptResults: KeyedStore<KeptResult>;
}
