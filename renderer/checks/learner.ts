/** Learns which fields are noise, by asking again moments apart. It does so once for a kind of input on a kind of page. */
import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import { HOUR_MS, MINUTE_MS } from '../../protocol/limits.ts';

type Fields = Record<string, string>;

const MAX_LEARNED_FIELDS = 20_000;
/** Long enough in all for a time in whole seconds to change twice. */
const PAUSES_MS = [0, 300, 800, 1100];
const CHANGES_TO_BE_NOISE = 2;

export class Learner {
	readonly #isNoise = new LRUCache<string, Promise<boolean>>({ max: MAX_LEARNED_FIELDS, ttl: HOUR_MS });

	/** Whether all that differs between a record's fields and an answer's is noise. */
	async explains(
		kind: string,
		recorded: Fields,
		now: Fields,
		askAgain: () => Promise<Fields | undefined>,
	): Promise<boolean> {
		const keyOf = (name: string): string => `${kind} ${name}`;
		const changed = Object.keys(recorded).filter((name) => recorded[name] !== now[name]);
		const unknown = changed.filter((name) => !this.#isNoise.has(keyOf(name)));
		const restless = findRestless(unknown, now, askAgain);
		for (const name of unknown) {
			const isNoise = restless.then((names) => {
				// The field may only have paused, and a wrong no costs renders until it is forgotten.
				if (!names.includes(name)) this.#isNoise.set(keyOf(name), Promise.resolve(false), { ttl: MINUTE_MS });
				return names.includes(name);
			});
			this.#isNoise.set(keyOf(name), isNoise);
		}
		return (await Promise.all(changed.map((name) => this.#isNoise.get(keyOf(name))))).every(Boolean);
	}
}

async function findRestless(
	names: readonly string[],
	first: Fields,
	askAgain: () => Promise<Fields | undefined>,
): Promise<string[]> {
	const changes = new Map(names.map((name) => [name, 0]));
	const restless = (): string[] => names.filter((name) => changes.get(name)! >= CHANGES_TO_BE_NOISE);
	let last = first;
	for (const pauseMs of PAUSES_MS) {
		if (restless().length === names.length) break;
		await sleep(pauseMs);
		const next = await askAgain().catch(() => undefined);
		if (!next) break;
		for (const name of names) changes.set(name, changes.get(name)! + Number(next[name] !== last[name]));
		last = next;
	}
	return restless();
}
