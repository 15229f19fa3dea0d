/** Pages outlive their rows when a one-off ends or a row is deleted from outside. They stay readable until dropped. */
import type { DroppedPages } from '../../protocol/pages.ts';
import type { Context } from '../sync/context.ts';

const KEYS_PER_READ = 500;
/** A few seconds of work, so that a request ends well inside any caller's timeout. */
const KEYS_PER_DROP = 50_000;

/** Drops this node's pages that have no row, in order of key. */
export async function dropOrphanPages({ memory, store, writer }: Context, after?: string): Promise<DroppedPages> {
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
		const rows = await store.schedule.read(owned);
		const orphans = owned.filter((_, index) => rows[index] === undefined);
		await writer.underLocks(orphans, dropIfOrphaned);
		scanned += keys.length;
		if (scanned >= KEYS_PER_DROP) return { dropped, next: keys.at(-1)! };
	}
	return { dropped, next: null };
}
