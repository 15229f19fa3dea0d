import { Unavailable } from '../core/errors.ts';
import type { StoredRow } from '../core/row.ts';
import {
	inTransaction,
	plain,
	searchAll,
	type HarperContext,
	type HarperTable,
	type RawPrimaryStore,
} from './harper-api.ts';
import { scanRawIndex } from './raw-index.ts';
import { toRecord } from './schedule-record.ts';
import { scanIndexBySearch } from './search-index.ts';
import type { FeedListener, IndexEntry, IndexScan, RowChange, ScheduleStore, Subscription } from './store.ts';

/** The RenderSchedule table. It uses Harper's undocumented stores where it finds them, and documented calls otherwise. */
export class HarperSchedule implements ScheduleStore {
	readonly #table: HarperTable;
	readonly #mayUseRawStores: () => boolean;

	constructor(table: HarperTable, mayUseRawStores: () => boolean) {
		this.#table = table;
		this.#mayUseRawStores = mayUseRawStores;
	}

	scanIndex(scan: IndexScan): AsyncIterable<IndexEntry[]> {
		const index = this.#table.indices?.nextRenderTime;
		const rows = this.#rawRows;
		if (index?.isIndexing) throw new Unavailable('Harper is still building the index on nextRenderTime');
		if (!rows || typeof index?.getRange !== 'function') return scanIndexBySearch(this.#table, scan);
		return scanRawIndex(index, scan, () => rows.resetReadTxn?.());
	}

	async *scanRows(pageSize: number, afterKey = ''): AsyncIterable<[string, StoredRow][]> {
		for (let after = afterKey; ;) {
			const page = await this.#rowsAfter(after, pageSize);
			if (page.length === 0) return;
			yield page;
			after = page[page.length - 1][0];
		}
	}

	async read(keys: readonly string[]): Promise<(StoredRow | undefined)[]> {
		const table = this.#table;
		const rows = this.#rawRows;
		if (!rows) return inTransaction(table, (context) => readEach(table, keys, context));
		return readRaw(rows, keys);
	}

	update(keys: readonly string[], change: RowChange): Promise<void> {
		if (keys.length === 0) return Promise.resolve();
		const table = this.#table;
		const rows = this.#rawRows;
		return inTransaction(table, async (context) => {
			// The first read starts the transaction, so the others see at least what it does.
			const first = plain(await table.get(keys[0], context));
			const rest = keys.slice(1);
			const found = [first, ...(rows ? readRaw(rows, rest) : await readEach(table, rest, context))];
			for (const [index, key] of keys.entries()) {
				const row = change(found[index], index);
				if (row === null) await table.delete(key, context);
				else if (row !== undefined) await table.put(key, toRecord(row), context);
			}
		});
	}

	async subscribe(listener: FeedListener): Promise<Subscription> {
		// Any other mode can skip a slow transaction, or drop the event of a late write.
		const subscription = await this.#table.subscribe({ omitCurrent: true, rawEvents: true }, {});
		subscription.on('close', (cause) => listener.onBroken(cause ?? 'Harper closed it'));
		subscription.on('data', (event) => {
			if (event instanceof Error) return listener.onBroken(event);
			if (typeof event.id === 'string')
				listener.onChange(event.id, event.type === 'put' ? plain(event.value) : undefined);
		});
		return { close: (): void => subscription.end() };
	}

	get #rawRows(): RawPrimaryStore | undefined {
		const rows = this.#table.primaryStore;
		const isUsable = typeof rows?.getEntry === 'function' && typeof rows.getRange === 'function';
		return isUsable && this.#mayUseRawStores() ? rows : undefined;
	}

	async #rowsAfter(after: string, limit: number): Promise<[string, StoredRow][]> {
		const rows = this.#rawRows;
		if (!rows) {
			const conditions = [{ attribute: 'cacheKey', comparator: 'greater_than', value: after }];
			return (await searchAll(this.#table, { conditions, limit })).map((row) => [String(row.cacheKey), plain(row)!]);
		}
		const page: [string, StoredRow][] = [];
		rows.resetReadTxn?.();
		for (const { key, value } of rows.getRange({ start: after })) {
			if (value && typeof key === 'string' && key !== after && page.push([key, plain(value)!]) === limit) break;
		}
		return page;
	}
}

function readEach(
	table: HarperTable,
	keys: readonly string[],
	context: HarperContext,
): Promise<(StoredRow | undefined)[]> {
	return Promise.all(keys.map(async (key) => plain(await table.get(key, context))));
}

function readRaw(rows: RawPrimaryStore, keys: readonly string[]): (StoredRow | undefined)[] {
	rows.resetReadTxn?.();
	const entries = keys.length > 1 ? rows.getManySync?.(keys) : undefined;
	return keys.map((key, index) => {
		const entry = entries?.[index];
		if (entries && entry === undefined) return undefined;
		// Whatever does not come in the wrapping that we know is read the slow way.
		const isWrapped = typeof entry?.version === 'number' && 'value' in entry;
		return plain((isWrapped ? entry : rows.getEntry(key))?.value);
	});
}
