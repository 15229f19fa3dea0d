import type { RocksDatabase } from '@harperfast/rocksdb-js';
import type { StoredRow } from '../../../plugin/domain/row.ts';
import type { RawIndex } from '../../../plugin/harper/api.ts';
import { scanRawIndex } from '../../../plugin/harper/raw-index.ts';
import { toRecord } from '../../../plugin/harper/schedule-record.ts';
import type { FeedListener, IndexEntry, IndexScan, RowChange, Subscription } from '../../../plugin/ports/store.ts';
import type { SweptSchedule } from '../simulation/surroundings.ts';
import type { Rocks } from './rocks-binding.ts';

/** Sorts after every primary key. */
const LAST_KEY = Buffer.from([0xff]);

/**
 * The schedule on RocksDB with no Harper, laid out as Harper 5 does it: a column family of rows, and one whose keys are
 * `[nextRenderTime, cacheKey]`. Like Harper's, they have no write-ahead log; unlike Harper, nothing else logs a write.
 */
export class RocksSchedule implements SweptSchedule {
	readonly #rows: RocksDatabase;
	readonly #index: RocksDatabase;
	readonly #listeners = new Set<FeedListener>();
	readonly #rawIndex: RawIndex = {
		getRange: ({ start, exclusiveStart }) => this.#entriesFrom(exclusiveStart ? [start, LAST_KEY] : start),
	};

	constructor({ RocksDatabase: Database }: Rocks, path: string) {
		const sharedStructuresKey = Symbol.for('structures');
		this.#rows = Database.open(path, { name: 'RenderSchedule/', disableWAL: true, sharedStructuresKey });
		this.#index = Database.open(path, { name: 'RenderSchedule/nextRenderTime', disableWAL: true });
	}

	scanIndex(scan: IndexScan): AsyncIterable<IndexEntry[]> {
		return scanRawIndex(this.#rawIndex, scan, () => undefined);
	}

	async *scanRows(pageSize: number, afterKey = '', prefix = ''): AsyncIterable<[string, StoredRow][]> {
		for (let start = afterKey || prefix; ;) {
			const page = this.#rowsAfter(start, prefix, pageSize);
			if (page.length === 0) return;
			yield page;
			start = page[page.length - 1][0];
		}
	}

	async read(keys: readonly string[]): Promise<(StoredRow | undefined)[]> {
		return keys.map((key) => this.#rows.getSync(key));
	}

	async update(keys: readonly string[], change: RowChange): Promise<void> {
		const written = new Map<string, StoredRow | undefined>();
		await this.#rows.transaction(async (transaction) => {
			written.clear();
			for (const [position, key] of keys.entries()) {
				const before: StoredRow | undefined = this.#rows.getSync(key, { transaction });
				const row = change(before, position);
				if (row === undefined) continue;
				if (row === null) this.#rows.removeSync(key, { transaction });
				else this.#rows.putSync(key, toRecord(row), { transaction });
				written.set(key, row ?? undefined);
				if (before?.nextRenderTime === row?.nextRenderTime) continue;
				if (before) this.#index.removeSync([(before.nextRenderTime as number) ?? null, key], { transaction });
				if (row) this.#index.putSync([row.nextRenderTime ?? null, key], null, { transaction });
			}
		});
		for (const listener of this.#listeners) for (const [key, row] of written) listener.onChange(key, row);
	}

	async subscribe(listener: FeedListener): Promise<Subscription> {
		this.#listeners.add(listener);
		return { close: (): void => void this.#listeners.delete(listener) };
	}

	/** What a search does: walk the index, and read each row. */
	*rowsFrom(floor: number): Iterable<StoredRow> {
		for (const { value: key } of this.#entriesFrom(floor)) yield this.#rows.getSync(key);
	}

	async close(): Promise<void> {
		await this.#rows.flush();
		this.#index.close();
		this.#rows.close();
	}

	#rowsAfter(start: string, prefix: string, limit: number): [string, StoredRow][] {
		const rows: [string, StoredRow][] = [];
		for (const { key, value } of this.#rows.getRange({ start })) {
			if (typeof key !== 'string' || key === start) continue;
			if (!key.startsWith(prefix) || rows.push([key, value]) === limit) break;
		}
		return rows;
	}

	*#entriesFrom(start: unknown): Iterable<{ key: unknown; value: string }> {
		for (const { key } of this.#index.getRange({ start: start as number })) yield { key: key[0], value: key[1] };
	}
}
