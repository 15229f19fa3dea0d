/** What serving crawlers keeps beside the rows and their pages. Both stores go by the key of the row. */
import type { PageHits } from '../../protocol/serving.ts';
import type { StoredVerdict } from '../domain/page.ts';

export interface KeyedStore<Value> {
	/** Sees every commit that finished before the call. Undefined where there is none. */
	read(keys: readonly string[]): Promise<(Value | undefined)[]>;
	/** Replaces these values in one commit. */
	write(entries: readonly (readonly [key: string, value: Value])[]): Promise<void>;
	/** A key without a value costs only a read. */
	drop(keys: readonly string[]): Promise<void>;
	/** In order of key, for background work only. */
	scan(pageSize: number): AsyncIterable<[key: string, value: Value][]>;
}

/** Totals of all threads and nodes, a few seconds behind. The owner of a row writes them. */
export type HitStore = KeyedStore<PageHits>;

export type VerdictStore = KeyedStore<StoredVerdict>;
