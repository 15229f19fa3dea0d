import type { Clock } from '../core/clock.ts';
import type { Log } from '../core/log.ts';
import type { Options } from '../core/options.ts';
import type { Commons } from '../memory/commons.ts';
import type { Memory } from '../memory/memory.ts';
import type { Store } from '../store/store.ts';

/** All that one thread's scheduler depends on. When the buffer is replaced, a new context is made around the new one. */
export interface Context {
	readonly node: string;
	readonly memory: Memory;
	readonly commons: Commons;
	readonly store: Store;
	readonly clock: Clock;
	readonly log: Log;
	/** The options in force at the moment of the call. */
	readonly options: () => Options;
	/** From 0 up to 1. */
	readonly random: () => number;
}
