import { batchesOf } from '../../protocol/batches.ts';
import { keySkipper } from '../domain/key-ranges.ts';
import type { StoredRow } from '../domain/row.ts';
import type { ScheduleStore } from '../ports/store.ts';

export type KeyedRow = [key: string, row: StoredRow];

/** About a millisecond of reading, which is also the most that a skip wastes. */
export const ROWS_PER_READ = 250;

/** Pages of rows in order of key. They hold every row that matches one of the patterns, and some that do not. */
export async function* scanMatching<Value>(
	table: { scanRows(pageSize: number, afterKey?: string): AsyncIterable<[key: string, row: Value][]> },
	patterns: readonly string[],
	afterKey: string,
): AsyncIterable<[key: string, row: Value][]> {
	const skipFrom = keySkipper(patterns);
	for (let after: string | undefined = afterKey; after !== undefined;) {
		const pages: AsyncIterable<[string, Value][]> = table.scanRows(ROWS_PER_READ, after);
		after = undefined;
		for await (const page of pages) {
			yield page;
			const [last] = page[page.length - 1];
			const next = skipFrom(last);
			if (next === last) continue;
			after = next;
			break;
		}
	}
}

/** Pages of the rows that these keys have, in their order. */
export async function* readRows(schedule: ScheduleStore, keys: readonly string[]): AsyncIterable<KeyedRow[]> {
	for (const batch of batchesOf(keys, ROWS_PER_READ)) {
		const rows = await schedule.read(batch);
		const page = batch.flatMap((key, index): KeyedRow[] => (rows[index] ? [[key, rows[index]]] : []));
		if (page.length > 0) yield page;
	}
}
