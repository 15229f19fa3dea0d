import { LRUCache } from 'lru-cache';
import type { Context } from '../sync/context.ts';

const MAX_ENTRIES = 2000;

/** What one thread has read lately. Callers that ask at once share one read. */
export class BriefCache<Value> {
	readonly #byContext = new WeakMap<Context, LRUCache<string, { until: number; value: Promise<Value> }>>();
	readonly #read: (context: Context, name: string) => Promise<Value>;
	readonly #keptMs: (value: Value, now: number) => number;

	constructor(read: (context: Context, name: string) => Promise<Value>, keptMs: (value: Value, now: number) => number) {
		this.#read = read;
		this.#keptMs = keptMs;
	}

	get(context: Context, name: string): Promise<Value> {
		const { clock } = context;
		if (!this.#byContext.has(context)) this.#byContext.set(context, new LRUCache({ max: MAX_ENTRIES }));
		const entries = this.#byContext.get(context)!;
		const [known, readAt] = [entries.get(name), clock.monotonic()];
		if (known && readAt < known.until) return known.value;
		const entry = { until: Infinity, value: this.#read(context, name) };
		entries.set(name, entry);
		entry.value.then(
			(value) => (entry.until = readAt + this.#keptMs(value, clock.now())),
			() => (entry.until = -Infinity),
		);
		return entry.value;
	}

	forget(context: Context, name: string): void {
		this.#byContext.get(context)?.delete(name);
	}
}
