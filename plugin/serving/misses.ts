/** A miss, on the node that owns its row: it queues one render however many ask, and waits for that. */
import { stopsRendering } from '../../protocol/disk.ts';
import { hashText } from '../../protocol/hash.ts';
import { defineCommand } from '../cluster/commands.ts';
import { normalizeRow } from '../domain/row.ts';
import { requestMiss } from '../domain/transitions.ts';
import { backoffOf } from '../domain/miss.ts';
import type { Context } from '../sync/context.ts';
import type { Write } from '../sync/writer.ts';
import { servingOptionsOf } from './context.ts';
import { freshnessOf, lookUp, type Found, type Servable } from './look-up.ts';

/** `stored` was there without a render, on a node that had no copy yet. */
export type MissAnswer =
	| ({ state: 'stored' | 'rendered' } & Servable)
	| { state: 'failed'; retryAfterMs: number }
	| { state: 'pending' | 'overloaded' };

export const ANSWER_MISS = defineCommand({ name: 'answerMiss', run: answerMiss });

async function answerMiss(context: Context, { key, waitMs }: { key: string; waitMs: number }): Promise<MissAnswer> {
	const { memory, servingMemory, invalidations, clock } = context;
	const keyHash = hashText(key);
	const deadline = clock.monotonic() + waitMs;
	for (let hasWaited = false; ; hasWaited = true) {
		const revision = servingMemory!.revisionOf(keyHash);
		// The lease is read before the tables, or a result that commits in between would look like no render at all.
		const isLeased = memory.misses.awaitLease(key);
		if (invalidations.isBehind) await invalidations.refresh();
		const found = await lookUp(context, key);
		if (isServable(context, found)) return { ...found.servable, state: hasWaited ? 'rendered' : 'stored' };

		if (!isLeased && context.disk && stopsRendering(context.disk.status)) return { state: 'overloaded' };
		const { row } = found;
		const retryAfterMs = isLeased ? 0 : backoffOf(found.row, clock.now(), found.verdict);
		if (retryAfterMs > 0) return { state: 'failed', retryAfterMs };
		if (!isLeased && row?.requestedAt === undefined) {
			const hasEnded = hasWaited && (row === undefined || row.nextRenderTime > clock.now());
			if (hasEnded) return { state: 'failed', retryAfterMs: context.options().retryDelay };
			const [isQueued] = await queueMisses(context, [key], (again) => !isServable(context, again));
			if (!isQueued) return { state: 'overloaded' };
		}
		const isWritten = (): boolean => servingMemory!.revisionOf(keyHash) !== revision;
		if (clock.monotonic() >= deadline || !(await memory.misses.written.until(isWritten, deadline))) {
			return { state: 'pending' };
		}
	}
}

/** False for each key that found no room. `isWanted` is asked under the key's lock, where no result can overtake it. */
export async function queueMisses(
	context: Context,
	keys: readonly string[],
	isWanted?: (found: Found) => boolean,
): Promise<boolean[]> {
	const { memory, clock } = context;
	const { maxMisses } = servingOptionsOf(context);
	const [unwanted, reserved, refused] = [new Set<string>(), new Set<string>(), new Set<string>()];
	const toWrite = (key: string): Write => ({
		key,
		async prepare() {
			const found = isWanted && (await lookUp(context, key));
			if (found && (!isWanted(found) || backoffOf(found.row, clock.now(), found.verdict) > 0)) unwanted.add(key);
		},
		change(stored) {
			const row = normalizeRow(key, stored);
			const isUnderWay = row?.requestedAt !== undefined || memory.misses.awaitLease(key);
			if (unwanted.has(key) || isUnderWay || backoffOf(row, clock.now()) > 0) return undefined;
			if (!reserved.has(key)) (memory.misses.reserve(maxMisses) ? reserved : refused).add(key);
			return reserved.has(key) ? requestMiss(key, row, clock.now()) : undefined;
		},
	});
	try {
		await context.writer.write(keys.map(toWrite));
	} finally {
		memory.misses.release(reserved.size);
	}
	return keys.map((key) => reserved.has(key) || !refused.has(key));
}

function isServable(context: Context, found: Found): found is Found & { servable: Servable } {
	return freshnessOf(context, found.servable, context.clock.now()) !== undefined;
}
