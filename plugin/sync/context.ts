import type { Clock } from '../ports/clock.ts';
import type { WriteGuard } from '../ports/disk.ts';
import type { Log } from '../ports/log.ts';
import type { Options } from '../../protocol/options.ts';
import type { Row } from '../domain/row.ts';
import type { Versions } from '../domain/versions.ts';
import type { Excerpt, Excerpted, RpcPayload, VersionedRecord } from '../ports/cluster-store.ts';
import type { Invalidations } from '../invalidation/in-force.ts';
import type { Memory, ServingMemory, ThreadRegistry } from '../memory/index.ts';
import type { Store } from '../ports/store.ts';

/** Calls to the other nodes of a cluster. */
export interface Peers {
	/** Sends a command. Use it through cluster/commands.ts, which gives it types. */
	call(node: string, payload: RpcPayload): Promise<RpcPayload>;
	versionsAt(node: string, keys: string[]): Promise<Versions[]>;
	excerptAt(node: string, table: Excerpted, after: string): Promise<Excerpt>;
	/** Has `node` store those of these rows that are later than its own. */
	mergeRowsAt(node: string, records: VersionedRecord[]): Promise<void>;
	/** Has `owner` store those of these rows that it has never had. */
	offerRows(owner: string, rows: Row[]): Promise<void>;
}

/** The other threads, as help for a long sweep. */
export interface ScanWorkers {
	/** Asks who can help. */
	call(): void;
	/** Undefined if nobody is free. Otherwise it resolves to the keys that the caller still has to read. */
	hand(keys: string[]): Promise<string[]> | undefined;
}

/** All that one thread's scheduler depends on. When the buffer is replaced, a new context is made around the new one. */
export interface Context {
	readonly node: string;
	readonly memory: Memory;
	readonly registry: ThreadRegistry;
	/** Absent where no crawler can be served, as in a simulation. */
	readonly servingMemory?: ServingMemory;
	readonly store: Store;
	/** Absent if the store has no disk. */
	readonly disk?: WriteGuard;
	readonly invalidations: Invalidations;
	readonly scanWorkers?: ScanWorkers;
	readonly peers?: Peers;
	readonly clock: Clock;
	readonly log: Log;
	/** Passes a figure on to Harper's own analytics. */
	readonly recordAnalytics?: (value: number, metric: string) => void;
	/** The options in force at the moment of the call. */
	readonly options: () => Options;
	/** From 0 up to 1. */
	readonly random: () => number;
}
