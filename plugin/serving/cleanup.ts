/** Deletes the verdicts that have ended, and the hits of pages that have no row any more. */
import { DAY_MS, MINUTE_MS } from '../../protocol/limits.ts';
import { normalizeRow, type StoredRow } from '../domain/row.ts';
import { endOfVerdict } from '../domain/verdict.ts';
import { pacer } from '../ports/clock.ts';
import type { StoredVerdict } from '../domain/page.ts';
import type { KeyedStore } from '../ports/store.ts';
import type { Context } from '../sync/context.ts';
import type { Write, Writer } from '../sync/writer.ts';

const RECORDS_PER_READ = 100;
/** A pass takes about a twentieth of its thread's time while it runs. */
const SLEEP_MS = 80;
const GAP_PER_RECORD_MS = 5;

export function dropEndedVerdicts(context: Context, writer: Writer, signal: AbortSignal): Promise<number> {
	const { store, clock } = context;
	const hasEnded = (key: string, verdict: StoredVerdict | undefined, stored: StoredRow | undefined): boolean => {
		const row = normalizeRow(key, stored);
		// A verdict that waits for its retry stays for as long as the row is failing.
		if (!verdict || (!verdict.isConfirmed && row?.failingSince !== undefined)) return false;
		return endOfVerdict(verdict, row) <= clock.now();
	};
	// The verdict is read again under the key's lock, so that a new one is left alone.
	const toDrop = (key: string): Write => ({
		key,
		async prepare(stored) {
			if (hasEnded(key, (await store.verdicts.read([key]))[0], stored)) await store.verdicts.drop([key]);
		},
		change: () => undefined,
	});
	return sweepStore(context, store.verdicts, hasEnded, (keys) => writer.write(keys.map(toDrop)), signal);
}

export function dropOrphanHits(context: Context, signal: AbortSignal): Promise<number> {
	const { hits } = context.store;
	const hasEnded = (_key: string, _hits: unknown, row: StoredRow | undefined): boolean => row === undefined;
	return sweepStore(context, hits, hasEnded, (keys) => hits.drop(keys), signal);
}

/** Resolves to how long to sleep before the next pass. */
async function sweepStore<Value>(
	{ memory, store, clock }: Context,
	records: KeyedStore<Value>,
	hasEnded: (key: string, value: Value, row: StoredRow | undefined) => boolean,
	drop: (keys: string[]) => Promise<void>,
	signal: AbortSignal,
): Promise<number> {
	const pace = pacer(clock, SLEEP_MS);
	let kept = 0;
	for await (const page of records.scan(RECORDS_PER_READ)) {
		const own = memory.cluster.onlyOwned(page, ([key]) => key);
		const rows = await store.schedule.read(own.map(([key]) => key));
		const ended = own.filter(([key, value], index) => hasEnded(key, value, rows[index])).map(([key]) => key);
		await drop(ended);
		kept += page.length - ended.length;
		await pace();
		signal.throwIfAborted();
	}
	return Math.min(DAY_MS, Math.max(MINUTE_MS, kept * GAP_PER_RECORD_MS));
}
