/** A rush of hits makes a waiting page due sooner. */
import { isAdaptable } from '../domain/cadence/ladder.ts';
import { popularTiming } from '../domain/cadence/policy.ts';
import { historyWithHits, isMovable, withTiming } from '../domain/cadence/row-page.ts';
import type { Context } from '../sync/context.ts';
import { moveRows, ownPages, type KeyedRow } from './move-rows.ts';

/** For pages whose totals of hits have just risen. */
export async function pullPopular(context: Context, keys: readonly string[]): Promise<void> {
	const { memory, store } = context;
	const steering = memory.cadence.steering();
	if (!steering) return;
	const rows = (await store.schedule.read(keys)).map((row, index): KeyedRow => [keys[index], row]);
	const totals = new Map((await store.hits.read(keys)).map((total, index) => [keys[index], total]));
	await moveRows(context, ownPages(context, rows), (page, now) => {
		const { row } = page;
		const hits = totals.get(row.cacheKey);
		if (!hits || !isAdaptable(page.ladder) || !isMovable(row, now)) return undefined;
		const timing = popularTiming(page, historyWithHits(page, hits, steering.priors, now), steering, now);
		return timing && withTiming(row, timing);
	});
}
