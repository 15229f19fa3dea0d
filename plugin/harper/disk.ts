/** The volumes under our databases, and Harper 5's transaction logs. LMDB has none: there a failed commit leaves no trace. */
import { existsSync, statfsSync } from 'node:fs';
import { dirname } from 'node:path';
import { BroadcastChannel } from 'node:worker_threads';
import type { Disk, TransactionLog, Volume } from '../ports/disk.ts';
import { harperTable, unguarded, type HarperTable } from './api.ts';
import { rootsOf } from './blobs.ts';
import { harper } from './host.ts';
import { stepOverGaps, type RocksLog } from './rocks-log.ts';
import { openProcessBuffer } from './store.ts';

/** Undocumented in Harper. The log and the database are those of rocksdb-js. */
interface RocksLogs {
	hasSubscriptionCommitListener?: boolean;
	loadLogs(): RocksLog[];
	log: RocksLog;
	rootStore: {
		getLastError?(): { writesDisabled: boolean } | null;
		setLastError?(error: null): void;
		resume?(): void;
		flush(options: object): Promise<void>;
	};
}

const LOG_FILE_BYTES = 16 * 2 ** 20;

/** Each of our databases, with a table from which a key that nothing has may be deleted. */
export const DATABASES = {
	render_schedule: 'RenderSchedule',
	render_pages: 'PageAmendment',
	render_hits: 'PageHits',
	render_sweep: 'WalkCheckpoint',
	render_relay: 'Letter',
};

let otherWorkers: BroadcastChannel | undefined;

export function openHarperDisk(): Disk {
	otherWorkers ??= Object.assign(new BroadcastChannel('harper-render-sweep garbage').unref(), {
		onmessage: () => void collectGarbage('connect').catch(() => undefined),
	});
	const paths: string[] = [];
	const logs = new Map<string, TransactionLog>();
	for (const [database, name] of Object.entries(DATABASES)) {
		const table = harperTable(database, name);
		const { auditStore, primaryStore } = table as { auditStore?: RocksLogs; primaryStore?: { path?: string } };
		paths.push(primaryStore?.path ?? harper.server.config!.rootPath!);
		if (auditStore?.log?.getStats) logs.set(database, openLog(database, table, auditStore));
	}
	const blobPaths = rootsOf('render_pages');
	return {
		logs,
		measure: () => [...paths.map((path) => measure(path, true)), ...blobPaths.map((path) => measure(path, false))],
	};
}

function measure(path: string, hasDatabase: boolean): Volume {
	// Harper makes the folder for blobs along with the first of them.
	if (!existsSync(path)) return measure(dirname(path), hasDatabase);
	const { bsize, bavail, blocks } = statfsSync(path);
	return { path, freeBytes: bavail * bsize, totalBytes: blocks * bsize, hasDatabase };
}

function openLog(database: string, table: HarperTable, logs: RocksLogs): TransactionLog {
	const { log, rootStore } = logs;
	// Before 2.8, which added `resume`, rocksdb-js appends to a half-written entry, and misplaces all later ones until a restart.
	const tearsEntries = !rootStore.resume;
	const hasEarlierReader = logs.hasSubscriptionCommitListener && !Object.hasOwn(log, 'query');
	for (const each of logs.loadLogs()) if (each && !Object.hasOwn(each, 'query')) stepOverGaps(each);
	const countFailures = (): number =>
		rootStore.getLastError?.()?.writesDisabled ? Number.NaN : log.getStats().totals.writeFailures;
	const positionOf = (name: 'nextLogPosition' | 'lastFlushedPosition'): number => {
		const { sequence = 0, offset = 0 } = log.getStats()[name] ?? {};
		return sequence * 2 ** 32 + offset;
	};
	return {
		mark: new Int32Array(openProcessBuffer(4, `harper-render-sweep log of ${database}`)),
		countFailures,
		isReplayable(): boolean {
			const { lastFlushedPosition, nextLogPosition: end } = log.getStats();
			let reached = lastFlushedPosition?.offset ?? 0;
			try {
				const entries = log.query({ start: 0, startFromLastFlushed: true, readUncommitted: true });
				for (const { data } of entries) reached = data.byteOffset + data.length;
			} catch {
				return false;
			}
			// Behind a torn entry, any bytes may pass for an entry or for the log's end.
			return !tearsEntries || !end?.offset || (reached >= end.offset && reached <= log.getLogFileSize(end.sequence));
		},
		async checkpoint(): Promise<number> {
			rootStore.resume?.();
			rootStore.setLastError?.(null);
			const failures = countFailures();
			if (failures > 0 && tearsEntries) {
				throw new Error(`this Harper cannot mend the log of ${database} while it runs; restart Harper`);
			}
			const end = positionOf('nextLogPosition');
			await unguarded(table, async (context) => table.delete('checkpoint', context));
			await rootStore.flush({ allowWriteStall: true });
			if (positionOf('lastFlushedPosition') <= end) {
				await releaseFailedTransactions();
				throw new Error(`a failed transaction still holds back the log of ${database}; if this lasts, restart Harper`);
			}
			// A reader that was opened before we were loaded has stopped at the gap, and only a new thread gets another.
			const restart = { operation: 'restart_service', service: 'http_workers' };
			if (hasEarlierReader && (failures > 0 || tearsEntries)) await harper.server.operation(restart, {}, false);
			return failures;
		},
		async shorten(): Promise<void> {
			if (log.getStats().replayGapBytes > LOG_FILE_BYTES) await rootStore.flush({ allowWriteStall: true });
		},
	};
}

/** Harper never aborts a transaction whose commit failed. Until it is collected, no flush or reader gets past it. */
async function releaseFailedTransactions(): Promise<void> {
	otherWorkers?.postMessage(null);
	await collectGarbage('connect');
	// The operations API writes from the main thread, which may be too idle to collect for minutes.
	await collectGarbage('connectToMainThread');
}

/** A session within the process opens no port. */
async function collectGarbage(connect: 'connect' | 'connectToMainThread'): Promise<void> {
	const session = new (await import('node:inspector/promises')).Session();
	session[connect]();
	await session.post('HeapProfiler.collectGarbage').finally(() => session.disconnect());
}
