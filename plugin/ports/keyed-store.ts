export interface KeyedStore<Value> {
	/** Sees every commit that finished before the call. Undefined where there is none. */
	read(keys: readonly string[]): Promise<(Value | undefined)[]>;
	/** Replaces these values in one commit. */
	write(entries: readonly (readonly [key: string, value: Value])[]): Promise<void>;
	/** A key without a value costs only a read. */
	drop(keys: readonly string[]): Promise<void>;
	/**
	 * In order of key. With `prefix`, it reads only the keys that are longer and start with that, and `afterKey` is empty or
	 * starts with it too. Without one, it is for background work only.
	 */
	scan(pageSize: number, afterKey?: string, prefix?: string): AsyncIterable<[key: string, value: Value][]>;
}

const VALUES_PER_READ = 250;

/** The values whose keys start with `prefix`, each under the rest of its key. */
export async function readPrefix<Value>(
	store: KeyedStore<Value>,
	prefix: string,
	limit = Infinity,
	after = '',
): Promise<Map<string, Value>> {
	const found = new Map<string, Value>();
	for await (const page of store.scan(Math.min(VALUES_PER_READ, limit), prefix + after, prefix)) {
		for (const [key, value] of page) if (found.set(key.slice(prefix.length), value).size >= limit) return found;
	}
	return found;
}
