/** The tables that keep one value for each key, and are read by key or in order of key. */
import { gunzipSync, gzipSync } from 'node:zlib';
import { batchesOf } from '../../protocol/batches.ts';
import type { Invalidation } from '../../protocol/invalidation.ts';
import type { PageHits, VerdictReason } from '../../protocol/serving.ts';
import type { InvalidationStore } from '../ports/invalidation-store.ts';
import { readAll, type HitStore, type KeyedStore, type Store } from '../ports/store.ts';
import { harperTable, type HarperRecord, type HarperTable } from './api.ts';
import { scanRawIndexBack } from './raw-index.ts';
import { VersionedTable, writeRecords } from './versioned-table.ts';
import type { HistoryStores } from '../ports/history-stores.ts';

const DROPS_PER_TRANSACTION = 250;

type Keyed =
	| keyof HistoryStores
	| 'hits'
	| 'verdicts'
	| 'holds'
	| 'inquiries'
	| 'sitemapOutcomes'
	| 'sitemapFiles'
	| 'sharedInputs'
	| 'changes'
	| 'inputIndex'
	| 'history'
	| 'keptResults';

interface Codec<Value> {
	toRecord(value: Value): object;
	fromRecord(record: HarperRecord, key: string): Value;
}

export function openKeyedStores(): Pick<Store, Keyed> {
	return {
		hits: openHits(),
		verdicts: keyedStore(harperTable('render_pages', 'PageVerdict'), {
			toRecord: ({ headers, content, ...fields }) => ({ ...fields, headers: JSON.stringify(headers), body: content }),
			fromRecord: (record) => ({
				statusCode: Number(record.statusCode),
				headers: JSON.parse(String(record.headers)) as Record<string, string>,
				at: Number(record.at),
				grantedAt: Number(record.grantedAt),
				isConfirmed: record.isConfirmed === true,
				isInvalidated: record.isInvalidated === true || undefined,
				reason: (record.reason ?? undefined) as VerdictReason | undefined,
				encoding: typeof record.encoding === 'string' ? record.encoding : undefined,
				// Harper may reuse the buffer that it decoded the bytes from.
				content: record.body ? Buffer.from(record.body as Uint8Array) : undefined,
			}),
		}),
		holds: keyedStore(harperTable('render_sweep', 'HostHold'), {
			toRecord: (hold) => hold,
			fromRecord: ({ until, remainingMs }) => ({ until: Number(until), remainingMs: Number(remainingMs) }),
		}),
		history: gzippedStore(harperTable('render_hits', 'History')),
		keptResults: keyedStore(harperTable('render_pages', 'KeptResult'), {
			toRecord: ({ content, ...fields }) => ({ json: JSON.stringify(fields), body: content }),
			fromRecord: ({ json, body }) => ({
				...JSON.parse(String(json)),
				content: body ? Buffer.from(body as Uint8Array) : undefined,
			}),
		}),
		inquiries: jsonStore('Inquiry'),
		endpointAnswers: jsonStore('EndpointAnswer'),
		endpointFailures: jsonStore('EndpointFailure'),
		accounts: gzippedStore(harperTable('render_pages', 'PageAccount')),
		trialFacts: jsonStore('TrialFact'),
		trialEvents: jsonStore('TrialEvent'),
		canaries: jsonStore('Canary'),
		kindMembers: jsonStore('KindMember', 'render_pages'),
		changes: jsonStore('InputChange'),
		inputIndex: keyedStore(harperTable('render_pages', 'PageInput'), {
			toRecord: ({ url, cacheKey = null, writtenAt }) => ({ url, cacheKey, writtenAt }),
			fromRecord: ({ url, cacheKey, writtenAt }) => ({
				url: String(url),
				cacheKey: typeof cacheKey === 'string' ? cacheKey : undefined,
				writtenAt: Number(writtenAt),
			}),
		}),
		sitemapOutcomes: jsonStore('SitemapOutcome'),
		sitemapFiles: jsonStore('SitemapFiles'),
		sharedInputs: keyedStore(harperTable('render_pages', 'SharedInput'), {
			toRecord: ({ input, storedAt }) => ({ input: JSON.stringify(input), storedAt }),
			fromRecord: ({ input, storedAt }, id) => ({ id, input: JSON.parse(String(input)), storedAt: Number(storedAt) }),
		}),
	};
}

function openHits(): HitStore {
	const table = harperTable('render_hits', 'PageHits');
	const records = new VersionedTable(table);
	return {
		...keyedStore<PageHits>(table, {
			toRecord: (hits) => hits,
			fromRecord: ({ hits, firstHitAt, lastHitAt }) => ({
				hits: Number(hits),
				firstHitAt: Number(firstHitAt),
				lastHitAt: Number(lastHitAt),
			}),
		}),
		scanMostHit(pageSize, after) {
			const [index, { rawStore }] = [table.indices?.hits, records];
			if (!rawStore || typeof index?.getRange !== 'function' || index.isIndexing) return undefined;
			return scanRawIndexBack(index, pageSize, after, () => rawStore.resetReadTxn?.());
		},
	};
}

/** `revision` is one number that all threads share. */
export function openInvalidations(revision: Int32Array): InvalidationStore {
	const records = keyedStore<Invalidation>(harperTable('render_sweep', 'Invalidation'), {
		toRecord: (invalidation) => invalidation,
		fromRecord: ({ match, purge, at }, id) => ({ id, match: String(match), purge: purge === true, at: Number(at) }),
	});
	return {
		get revision() {
			return Atomics.load(revision, 0);
		},
		read: async (afterId) => [...(await readAll(records, afterId)).values()],
		async add(invalidations) {
			await records.write(invalidations.map((invalidation) => [invalidation.id, invalidation]));
			Atomics.add(revision, 0, 1);
		},
		remove: records.drop,
	};
}

function gzippedStore<Value>(table: HarperTable): KeyedStore<Value> {
	return keyedStore(table, {
		toRecord: (value) => ({ body: gzipSync(JSON.stringify(value), { level: 1 }) }),
		fromRecord: ({ body }) => JSON.parse(String(gunzipSync(body as Uint8Array))) as Value,
	});
}

function jsonStore<Value>(name: string, database = 'render_sweep'): KeyedStore<Value> {
	return keyedStore(harperTable(database, name), {
		toRecord: (value) => ({ json: JSON.stringify(value) }),
		fromRecord: ({ json }) => JSON.parse(String(json)) as Value,
	});
}

function keyedStore<Value>(table: HarperTable, { toRecord, fromRecord }: Codec<Value>): KeyedStore<Value> {
	const records = new VersionedTable(table);
	return {
		read: async (keys) =>
			(await records.read(keys)).map(({ value }, index) => (value ? fromRecord(value, keys[index]) : undefined)),
		write: (entries) =>
			writeRecords(
				table,
				entries.map(([key, value]) => [key, toRecord(value)]),
			),
		async drop(keys) {
			for (const batch of batchesOf(keys, DROPS_PER_TRANSACTION)) {
				const entries = await records.read(batch);
				const deletes = batch.filter((_, index) => entries[index].value).map((key) => [key, null] as const);
				if (deletes.length > 0) await writeRecords(table, deletes);
			}
		},
		async *scan(pageSize, afterKey, prefix) {
			for await (const page of records.scan(pageSize, afterKey, prefix))
				yield page.map(([key, record]) => [key, fromRecord(record, key)]);
		},
	};
}
