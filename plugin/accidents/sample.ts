/** Picks the good pages whose renders tell an accident from a site that retires some of its pages. */
import { hostOfKey } from '../../protocol/cache-key.ts';
import { MINUTE_MS } from '../../protocol/limits.ts';
import type { Inquiry } from '../domain/accident.ts';
import { toWhole } from '../domain/row.ts';
import { ruleForKey } from '../domain/rules.ts';
import { goodPageOf } from '../domain/ruling.ts';
import { readHoldings } from '../pages/holdings.ts';
import { pacer } from '../ports/clock.ts';
import type { Context } from '../sync/context.ts';
import { scanMatching, type KeyedRow } from '../sync/scan-matching.ts';

export const FULL_SAMPLE = 15;
const MAX_KEPT_KEYS = 512;
/** Reading all the rows of a large host takes seconds, so its keys are kept for this long. */
const KEPT_FOR_MS = 30 * MINUTE_MS;
/** A folder with less of its host's pages than this can be retired whole, so the folder around it is asked. */
const SMALLEST_SECTION = 0.09;

export class Sampler {
	readonly #context: Context;
	readonly #kept = new Map<string, { keys: string[]; until: number }>();

	constructor(context: Context) {
		this.#context = context;
	}

	/** Keys of good pages around the one that raised the suspicion, spread evenly over its section. */
	async goodPagesAround({ host, near }: Inquiry): Promise<string[]> {
		const { store, invalidations } = this.#context;
		const keys = (await this.#keysOf(host)).filter((key) => key !== near);
		const rows = await store.schedule.read(keys);
		const holdings = await Promise.all(keys.map((key, index) => readHoldings(store, key, rows[index])));
		const good = holdings.filter((one) => one.row && goodPageOf(one, invalidations.current)).map(({ key }) => key);
		for (let end = near.lastIndexOf('/'); end > 'https://'.length; end = near.lastIndexOf('/', end - 1)) {
			const section = good.filter((key) => key.startsWith(near.slice(0, end + 1)));
			if (section.length >= Math.max(SMALLEST_SECTION * good.length, FULL_SAMPLE)) return section;
		}
		return good;
	}

	/** Every second key is let go whenever there are too many, so those that are left lie evenly. */
	async #keysOf(host: string): Promise<string[]> {
		const { clock, options } = this.#context;
		for (const [name, { until }] of this.#kept) if (until < clock.monotonic()) this.#kept.delete(name);
		if (this.#kept.has(host)) return this.#kept.get(host)!.keys;
		let [keys, stride, seen] = [[] as string[], 1, 0];
		for await (const rows of rowsOfHost(this.#context, host)) {
			for (const [key, row] of rows) {
				const hasRendered = toWhole(row.lastRenderedAt) !== undefined && toWhole(row.parkedUntil) === undefined;
				if (!hasRendered || ruleForKey(options(), key)?.exclude || seen++ % stride !== 0) continue;
				if (keys.push(key) < MAX_KEPT_KEYS) continue;
				keys = keys.filter((_, index) => index % 2 === 0);
				stride *= 2;
			}
		}
		if (stride > 1) this.#kept.set(host, { keys, until: clock.monotonic() + KEPT_FOR_MS });
		return keys;
	}
}

/** Those that this node stores. */
export async function* rowsOfHost({ store, clock }: Context, host: string): AsyncIterable<KeyedRow[]> {
	const pace = pacer(clock);
	for await (const rows of scanMatching(store.schedule, [`http://${host}*`, `https://${host}*`], '')) {
		yield rows.filter(([key]) => hostOfKey(key) === host);
		await pace();
	}
}
