/** The PageHits, PageVerdict and Inquiry tables. */
import { batchesOf } from '../../protocol/batches.ts';
import type { Inquiry } from '../domain/accident.ts';
import type { HitStore, KeyedStore, VerdictStore } from '../ports/serving-store.ts';
import { harperTable, writeRecords, type HarperRecord, type HarperTable } from './api.ts';
import { VersionedTable } from './versioned-table.ts';

const DROPS_PER_TRANSACTION = 250;

interface Codec<Value> {
	keyName?: string;
	toRecord(value: Value): HarperRecord;
	fromRecord(record: HarperRecord): Value;
}

export function hitStore(mayUseRawStores: () => boolean): HitStore {
	return keyedStore(harperTable('render_hits', 'PageHits'), mayUseRawStores, {
		toRecord: (hits) => ({ ...hits }),
		fromRecord: ({ hits, firstHitAt, lastHitAt }) => ({
			hits: Number(hits),
			firstHitAt: Number(firstHitAt),
			lastHitAt: Number(lastHitAt),
		}),
	});
}

export function verdictStore(mayUseRawStores: () => boolean): VerdictStore {
	return keyedStore(harperTable('render_pages', 'PageVerdict'), mayUseRawStores, {
		toRecord: ({ headers, content, ...fields }) => ({ ...fields, headers: JSON.stringify(headers), body: content }),
		fromRecord: (record) => ({
			statusCode: Number(record.statusCode),
			headers: JSON.parse(String(record.headers)) as Record<string, string>,
			at: Number(record.at),
			grantedAt: Number(record.grantedAt),
			isConfirmed: record.isConfirmed === true,
			encoding: typeof record.encoding === 'string' ? record.encoding : undefined,
			// Harper may reuse the buffer that it decoded the bytes from.
			content: record.body ? Buffer.from(record.body as Uint8Array) : undefined,
		}),
	});
}

export function inquiryStore(mayUseRawStores: () => boolean): KeyedStore<Inquiry> {
	return keyedStore(harperTable('render_sweep', 'Inquiry'), mayUseRawStores, {
		keyName: 'id',
		toRecord: (inquiry) => ({ json: JSON.stringify(inquiry) }),
		fromRecord: ({ json }) => JSON.parse(String(json)) as Inquiry,
	});
}

function keyedStore<Value>(table: HarperTable, mayUseRawStores: () => boolean, codec: Codec<Value>): KeyedStore<Value> {
	const records = new VersionedTable(table, mayUseRawStores, codec.keyName);
	return {
		async read(keys) {
			return (await records.read(keys)).map(({ value }) => (value ? codec.fromRecord(value) : undefined));
		},
		write: (entries) =>
			writeRecords(
				table,
				entries.map(([key, value]) => [key, codec.toRecord(value)]),
			),
		async drop(keys) {
			for (const batch of batchesOf(keys, DROPS_PER_TRANSACTION)) {
				const entries = await records.read(batch);
				const stored = batch.filter((_, index) => entries[index].value);
				if (stored.length > 0)
					await writeRecords(
						table,
						stored.map((key) => [key, null]),
					);
			}
		},
		async *scan(pageSize) {
			for await (const page of records.scan(pageSize))
				yield page.map(([key, record]) => [key, codec.fromRecord(record)]);
		},
	};
}
