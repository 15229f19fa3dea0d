/** Reads and stores records with their versions, as replication does. */
import { HALF_STEP_MS, versionToStore } from '../domain/versions.ts';
import type { Excerpt, VersionedRecord } from '../ports/cluster-store.ts';
import { inTransaction, plain, type HarperTable } from './api.ts';
import { evict, isPlaceholder, localCopy } from './local-copies.ts';

/** A few milliseconds of reading. */
const ENTRIES_PER_EXCERPT = 2000;

export function readExcerpt(table: HarperTable, after: string, wanted: 'all' | 'deletes'): Excerpt {
	const records: VersionedRecord[] = [];
	let read = 0;
	table.primaryStore?.resetReadTxn?.();
	for (const entry of table.primaryStore?.getRange({ start: after, versions: true }) ?? []) {
		const { key, value, version = 0 } = entry;
		if (typeof key !== 'string' || key === after) continue;
		// A record that Harper cannot decode reads as deleted. Dated a little earlier, its delete loses to every good copy.
		if (!value && !isPlaceholder(entry)) records.push({ key, version: version - HALF_STEP_MS, value: null });
		else if (value && wanted === 'all') records.push({ key, version, value: plain(value)! });
		if (++read === ENTRIES_PER_EXCERPT) return { records, next: key };
	}
	return { records, next: null };
}

/**
 * Each keeps its version, so it undoes no later write, and an earlier one that is still on its way does not undo it.
 * Replication may pass over so old a write. That loses nothing, since each node that lacks a record merges it itself.
 */
export async function mergeRecords(table: HarperTable, records: readonly VersionedRecord[]): Promise<number> {
	const winners = records.flatMap((record) => {
		const ours = localCopy(table, record.key);
		const version = versionToStore(record, { version: ours.version ?? 0, value: plain(ours.value) });
		return version === undefined ? [] : { ...record, version };
	});
	const store = ({ key, version, value }: VersionedRecord): Promise<unknown> =>
		inTransaction(table, async (context) => (value ? table.put(key, value, context) : table.delete(key, context)), {
			timestamp: version,
		});
	// Harper would keep a placeholder of the same version.
	await Promise.all(winners.map(({ key }) => isPlaceholder(table.primaryStore?.getEntry(key)) && evict(table, key)));
	await Promise.all(winners.map(store));
	return winners.length;
}
