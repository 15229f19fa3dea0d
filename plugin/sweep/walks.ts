/** The two ways over the due rows: those in memory, and those in the index that are not. */
import { hashText } from '../core/hash.ts';
import { UNUSED } from '../memory/entries.ts';
import { NONE } from '../memory/layout.ts';
import type { Memory } from '../memory/memory.ts';
import type { IndexEntry } from '../store/store.ts';

/** Pages of the keys in memory. An entry that comes or goes meanwhile may be missed. */
export function* keysInMemory(memory: Memory): Generator<string[]> {
	const { entries } = memory.set;
	const { batch } = memory.sizes;
	const end = entries.ids.highest + 1;
	for (let start = 1; start < end; start += batch) {
		yield memory.locked(() => {
			const keys: string[] = [];
			for (let entry = start; entry < Math.min(end, start + batch); entry++) {
				if (entries.state[entry] !== UNUSED) keys.push(entries.keys.read(entry));
			}
			return keys;
		});
	}
}

/** The keys of a page's due rows that memory lacks. Reading a row costs ten times what its index entry did. */
export function keysToRead(memory: Memory, page: readonly IndexEntry[], horizon: number): string[] {
	const keys = page.filter(({ time }) => time <= horizon).map(({ key }) => key);
	const hashes = keys.map(hashText);
	return memory.locked(() => keys.filter((key, index) => memory.set.entries.find(key, hashes[index]) === NONE));
}
