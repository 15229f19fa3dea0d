/** Pages outlive their rows when a one-off ends or a row is deleted from outside. They stay readable until dropped. */
import type { DroppedPages } from '../../protocol/pages.ts';
import type { Context } from '../sync/context.ts';
import type { Writer } from '../sync/writer.ts';

/** Background passes take about a twentieth of their thread's time while they run. */
export const SLEEP_MS = 80;
const KEYS_PER_READ = 500;
/** A few seconds of work, so that a request ends well inside any caller's timeout. */
const KEYS_PER_DROP = 50_000;

/** Drops this node's pages that have no row, in order of key. */
export async function dropOrphanPages(context: Context, writer: Writer, after?: string): Promise<DroppedPages> {
	const { memory, store } = context;
	let dropped = 0;
	let scanned = 0;
	// Under the key's lock, so that a page that has just been scheduled and rendered is not dropped.
	const dropIfOrphaned = async (key: string, row: unknown): Promise<void> => {
		if (row !== undefined) return;
		await store.pages.drop([key]);
		dropped++;
	};
	for await (const keys of store.pages.scanKeys(KEYS_PER_READ, after)) {
		const owned = memory.cluster.onlyOwned(keys, (key) => key);
		const orphans = await withoutRow(context, owned);
		await writer.write(
			orphans.map((key) => ({ key, prepare: (row) => dropIfOrphaned(key, row), change: () => undefined })),
		);
		scanned += keys.length;
		if (scanned >= KEYS_PER_DROP) return { dropped, next: keys.at(-1)! };
	}
	return { dropped, next: null };
}

async function withoutRow({ store }: Context, keys: readonly string[]): Promise<string[]> {
	const rows = await store.schedule.read(keys);
	return keys.filter((_, index) => rows[index] === undefined);
}
