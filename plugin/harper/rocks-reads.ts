/**
 * Reads that go to rocksdb-js itself. Harper's own copy each record into an object of its class, field by field, and note
 * it in a WeakMap, which costs more than decoding it. None of this is documented, so each has Harper's way to fall back on.
 */
import type { Entry, RangeOptions, RawPrimaryStore } from './api.ts';

interface RocksDatabase {
	getSync(key: string): unknown;
	getManySync(keys: readonly string[]): unknown[];
	getBinaryFastSync(key: string): RecordBytes | undefined;
	getRange(range: RangeOptions): Iterable<{ key: unknown; value: unknown }>;
	store: { decodeValue(bytes: RecordBytes): unknown };
}

/** A buffer that the next read overwrites. It starts with the record's version and flags. */
type RecordBytes = Buffer & { end: number };

/** A deleted record is no longer than this, unless it has the flag. */
const LONGEST_TOMBSTONE = 40;
const [FLAGS_AT, HAS_MORE_METADATA] = [11, 0x80];
const LIVE = { version: 0, value: {} };

function rocksOf(store: RawPrimaryStore): (RawPrimaryStore & RocksDatabase) | undefined {
	return 'getManySync' in store && 'getBinaryFastSync' in store ? (store as never) : undefined;
}

/** Harper puts its own methods on the instance. */
function unpatched(rocks: RocksDatabase): RocksDatabase {
	return Object.getPrototypeOf(rocks) as RocksDatabase;
}

/** Whatever does not come in the wrapping that we know is read Harper's way. */
function toEntry(store: RawPrimaryStore, key: string, decoded: unknown): Entry {
	if (decoded === undefined) return {};
	const isWrapped = typeof (decoded as Entry | null)?.version === 'number' && 'value' in (decoded as Entry);
	return (isWrapped ? (decoded as Entry) : store.getEntry(key)) ?? {};
}

export function readEntries(store: RawPrimaryStore, keys: readonly string[]): Entry[] {
	store.resetReadTxn?.();
	const rocks = rocksOf(store);
	if (!rocks) return keys.map((key) => store.getEntry(key) ?? {});
	const decoded = keys.length === 1 ? [unpatched(rocks).getSync.call(rocks, keys[0])] : rocks.getManySync(keys);
	return keys.map((key, index) => toEntry(store, key, decoded[index]));
}

/** The live records of a range, without the one that it starts from. With `keysOnly`, a record may come empty. */
export function readRange(
	store: RawPrimaryStore,
	range: RangeOptions,
	limit: number,
	keysOnly = false,
): [string, Record<string, unknown>][] {
	store.resetReadTxn?.();
	const rocks = rocksOf(store);
	const found = rocks
		? unpatched(rocks).getRange.call(keysOnly ? withoutDecoding(rocks) : rocks, range)
		: store.getRange(range);
	const page: [string, Record<string, unknown>][] = [];
	for (const { key, value } of found) {
		if (typeof key !== 'string' || key === range.start) continue;
		const record = rocks ? toEntry(store, key, value).value : (value as Entry['value']);
		if (record && page.push([key, record]) === limit) break;
	}
	return page;
}

const undecoding = new WeakMap<RocksDatabase, RocksDatabase>();

/** A view that decodes only what may be a deleted record, whose key Harper keeps for a while. */
function withoutDecoding(rocks: RocksDatabase): RocksDatabase {
	if (!undecoding.has(rocks)) {
		const decodeValue = (bytes: RecordBytes): unknown =>
			bytes.end > LONGEST_TOMBSTONE && (bytes[FLAGS_AT] & HAS_MORE_METADATA) === 0
				? LIVE
				: rocks.store.decodeValue(bytes);
		const store: unknown = Object.create(rocks.store, { decodeValue: { value: decodeValue } });
		undecoding.set(rocks, Object.create(rocks, { store: { value: store } }) as RocksDatabase);
	}
	return undecoding.get(rocks)!;
}

/** The last bytes of a record, as Latin-1. Undefined unless it is still at this version. */
export function readTail(store: RawPrimaryStore, key: string, version: number, length: number): string | undefined {
	const bytes = rocksOf(store)?.getBinaryFastSync(key);
	if (!bytes || !(bytes.end > length) || bytes.readDoubleBE(0) !== version) return undefined;
	return bytes.toString('latin1', bytes.end - length, bytes.end);
}
