/** Deletes the verdicts that have ended, and the hits of pages that have no row any more. */
import { DAY_MS, MINUTE_MS } from '../../protocol/limits.ts';
import { normalizeRow, type StoredRow } from '../domain/row.ts';
import { endOfVerdict } from '../domain/verdict.ts';
import { paced, SLOW_REST_MS } from '../ports/clock.ts';
import type { StoredVerdict } from '../domain/page.ts';
import type { Context } from '../sync/context.ts';

const RECORDS_PER_READ = 100;
const GAP_PER_RECORD_MS = 5;

type HasEnded<Value> = (key: string, value: Value, row: StoredRow | undefined) => boolean;

export function dropEndedVerdicts(context: Context, signal: AbortSignal): Promise<number> {
	const hasEnded: HasEnded<StoredVerdict> = (key, verdict, stored) => {
		const row = normalizeRow(key, stored);
		// A verdict that waits for its retry stays for as long as the row is failing.
		if (!verdict.isConfirmed && row?.failingSince !== undefined) return false;
		return endOfVerdict(verdict, row) <= context.clock.now();
	};
	return visitVerdicts(context, hasEnded, (key) => context.store.verdicts.drop([key]), SLOW_REST_MS, signal);
}

/** Visits this node's verdicts that have ended, each under its key's lock. */
export function visitVerdicts(
	context: Context,
	hasEnded: HasEnded<StoredVerdict>,
	visit: (key: string, verdict: StoredVerdict) => Promise<void>,
	restMs = 0,
	signal?: AbortSignal,
): Promise<number> {
	const { verdicts } = context.store;
	// The verdict is read again under the key's lock, so that a new one is left alone.
	const visitIfEnded = async (key: string, row: StoredRow | undefined): Promise<void> => {
		const [verdict] = await verdicts.read([key]);
		if (verdict && hasEnded(key, verdict, row)) await visit(key, verdict);
	};
	const pages = paced(context.clock, verdicts.scan(RECORDS_PER_READ), restMs, signal);
	return sweepStore(context, pages, hasEnded, (keys) => context.writer.underLocks(keys, visitIfEnded));
}

export function dropOrphanHits(context: Context, signal: AbortSignal): Promise<number> {
	const { hits } = context.store;
	const pages = paced(context.clock, hits.scan(RECORDS_PER_READ), SLOW_REST_MS, signal);
	const hasEnded: HasEnded<unknown> = (_key, _hits, row) => row === undefined;
	return sweepStore(context, pages, hasEnded, (keys) => hits.drop(keys));
}

/** Resolves to how long to sleep before the next pass. */
async function sweepStore<Value>(
	{ memory, store }: Context,
	pages: AsyncIterable<[key: string, value: Value][]>,
	hasEnded: HasEnded<Value>,
	drop: (keys: string[]) => Promise<void>,
): Promise<number> {
	let kept = 0;
	for await (const page of pages) {
		const own = memory.cluster.onlyOwned(page, ([key]) => key);
		const rows = await store.schedule.read(own.map(([key]) => key));
		const ended = own.filter(([key, value], index) => hasEnded(key, value, rows[index])).map(([key]) => key);
		await drop(ended);
		kept += page.length - ended.length;
	}
	return Math.min(DAY_MS, Math.max(MINUTE_MS, kept * GAP_PER_RECORD_MS));
}
