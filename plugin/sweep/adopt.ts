/** Adopts the rows of the stock prerender plugin from 0.66 on, which have one key, the bare URL, for all devices. */
import { groupBy } from '../../protocol/batches.ts';
import { toCacheKey } from '../../protocol/cache-key.ts';
import { askPeer } from '../cluster/row-calls.ts';
import { rankNodes } from '../domain/ownership.ts';
import { normalizeRow, type Row, type StoredRow } from '../domain/row.ts';
import { normalHashOf, type RuleOptions } from '../domain/rules.ts';
import type { Context } from '../sync/context.ts';
import type { Write } from '../sync/writer.ts';

/** Replaces each row by one for each of `deviceTypes`. It is deleted last, so a crash in between loses nothing. */
export async function splitByDevice(context: Context, urls: readonly string[]): Promise<void> {
	if (urls.length === 0) return;
	const options = context.options();
	const bareRows = await context.store.schedule.read(urls);
	const rows = urls.flatMap((url, index) =>
		options.deviceTypes.flatMap((deviceType) => deviceRow(options, toCacheKey(url, deviceType), bareRows[index]) ?? []),
	);
	await storeAtOwners(context, rows);
	await context.writer.write(urls.map((url, index) => deleteUnlessRescheduled(url, bareRows[index])));
}

function deviceRow(options: RuleOptions, key: string, bare: StoredRow | undefined): Row | undefined {
	const row = normalizeRow(key, bare);
	return row && { ...row, normalHash: normalHashOf(options, key) };
}

async function storeAtOwners(context: Context, rows: readonly Row[]): Promise<void> {
	const { memory, node, peers } = context;
	const owners = memory.cluster.view?.owners ?? [];
	for (const [owner, owned] of groupBy(rows, ({ cacheKey }) => rankNodes(cacheKey, owners)[0] ?? node)) {
		if (peers && owner !== node) await askPeer(context, owner, { offeredRows: owned });
		else await context.writer.write(owned.map(createOrAdvance));
	}
}

/** A device that has a row already keeps it, and is due at the earlier of the two times. */
function createOrAdvance(row: Row): Write {
	return {
		key: row.cacheKey,
		change(stored) {
			const existing = normalizeRow(row.cacheKey, stored);
			if (!existing) return row;
			const nextRenderTime = Math.min(existing.nextRenderTime, row.nextRenderTime);
			if (existing.oneOff) return { ...row, nextRenderTime };
			return nextRenderTime === existing.nextRenderTime ? undefined : { ...existing, nextRenderTime };
		},
	};
}

/** A row that was written again meanwhile stays, and the change feed brings it back here. */
function deleteUnlessRescheduled(key: string, adopted: StoredRow | undefined): Write {
	const wasAdopted = normalizeRow(key, adopted) !== undefined;
	return {
		key,
		change: (stored) => (wasAdopted && stored?.nextRenderTime === adopted?.nextRenderTime ? null : undefined),
	};
}
