/** A walk changes many rows in the background, a step at a time, so that it can be resumed after a crash. */
import { hostOfKey } from '../../protocol/cache-key.ts';
import type { Row, StoredRow } from '../domain/row.ts';
import { pacer } from '../ports/clock.ts';
import type { Context } from './context.ts';
import { scanMatching, type KeyedRow } from './scan-matching.ts';
import type { Write } from './writer.ts';

/** Gives the row to store, or undefined to leave it. It is asked once during the scan, and again under the key's lock. */
export type RowEdit = (key: string, stored: StoredRow) => Row | undefined;

export interface WalkStep {
	/** The key to go on after, or null at the end of the table. */
	next: string | null;
	changedKeys: string[];
}

/** A crash loses about this much work, and another walk waits this long for its turn. */
export const STEP_MS = 500;
/** As many as the writer commits at once. More would keep results waiting behind them. */
const WRITES_AT_ONCE = 500;

/** Edits the rows of this node that follow `after`. The patterns only narrow the scan: `edit` also gets other rows. */
export function walkRows(
	context: Context,
	patterns: readonly string[],
	after: string,
	edit: RowEdit,
): Promise<WalkStep> {
	return editRows(context, scanMatching(context.store.schedule, patterns, after), edit);
}

/** One step through any pages of rows. */
export async function editRows(
	{ memory, clock, writer }: Context,
	pages: AsyncIterable<KeyedRow[]>,
	edit: RowEdit,
): Promise<WalkStep> {
	const deadline = clock.monotonic() + STEP_MS;
	const pace = pacer(clock);
	const changed = new Set<string>();
	const toWrite = (key: string): Write => ({
		key,
		change(stored) {
			const row = stored && edit(key, stored);
			if (row) changed.add(key);
			return row;
		},
	});
	let writes: Write[] = [];
	let next: string | null = null;
	for await (const page of pages) {
		for (const [key, stored] of memory.cluster.onlyOwned(page, ([key]) => key)) {
			if (edit(key, stored) && hostOfKey(key) !== undefined) writes.push(toWrite(key));
		}
		if (writes.length >= WRITES_AT_ONCE) {
			await writer.write(writes);
			writes = [];
		}
		if (clock.monotonic() > deadline) {
			[next] = page[page.length - 1];
			break;
		}
		await pace();
	}
	await writer.write(writes);
	return { next, changedKeys: [...changed] };
}
