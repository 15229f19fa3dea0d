import type { Clock } from '../core/clock.ts';
import type { Log } from '../core/log.ts';
import type { Options } from '../core/options.ts';
import type { Row } from '../core/row.ts';
import type { Commons } from '../memory/commons.ts';
import type { Memory } from '../memory/memory.ts';
import type { Excerpt, Excerpted, VersionedRecord, Versions } from '../store/cluster-store.ts';
import type { Store } from '../store/store.ts';

/** How work that is not a request reaches rows that a peer owns. */
export interface Peers {
	/** As a request to this node would: a GET without a body, else a POST. */
	callRoute<Answer>(route: string, body?: object): Promise<Answer>;
	versionsAt(node: string, keys: string[]): Promise<Versions[]>;
	excerptAt(node: string, table: Excerpted, after: string): Promise<Excerpt>;
	/** Has `node` store those of these rows that are later than its own. */
	mergeRowsAt(node: string, records: VersionedRecord[]): Promise<void>;
	/** Has `owner` store those of these rows that it has never had. */
	offerRows(owner: string, rows: Row[]): Promise<void>;
}

/** The other threads, as help for a long sweep. */
export interface Crew {
	/** Asks who can help. */
	call(): void;
	/** Undefined if nobody is free. Otherwise it resolves to the keys that the caller still has to read. */
	hand(keys: string[]): Promise<string[]> | undefined;
}

/** All that one thread's scheduler depends on. When the buffer is replaced, a new context is made around the new one. */
export interface Context {
	readonly node: string;
	readonly memory: Memory;
	readonly commons: Commons;
	readonly store: Store;
	readonly crew?: Crew;
	readonly peers?: Peers;
	readonly clock: Clock;
	readonly log: Log;
	/** The options in force at the moment of the call. */
	readonly options: () => Options;
	/** From 0 up to 1. */
	readonly random: () => number;
}
