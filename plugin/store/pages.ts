import { batchesOf } from '../core/batches.ts';
import { harperTable, inTransaction, type HarperTable } from './harper-api.ts';

/** All that is kept of a render but its content. */
export interface PageHead {
	statusCode: number;
	/** The replayable headers, as the renderer gave them. */
	headers: Record<string, string>;
	encoding: string;
	/** Of the status and the decoded content. */
	digest: string;
	etag: string;
	modifiedAt: number;
	renderedAt: number;
}

export interface StoredPage extends PageHead {
	/** To be called at once: Harper deletes a blob soon after its record is replaced. */
	readContent(): Promise<Buffer>;
}

const harper = globalThis as unknown as { createBlob(content: Uint8Array, options: object): Blob };
const DROPS_PER_TRANSACTION = 250;

function pageTable(): HarperTable {
	return harperTable('render_pages', 'RenderedPage');
}

export async function readPage(cacheKey: string): Promise<StoredPage | undefined> {
	const table = pageTable();
	const record = await inTransaction(table, async (context) => table.get(cacheKey, context));
	if (!record) return undefined;
	return {
		statusCode: Number(record.statusCode),
		headers: JSON.parse(String(record.headers)) as Record<string, string>,
		encoding: String(record.encoding),
		digest: String(record.digest),
		etag: String(record.etag),
		modifiedAt: Number(record.modifiedAt),
		renderedAt: Number(record.renderedAt),
		readContent: async () => Buffer.from(await (record.content as Blob).arrayBuffer()),
	};
}

export async function writePage(cacheKey: string, head: PageHead, bytes: Uint8Array): Promise<void> {
	const table = pageTable();
	// By default Harper commits the record first, and a crash would leave it pointing at half a file.
	const content = harper.createBlob(bytes, { saveBeforeCommit: true, flush: true });
	// Harper replicates a blob's enumerable fields, and this one can stall a peer that is catching up (HarperFast/harper#1640).
	Object.defineProperty(content, 'saveBeforeCommit', { enumerable: false });
	const record = { cacheKey, ...head, headers: JSON.stringify(head.headers), content };
	await inTransaction(table, async (context) => table.put(cacheKey, record, context));
}

/** Deletes the stored pages of these keys. A key without one costs only a read. */
export async function dropPages(cacheKeys: readonly string[]): Promise<void> {
	const table = pageTable();
	for (const batch of batchesOf([...new Set(cacheKeys)], DROPS_PER_TRANSACTION)) {
		await inTransaction(table, async (context) => {
			for (const key of batch) if (await table.get(key, context)) await table.delete(key, context);
		});
	}
}
