export interface KeyedStore<Value> {
	/** Sees every commit that finished before the call. Undefined where there is none. */
	read(keys: readonly string[]): Promise<(Value | undefined)[]>;
	/** Replaces these values in one commit. */
	write(entries: readonly (readonly [key: string, value: Value])[]): Promise<void>;
	/** A key without a value costs only a read. */
	drop(keys: readonly string[]): Promise<void>;
	/** In order of key, for background work only. */
	scan(pageSize: number, afterKey?: string): AsyncIterable<[key: string, value: Value][]>;
}

/** A scan decodes a whole page, also past the end of a prefix, and most prefixes have few values. */
const SMALL_PAGE = 8;

/** The values whose keys start with `prefix`, each under the rest of its key. */
export async function readPrefix<Value>(
	store: KeyedStore<Value>,
	prefix: string,
	limit = Infinity,
	after = '',
): Promise<Map<string, Value>> {
	const found = new Map<string, Value>();
	for (let last = prefix + after, pageSize = SMALL_PAGE; ; pageSize *= 4) {
		let page: [string, Value][] = [];
		for await (page of store.scan(Math.min(pageSize, limit), last)) break;
		for (const [key, value] of page) {
			if (!key.startsWith(prefix) || found.set(key.slice(prefix.length), value).size >= limit) return found;
			last = key;
		}
		if (page.length < pageSize) return found;
	}
}
