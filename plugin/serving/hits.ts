/** Each thread counts its hits, and now and then hands them to the owners of the rows. So a hit writes nothing. */
import { batchesOf } from '../../protocol/batches.ts';
import { hashText } from '../../protocol/hash.ts';
import { SECOND_MS } from '../../protocol/limits.ts';
import type { PageHits } from '../../protocol/serving.ts';
import { pullPopular } from '../cadence/pull-forward.ts';
import { defineCommand } from '../cluster/commands.ts';
import { scatter } from '../cluster/routing.ts';
import { wakeOnHit } from '../domain/miss.ts';
import { normalizeRow } from '../domain/row.ts';
import type { Context } from '../sync/context.ts';
import type { Write } from '../sync/writer.ts';
import { freshnessOf } from './look-up.ts';
import { queueMisses } from './misses.ts';

type NewHits = PageHits & { key: string };

/** While nothing can be saved, the hits of further pages go uncounted. */
const MAX_COUNTED_PAGES = 200_000;
const PAGES_PER_COMMIT = 250;
const SHORTEST_GAP_MS = SECOND_MS / 2;
const LONGEST_GAP_MS = 30 * SECOND_MS;
/** Saving takes about a fiftieth of the time. */
const GAP_FACTOR = 50;
/** Adding to a total is a read and a write, so the threads take turns under the lock of this key. */
const TOTALS_KEY_HASH = hashText('hits');
const LOCK_POLL_MS = 2;

const RECORD_HITS = defineCommand({ name: 'recordHits', run: recordHits });

export class HitCounter {
	#counted = new Map<string, NewHits>();

	add(key: string, now: number): void {
		const counted = this.#counted.get(key);
		if (counted) {
			counted.hits++;
			counted.lastHitAt = now;
		} else if (this.#counted.size < MAX_COUNTED_PAGES) {
			this.#counted.set(key, { key, hits: 1, firstHitAt: now, lastHitAt: now });
		}
	}

	/** Resolves to how long to sleep before the next call. Hits that fail to be saved are dropped, and never counted twice. */
	async save(context: Context | undefined): Promise<number> {
		if (!context || this.#counted.size === 0) return SHORTEST_GAP_MS;
		const { clock } = context;
		const startedAt = clock.monotonic();
		const counted = [...this.#counted.values()];
		this.#counted = new Map();
		await scatter(context, RECORD_HITS, counted, ({ key }) => key);
		// A slow commit of a few pages took little work.
		const workMs = Math.min(clock.monotonic() - startedAt, counted.length);
		return Math.min(LONGEST_GAP_MS, Math.max(SHORTEST_GAP_MS, workMs * GAP_FACTOR));
	}
}

async function recordHits(context: Context, counted: readonly NewHits[]): Promise<void> {
	const { store, clock } = context;
	for (const batch of batchesOf(counted, PAGES_PER_COMMIT)) {
		const keys = batch.map(({ key }) => key);
		const rows = await store.schedule.read(keys);
		await addToTotals(
			context,
			batch.filter((_, index) => rows[index] !== undefined),
		);
		const toWake = ({ key, lastHitAt }: NewHits): Write => ({
			key,
			change(stored) {
				const row = normalizeRow(key, stored);
				return row && wakeOnHit(row, lastHitAt, clock.now());
			},
		});
		await context.writer.write(batch.filter((_, index) => rows[index]?.awaitsHit === true).map(toWake));
		await pullPopular(context, keys);
		// A stale page that has no row, as render-now leaves, would otherwise never be rendered again.
		const unscheduled = batch.filter((_, index) => rows[index] === undefined).map(({ key }) => key);
		await queueMisses(context, unscheduled, ({ servable }) => freshnessOf(context, servable, clock.now()) === 'stale');
	}
}

async function addToTotals({ store, registry, clock }: Context, counted: readonly NewHits[]): Promise<void> {
	const keyLock = registry.keyLockOf(TOTALS_KEY_HASH);
	while (!registry.tryLockKey(keyLock)) await clock.sleep(LOCK_POLL_MS);
	try {
		const totals = await store.hits.read(counted.map(({ key }) => key));
		await store.hits.write(counted.map(({ key, ...hits }, index) => [key, sumOfHits(hits, totals[index])]));
	} finally {
		registry.unlockKey(keyLock);
	}
}

function sumOfHits(added: PageHits, total: PageHits | undefined): PageHits {
	if (!total) return added;
	const lastHitAt = Math.max(total.lastHitAt, added.lastHitAt);
	return { hits: total.hits + added.hits, firstHitAt: total.firstHitAt, lastHitAt };
}
