/** A transaction log of rocksdb-js, and the reader of it that feeds Harper's subscriptions. */

export interface RocksLog {
	getStats(): Record<'nextLogPosition' | 'lastFlushedPosition', { sequence: number; offset: number } | null> & {
		oldestSequenceNumber: number;
		replayGapBytes: number;
		totals: { writeFailures: number };
	};
	/** Private, but the only sign that a reader before 2.12 gives of a missing file. */
	_getMemoryMapOfFile?(sequence: number): unknown;
	getLogFileSize(sequence: number): number;
	/** Each `data` is a view of its whole file. */
	query(range?: {
		start?: number;
		startFromLastFlushed?: boolean;
		readUncommitted?: boolean;
	}): IterableIterator<{ data: Uint8Array }>;
}

/**
 * All of a thread's subscriptions to a database share one reader of its log, the only one with no `start`. It stops for
 * good at a missing file or a torn entry, and Harper tells no subscriber. We read on: the file of a failed write held no
 * commit, one is trimmed unread only while the thread has no subscriber, and a full sweep follows the mending of a tear.
 */
export function stepOverGaps(log: RocksLog): void {
	const query = log.query.bind(log);
	const mapFile = log._getMemoryMapOfFile?.bind(log);
	let missingFile = 0;

	const mapOrNote: RocksLog['_getMemoryMapOfFile'] = (sequence) => {
		const map = mapFile?.(sequence);
		if (!map) missingFile = sequence;
		return map;
	};

	const queryOverGaps: RocksLog['query'] = (range) => {
		const entries = query(range);
		if (range?.start !== undefined || range?.startFromLastFlushed) return entries;
		let next = nextOf(entries);
		entries.next = () => {
			try {
				missingFile = 0;
				const entry = next();
				// The newest file can be missing too, until its first write.
				if (!entry.done || missingFile === 0 || missingFile >= log.getStats().oldestSequenceNumber) return entry;
				next = nextOf(query({ ...range, start: 0 }));
				return next();
			} catch (error) {
				const { name } = error as Error;
				if (name === 'RangeError') next = nextOf(query(range));
				else if (name !== 'TransactionLogGapError') throw error;
				return entries.next();
			}
		};
		return entries;
	};

	Object.defineProperties(log, { query: { value: queryOverGaps }, _getMemoryMapOfFile: { value: mapOrNote } });
}

function nextOf<Entry>(entries: Iterator<Entry>): () => IteratorResult<Entry> {
	return entries.next.bind(entries);
}
