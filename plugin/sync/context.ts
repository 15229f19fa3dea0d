import type { Clock } from '../ports/clock.ts';
import type { WriteGuard } from '../ports/disk.ts';
import type { Log } from '../ports/log.ts';
import type { Options } from '../../protocol/options.ts';
import type { RpcPayload } from '../ports/cluster-store.ts';
import type { Invalidations } from '../invalidation/in-force.ts';
import type { Claims } from '../jobs/waiting-claims.ts';
import type { Memory, ServingMemory, ThreadRegistry } from '../memory/index.ts';
import type { Store } from '../ports/store.ts';
import type { Writer } from './writer.ts';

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
	/** Every change to a row goes through it. */
	readonly writer: Writer;
	readonly claims: Claims;
	/** Absent if the store has no disk. */
	readonly disk?: WriteGuard;
	readonly invalidations: Invalidations;
	readonly scanWorkers?: ScanWorkers;
	/** Calls another node. Use it through cluster/commands.ts or cluster/row-calls.ts, which give it types. */
	readonly peers?: { call(node: string, payload: RpcPayload): Promise<RpcPayload> };
	readonly clock: Clock;
	readonly log: Log;
	/** Passes a figure on to Harper's own analytics. */
	readonly recordAnalytics?: (value: number, metric: string) => void;
	/** The options in force at the moment of the call. */
	readonly options: () => Options;
	/** From 0 up to 1. */
	readonly random: () => number;
}

/** What a scheduler is made from. It adds the rest itself. */
export type ContextParts = Omit<Context, 'writer' | 'claims'>;
