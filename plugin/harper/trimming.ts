/** Keeps disk use in step with the data. Harper logs every write whole, and up to 5.2.7 trims its log only at a start. */
import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../../protocol/limits.ts';
import { DATABASES, tablesOf } from './api.ts';
import { removeEmptyBlobFolders } from './blobs.ts';
import { harper, replicationPeers } from './host.ts';

/** Undocumented. */
interface LoggedTable {
	/** Only RocksDB has `purgeLogs`. It spares every file with a write that is not yet flushed, which a crash would need. */
	primaryStore: { path: string; purgeLogs?(options: { before: number }): unknown };
	auditStore: { scheduleAuditCleanup(delayMs: number): unknown; getRange(range: object): unknown };
	expirationMS?: number;
	setTTLExpiration(seconds: number): void;
	/** LMDB only. The replaced blobs and deleted records of these entries go too. */
	deleteHistory(before: number): Promise<unknown>;
}

/** How long a single node keeps each log. Subscriptions and the merging of overlapping writes read the first two. */
export const KEPT_MS: Readonly<Record<(typeof DATABASES)[number], number>> = {
	render_schedule: MINUTE_MS,
	render_sweep: MINUTE_MS,
	render_pages: 5 * SECOND_MS,
	render_hits: 5 * SECOND_MS,
	render_relay: 5 * SECOND_MS,
};
const GAP_MS = 2 * SECOND_MS;

/** The services of this thread. Each pass resolves to how long to sleep before the next. */
export function startTrimming(): Record<string, () => Promise<number>> {
	for (const table of DATABASES.flatMap(tablesOf<LoggedTable>)) {
		// On RocksDB, Harper's daily scan for old deletes starts only once its last thread has deleted a record, or got this call.
		if (table.primaryStore.purgeLogs && !table.expirationMS) table.setTTLExpiration(0);
	}
	if (harper.server.workerIndex !== 0) return {};
	return {
		'trimming logs': trimLogs,
		'removing empty folders': () => removeEmptyBlobFolders('render_pages').then(() => HOUR_MS),
	};
}

async function trimLogs(): Promise<number> {
	for (const [database, keptMs] of Object.entries(KEPT_MS)) {
		const tables = tablesOf<LoggedTable>(database);
		const [{ primaryStore, auditStore }] = tables;
		const before = Date.now() - keptMs;
		if (replicationPeers()) {
			// A peer that is away needs the log, so `logging.auditRetention` decides. On LMDB Harper applies it unasked.
			if (primaryStore.purgeLogs) auditStore.scheduleAuditCleanup(1);
		} else if (primaryStore.purgeLogs) {
			primaryStore.purgeLogs({ before: Math.min(before, lastLogWrite(primaryStore.path)) });
		} else {
			for (const table of tables) await deleteHistory(table, before);
		}
	}
	return replicationPeers() ? MINUTE_MS : GAP_MS;
}

/** Harper starts at 0, where it meets a marker of its own and logs an error. It opens its range before it first waits. */
function deleteHistory(table: LoggedTable, before: number): Promise<unknown> {
	const { auditStore } = table;
	const { getRange } = auditStore;
	auditStore.getRange = (range): unknown => getRange.call(auditStore, { ...range, start: 1 });
	try {
		return table.deleteHistory(before);
	} finally {
		auditStore.getRange = getRange;
	}
}

/** The newest file must stay: once a log has lost them all, some Harpers never trim it again (HarperFast/rocksdb-js#808). */
function lastLogWrite(databasePath: string): number {
	const folder = join(databasePath, 'transaction_logs/local');
	const files = existsSync(folder) ? readdirSync(folder) : [];
	const times = files.filter((name) => name.endsWith('.txnlog')).map((name) => statSync(join(folder, name)).mtimeMs);
	return Math.floor(times.reduce((latest, time) => Math.max(latest, time), 1));
}
