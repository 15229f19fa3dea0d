import { Unavailable } from '../../protocol/errors.ts';
import type { Row, StoredRow } from '../domain/row.ts';
import { isUndone } from './conflicts.ts';
import { follow, plain, searchAll, type Entry, type HarperEvent, type HarperRecord, type HarperTable } from './api.ts';
import { scanRawIndex } from './raw-index.ts';
import { toRecord } from './schedule-record.ts';
import { scanIndexBySearch } from './search-index.ts';
import type {
	FeedListener,
	IndexEntry,
	IndexPosition,
	IndexScan,
	SparseIndex,
	RowChange,
	ScheduleStore,
	Subscription,
} from '../ports/store.ts';
import { versionAfter, VersionedTable, type DatedWrite } from './versioned-table.ts';

/** One row's part of an update. */
interface RowWrite {
	key: string;
	/** Its place among the update's keys. */
	index: number;
	found: StoredRow | undefined;
	foundVersion: number;
	/** Null deletes. */
	row: Row | null;
}

/** A row that is undone this often in one update is being written without a break, and the update fails. */
const MAX_COMMITS_PER_UPDATE = 8;
/** A page may be listed with any number of tracking parameters, and one row for each device is all that is wanted. */
const MAX_SPELLINGS = 1000;

/** The RenderSchedule table. It uses Harper's undocumented stores where it finds them, and documented calls otherwise. */
export class HarperSchedule implements ScheduleStore {
	readonly #table: HarperTable;
	readonly #rows: VersionedTable;

	constructor(table: HarperTable) {
		this.#table = table;
		this.#rows = new VersionedTable(table);
	}

	scanIndex(scan: IndexScan): AsyncIterable<IndexEntry[]> {
		if (this.#isIndexing('nextRenderTime'))
			throw new Unavailable('Harper is still building the index on nextRenderTime');
		return this.#scan('nextRenderTime', scan);
	}

	async readSparseIndex(field: SparseIndex, after: IndexPosition, limit: number): Promise<IndexEntry[]> {
		// Only our own writes set these fields, so an adopted table has none to miss while Harper builds their indexes.
		if (this.#isIndexing(field)) return [];
		for await (const page of this.#scan(field, { after, horizon: Infinity, limit, pageSize: limit })) return page;
		return [];
	}

	async keysWithNormalHash(normalHash: number): Promise<string[]> {
		if (this.#isIndexing('normalHash')) return [];
		const conditions = [{ attribute: 'normalHash', comparator: 'equals', value: normalHash }];
		const records = await searchAll(this.#table, { conditions, select: ['cacheKey'], limit: MAX_SPELLINGS });
		return records.map(({ cacheKey }) => String(cacheKey));
	}

	scanRows(pageSize: number, afterKey = '', prefix = '', keysOnly = false): AsyncIterable<[string, StoredRow][]> {
		return asRows(this.#rows.scan(pageSize, afterKey, prefix, keysOnly));
	}

	scanRowsBack(pageSize: number, beforeKey?: string): AsyncIterable<[string, StoredRow][]> | undefined {
		const { rawStore } = this.#rows;
		return rawStore && asRows(this.#rows.scanBack(rawStore, pageSize, beforeKey));
	}

	estimateRows(): number | undefined {
		const { rawStore } = this.#rows;
		return rawStore?.getEstimatedKeyCount?.() ?? rawStore?.getStats?.().entryCount;
	}

	async read(keys: readonly string[]): Promise<(StoredRow | undefined)[]> {
		return (await this.#rows.read(keys)).map(({ value }) => plain(value));
	}

	async update(keys: readonly string[], change: RowChange): Promise<void> {
		if (keys.length === 0) return;
		let time = this.#rows.timeOfWrite();
		const entries = await this.#rows.read(keys);
		let writes = keys.flatMap((key, index) => planWrite(key, index, entries[index], change) ?? []);
		for (let commits = 1; writes.length > 0; commits++) {
			const overlapped = await this.#commit(writes, time);
			time = this.#rows.timeOfWrite();
			if (commits === MAX_COMMITS_PER_UPDATE) return refuseIfUndone(overlapped);
			writes = overlapped.flatMap(([write, current]) => planRepair(write, current, change) ?? []);
		}
	}

	async subscribe(listener: FeedListener): Promise<Subscription> {
		const onEvent = ({ id, type, value }: HarperEvent): void => {
			if (typeof id === 'string') listener.onChange(id, type === 'put' ? plain(value) : undefined);
		};
		const subscription = await follow(this.#table, onEvent, listener.onBroken);
		// On LMDB a subscription starts at the present time, so it skips a write that is dated already but still committing.
		const { primaryStore } = this.#table;
		if (primaryStore?.resetReadTxn) await primaryStore.transaction?.(() => undefined);
		return subscription;
	}

	/** Harper refuses a search while it builds an index, as it does once for a table of format 1. */
	#isIndexing(field: string): boolean {
		return this.#table.indices?.[field]?.isIndexing === true;
	}

	#scan(field: string, scan: IndexScan): AsyncIterable<IndexEntry[]> {
		const index = this.#table.indices?.[field];
		const { rawStore } = this.#rows;
		if (!rawStore || typeof index?.getRange !== 'function') return scanIndexBySearch(this.#table, field, scan);
		return scanRawIndex(index, scan, () => rawStore.resetReadTxn?.());
	}

	/** Resolves to the writes that another has overlapped, each with what is stored now. */
	async #commit(writes: readonly RowWrite[], time: number): Promise<[RowWrite, Entry][]> {
		const dated = writes.map(({ key, row, found, foundVersion }): DatedWrite => ({
			version: versionAfter(foundVersion, time),
			stage: (context) => (row ? this.#rows.put(key, toRecord(row, found), context) : this.#table.delete(key, context)),
		}));
		if (writes.every(({ row }) => !row)) await this.#rows.commit(dated, 'remove');
		else await this.#rows.commit(dated, writes.every(({ found }) => found) ? 'change' : 'add');
		const entries = await this.#rows.read(writes.map(({ key }) => key));
		const pairs = writes.map((write, index): [RowWrite, Entry] => [write, entries[index]]);
		return pairs.filter(([, { value, version }], index) => value && version !== dated[index].version);
	}
}

async function* asRows(pages: AsyncIterable<[string, HarperRecord][]>): AsyncIterable<[string, StoredRow][]> {
	for await (const page of pages) yield page.map(([key, row]) => [key, plain(row)!]);
}

function planWrite(key: string, index: number, { value, version = 0 }: Entry, change: RowChange): RowWrite | undefined {
	const found = plain(value);
	const row = change(found, index);
	return row === undefined ? undefined : { key, index, found, foundVersion: version, row };
}

function planRepair({ key, index, found, row }: RowWrite, current: Entry, change: RowChange): RowWrite | undefined {
	if (isUndone(found, row, plain(current.value))) return planWrite(key, index, current, change);
	if (current.value?.nextRenderTime !== row?.nextRenderTime) return undefined;
	// Harper has merged the two writes. After a crash, Harper 5 would replay only the later, so the merged row is put too.
	return planWrite(key, index, current, (merged) => merged as Row);
}

function refuseIfUndone(overlapped: readonly [RowWrite, Entry][]): void {
	if (overlapped.some(([{ found, row }, { value }]) => isUndone(found, row, plain(value)))) {
		throw new Unavailable('another program keeps rewriting a row of this request; try again');
	}
}
