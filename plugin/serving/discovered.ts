/** Holds the pages that only crawlers asked for to `maxDiscovered` and `forgetAfter`. The least recently wanted go first. */
import { SECOND_MS } from '../../protocol/limits.ts';
import { normalizeRow } from '../domain/row.ts';
import { paced } from '../ports/clock.ts';
import { INDEX_BOTTOM, type IndexEntry } from '../ports/store.ts';
import { countEntries, scanOwnEntries } from '../status/indexed-counts.ts';
import type { Context } from '../sync/context.ts';
import type { Write } from '../sync/writer.ts';
import { servingOptionsOf } from './context.ts';

const ENTRIES_PER_READ = 250;
/** The requests that waited for a new page get it before it can be forgotten. */
const GRACE_MS = SECOND_MS;
/** A row takes a few microseconds to count, so with this gap the counting takes about a fiftieth of the time. */
const GAP_PER_ROW_MS = 0.1;

/** Resolves to how long to sleep before the next pass. */
export async function forgetDiscovered(context: Context, signal: AbortSignal): Promise<number> {
	const { memory, clock, servingMemory } = context;
	const { maxDiscovered, forgetAfter } = servingOptionsOf(context);
	const ownLimit = Math.floor(maxDiscovered / (memory.cluster.view?.owners.length || 1));
	const oldestFirst = (): AsyncIterable<IndexEntry[]> =>
		paced(clock, scanOwnEntries(context, 'crawledAt', INDEX_BOTTOM, ENTRIES_PER_READ), 0, signal);
	let count = await countEntries(oldestFirst());
	for await (const entries of oldestFirst()) {
		const now = clock.now();
		const isUnwanted = ({ time }: IndexEntry): boolean => time < now - (count > ownLimit ? GRACE_MS : forgetAfter);
		if (!isUnwanted(entries[0])) break;
		// A row with a later hit is kept, so the excess can take several rounds.
		for (let rest = entries; rest.length > 0 && isUnwanted(rest[0]);) {
			const round = rest.slice(0, count > ownLimit ? count - ownLimit : undefined).filter(isUnwanted);
			count -= await forget(context, round);
			rest = rest.slice(round.length);
		}
	}
	if (servingMemory) Object.assign(servingMemory.totals, { discovered: count, countedAt: clock.now() });
	return Math.max(SECOND_MS, count * GAP_PER_ROW_MS);
}

/** A row that has had a hit since its `crawledAt` moves up to that time and stays. Resolves to how many went. */
async function forget({ store, writer }: Context, entries: readonly IndexEntry[]): Promise<number> {
	const hits = await store.hits.read(entries.map(({ key }) => key));
	const writes = entries.map(({ key, time }, index): Write => ({
		key,
		change(stored) {
			const row = normalizeRow(key, stored);
			const lastHitAt = hits[index]?.lastHitAt ?? 0;
			const isIdle = row?.crawledAt === time && row.requestedAt === undefined;
			this.dropsPage = isIdle && lastHitAt <= time;
			if (!isIdle) return undefined;
			return this.dropsPage ? null : { ...row, crawledAt: lastHitAt };
		},
	}));
	await writer.write(writes);
	const forgotten = writes.filter(({ dropsPage }) => dropsPage).map(({ key }) => key);
	await store.hits.drop(forgotten);
	return forgotten.length;
}
