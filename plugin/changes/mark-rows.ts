import { hostOfKey } from '../../protocol/cache-key.ts';
import { headStartOf, markChanged, oneOffRow } from '../domain/change.ts';
import { normalizeRow, type Row } from '../domain/row.ts';
import { ruleForKey } from '../domain/rules.ts';
import type { Context } from '../sync/context.ts';
import type { Write } from '../sync/writer.ts';

/** Makes each page owe a check for a change at its time. */
export async function markRows(context: Context, changedAt: ReadonlyMap<string, number>): Promise<void> {
	const { store, memory, writer, clock, options } = context;
	const keys = [...changedAt.keys()].filter((key) => hostOfKey(key) && !ruleForKey(options(), key)?.exclude);
	const hits = await store.hits.read(keys);
	const headStarts = new Map(keys.map((key, index) => [key, headStartOf(hits[index], clock.now())]));
	const mark = (row: Row | undefined): Row | undefined =>
		row &&
		markChanged(row, {
			at: changedAt.get(row.cacheKey)!,
			headStart: headStarts.get(row.cacheKey),
			leasedAt: memory.leases.view(row.cacheKey)?.grantedAt,
			now: clock.now(),
		});

	const withoutRow = new Set<string>();
	const toWrite = (key: string): Write => ({
		key,
		change(stored) {
			if (!stored) withoutRow.add(key);
			return mark(normalizeRow(key, stored));
		},
	});
	await writer.write(keys.toSorted((one, other) => headStarts.get(other)! - headStarts.get(one)!).map(toWrite));

	// The page is read under its lock, or one that has just been removed would come back.
	const toOneOff = (key: string): Write => {
		let isStored = false;
		return {
			key,
			prepare: async () => void (isStored = (await store.pages.read(key)) !== undefined),
			change: (stored) => mark(!stored && isStored ? oneOffRow(key, clock.now()) : normalizeRow(key, stored)),
		};
	};
	await writer.write([...withoutRow].map(toOneOff));
}
