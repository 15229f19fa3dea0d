/** The part of Harper that the store uses, typed so that it fits both 4.7 and 5. */
import type { WriteGuard, WriteKind } from '../ports/disk.ts';
import type { Subscription } from '../ports/store.ts';

export type HarperContext = Record<string, unknown>;
export type HarperRecord = Record<string, unknown>;

export interface HarperQuery {
	conditions?: { attribute: string; comparator: string; value: unknown }[];
	select?: string[];
	limit?: number;
}

export interface HarperEvent {
	id?: unknown;
	type?: string;
	/** A put of a base copy may have none. */
	value?: HarperRecord | null;
}

export interface HarperSubscription {
	on(event: 'data', listener: (event: HarperEvent | Error) => void): unknown;
	on(event: 'close', listener: (cause?: unknown) => void): unknown;
	end(): void;
}

export interface RangeOptions {
	start?: unknown;
	/** Exclusive. */
	end?: unknown;
	exclusiveStart?: boolean;
	reverse?: boolean;
	limit?: number;
	versions?: boolean;
}

/** Undocumented. LMDB keeps the primary keys as duplicate values of a time; RocksDB keys on `[time, primary key]`. */
export interface RawIndex {
	dupSort?: boolean;
	isIndexing?: boolean;
	getRange(options: RangeOptions): Iterable<{ key: unknown; value: unknown }>;
	getValues?(time: number, options: RangeOptions): Iterable<unknown>;
}

/** A record with the time of its last write. A deleted record has only a version. */
export interface Entry {
	value?: HarperRecord | null;
	version?: number;
	metadataFlags?: number;
	residencyId?: number;
}

/** Undocumented. */
export interface RawPrimaryStore {
	getEntry(key: string): Entry | undefined;
	getRange(options: RangeOptions): Iterable<Entry & { key: unknown }>;
	/** RocksDB has the first, and LMDB the second. */
	getEstimatedKeyCount?(): number;
	getStats?(): { entryCount?: number };
	getUserSharedBuffer?(name: string, initial: ArrayBuffer): ArrayBuffer;
	/** RocksDB only. The log is replayed from the last flush after a crash. */
	flush?(): Promise<unknown>;
	/** LMDB only. */
	resetReadTxn?(): void;
	/** On LMDB, it waits for the one write transaction that may be open. */
	transaction?(work: () => void): unknown;
}

export interface HarperTable {
	primaryKey: string;
	databaseName: string;
	indices?: Record<string, RawIndex | undefined>;
	primaryStore?: RawPrimaryStore;
	get(key: string, context: HarperContext): Promise<HarperRecord | null | undefined> | HarperRecord | null | undefined;
	put(key: string, record: object, context: HarperContext): unknown;
	patch(key: string, fields: object, context: HarperContext): unknown;
	delete(key: string, context: HarperContext): unknown;
	search(query: HarperQuery, context: HarperContext): AsyncIterable<HarperRecord>;
	subscribe(request: object, context: HarperContext): Promise<HarperSubscription>;
	setResidencyById?(residency: (key: string) => string[] | undefined): void;
	evict?(key: string, record: HarperRecord, version: number | undefined): unknown;
}

interface HarperGlobals {
	databases: Record<string, Record<string, HarperTable | undefined> | undefined>;
	transaction<Result>(context: HarperContext, work: () => Promise<Result>): Promise<Result>;
}

const harper = globalThis as unknown as HarperGlobals;

export const DATABASES = ['render_schedule', 'render_sweep', 'render_pages', 'render_hits', 'render_relay'] as const;

export function tablesOf<Table = HarperTable>(database: string): Table[] {
	return Object.values(harper.databases[database] ?? {}) as Table[];
}

export function findTable(database: string, name: string): HarperTable | undefined {
	return harper.databases[database]?.[name];
}

export function harperTable(database: string, name: string): HarperTable {
	const table = findTable(database, name);
	if (!table) throw new Error(`Harper has no table ${database}.${name}; did its schema load?`);
	return table;
}

/**
 * The same table, but its `put` does not first load the old record, which on Harper 5 is a trip to the thread pool. While
 * `isLoneNode`, it also names the writer as node 0, which Harper would otherwise look up on disk three times a put.
 */
export function forPuts(table: HarperTable, isLoneNode: () => boolean): HarperTable {
	const Table = table as unknown as new () => { _writeUpdate(...args: unknown[]): unknown };
	return class extends Table {
		static loadAsInstance = false;

		override _writeUpdate(id: unknown, record: unknown, isWhole: unknown, options?: unknown): unknown {
			return super._writeUpdate(id, record, isWhole, options ?? (isLoneNode() ? { nodeId: 0 } : undefined));
		}
	} as unknown as HarperTable;
}

let guard: WriteGuard | undefined;

export function guardWrites(writeGuard: WriteGuard): void {
	guard = writeGuard;
}

/** Every write of the plugin goes through here, and is refused if the disk could not keep it. */
export function inTransaction<Result>(
	table: HarperTable,
	work: (context: HarperContext) => Promise<Result>,
	{ kind = 'change', ...settings }: { kind?: WriteKind; timestamp?: number } = {},
): Promise<Result> {
	const commit = (): Promise<Result> => unguarded(table, work, settings);
	return guard ? guard.write(table.databaseName, kind, commit) : commit();
}

/**
 * Runs `work` in a transaction of its own that sees every finished commit, and resolves once it is committed. A fresh
 * context keeps it out of any request's transaction, and keeps a read from waiting on a peer.
 */
export async function unguarded<Result>(
	table: HarperTable,
	work: (context: HarperContext) => Promise<Result>,
	settings?: HarperContext,
): Promise<Result> {
	const context = Object.assign(freshContext(table), settings);
	return await harper.transaction(context, () => work(context));
}

export function freshContext(table: HarperTable): HarperContext {
	// LMDB reuses a thread's read snapshot for a while, which would hide another thread's commit.
	table.primaryStore?.resetReadTxn?.();
	return { replicateFrom: false };
}

/** Passes on each write from now on. A subscription that breaks is closed, and `onBroken` hears of it once. */
export async function follow(
	table: HarperTable,
	onEvent: (event: HarperEvent) => void,
	onBroken: (cause: unknown) => void,
): Promise<Subscription> {
	// Any other mode can skip a slow transaction, or drop the event of a late write.
	const subscription = await table.subscribe({ omitCurrent: true, rawEvents: true }, {});
	let isOpen = true;
	const close = (cause?: unknown): void => {
		if (!isOpen) return;
		isOpen = false;
		subscription.end();
		if (cause) onBroken(cause);
	};
	subscription.on('close', (cause) => close(cause || 'Harper closed it'));
	subscription.on('data', (event) => (event instanceof Error ? close(event) : onEvent(event)));
	return { close };
}

export function searchAll(table: HarperTable, query: HarperQuery): Promise<HarperRecord[]> {
	return unguarded(table, async (context) => {
		const records: HarperRecord[] = [];
		for await (const record of table.search(query, context)) records.push(record);
		return records;
	});
}

/** A record's fields as an ordinary object. Harper may decode them lazily, behind getters on a prototype. */
export function plain(record: HarperRecord | null | undefined): HarperRecord | undefined {
	return typeof record?.toJSON === 'function' ? (record.toJSON() as HarperRecord) : (record ?? undefined);
}
