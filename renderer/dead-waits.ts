import { LRUCache } from 'lru-cache';
import { HOUR_MS } from '../protocol/limits.ts';

const BRIEF_MS = 2000;
const LONG_MS = 20_000;
const MAX_REMEMBERED = 5000;

/** How long a dead endpoint is waited for: briefly, but once an hour for long, in case it has come back slow. */
export class DeadWaits {
	readonly #lastLongAt = new LRUCache<string, number>({ max: MAX_REMEMBERED });

	next(endpoint: string): number {
		const now = performance.now();
		const lastAt = this.#lastLongAt.get(endpoint);
		if (lastAt !== undefined && now - lastAt < HOUR_MS) return BRIEF_MS;
		this.#lastLongAt.set(endpoint, now);
		return lastAt === undefined ? BRIEF_MS : LONG_MS;
	}
}
