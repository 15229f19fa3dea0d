/** Tasks for the load of results with pages. */
import { batchesOf } from '../../../protocol/batches.ts';
import { toJobId } from '../../../plugin/domain/job-id.ts';
import type { Row } from '../../../plugin/domain/row.ts';
import { harperTable, inTransaction } from '../../../plugin/harper/api.ts';
import { createBlob } from '../../../plugin/harper/blobs.ts';
import { completeJobs } from '../../../plugin/jobs/complete-jobs.ts';
import { headOf } from '../../../plugin/ports/page-store.ts';
import { check, checkCount } from './measuring.ts';
import { fractionOf, idsFrom, keyOf, QUIET_MS, rowAt } from './rows.ts';
import { gzippedPage, readPage, SMALL_PAGE_BYTES, type PageFolder } from './sample-pages.ts';
import { putRows, PUTS_PER_TRANSACTION, type Site } from './site.ts';

const JOBS_PER_CLAIM = 100;

/** Replaces each of these pages with a put that reads nothing. Its blob is made as the plugin's are, so it is as durable. */
export async function putPages(
	_site: Site,
	{
		folder,
		start,
		end,
		version,
		atOnce,
	}: { folder: PageFolder; start: number; end: number; version: number; atOnce: number },
): Promise<void> {
	const table = harperTable('render_pages', 'RenderedPage');
	const ids = idsFrom(start, end).values();
	const putAll = async (): Promise<void> => {
		for (const id of ids) {
			const head = { cacheKey: keyOf(id), statusCode: 200, headers: '{}', encoding: 'gzip', renderedAt: Date.now() };
			const record = { ...head, content: createBlob(readPage(folder, id, version)) };
			await inTransaction(table, async (context) => table.put(record.cacheKey, record, context));
		}
	};
	await Promise.all(idsFrom(0, atOnce).map(putAll));
}

/** Moves waiting rows with puts that read nothing, 500 to a transaction. */
export function putBareRows(site: Site, { start, end }: { start: number; end: number }): Promise<void> {
	const dueAt = (id: number): number => Date.now() + Math.floor(QUIET_MS * (1 + fractionOf(id, 'due')));
	return putRows(
		site,
		idsFrom(start, end).map((id) => rowAt(id, dueAt(id))),
	);
}

/** Makes the first rows due through the plugin's own writer, so that each keeps its history. */
export async function makeDue(site: Site, end: number, start = 0): Promise<void> {
	const { writer } = (await site.supervisor().whenReady()).context;
	const nextRenderTime = Date.now();
	await writer.write(
		idsFrom(start, end).map((id) => ({
			key: keyOf(id),
			change: (row) => ({ ...rowAt(id, nextRenderTime), ...(row as Row), nextRenderTime }),
		})),
	);
}

/** Makes these rows due, claims them and stores a page for each, as `job_result` does once it has read its request. */
export async function renderSmallPages(
	site: Site,
	{ start, end, version }: { start: number; end: number; version: number },
): Promise<void> {
	const { context } = await site.supervisor().whenReady();
	const headers = { 'content-type': 'text/html; charset=utf-8', 'content-encoding': 'gzip' };
	const result = {
		outcome: 'rendered' as const,
		statusCode: 200,
		headers,
		content: gzippedPage(version, SMALL_PAGE_BYTES),
	};
	await makeDue(site, end, start);
	for (let left = end - start; left > 0;) {
		const grants = await context.claims.claim({ limit: Math.min(left, JOBS_PER_CLAIM), waitMs: 30_000 });
		check(grants.length > 0, 'a due row was not granted');
		const results = grants.map(({ token, key }) => ({ ...result, id: toJobId(token, key) }));
		const statuses = await completeJobs(context, results);
		checkCount('accepted results', statuses.filter((status) => status === 'accepted').length, grants.length);
		left -= grants.length;
	}
}

/** Stores copies of the row and the page that the first render left. That costs a fraction of a result for each. */
export async function copySmallPages(site: Site, { start, end }: { start: number; end: number }): Promise<void> {
	const { store } = (await site.supervisor().whenReady()).context;
	const [[row], page] = [await store.schedule.read([keyOf(0)]), await store.pages.read(keyOf(0))];
	const [head, content] = [headOf(page!), await page!.readContent()];
	for (const ids of batchesOf(idsFrom(start, end), PUTS_PER_TRANSACTION)) {
		const dueAt = (id: number): number => Date.now() + Math.floor(QUIET_MS * (1 + fractionOf(id, 'due')));
		await putRows(
			site,
			ids.map((id) => ({ ...(row as Row), ...rowAt(id, dueAt(id)) })),
		);
		await Promise.all(ids.map((id) => store.pages.write(keyOf(id), head, content)));
	}
}

/** One cache serves all of RocksDB's databases, and its write buffers are charged to it. */
export async function blockCacheBytes({ harperTable: table }: Site): Promise<number> {
	const store = table?.primaryStore as { getDBIntProperty?(name: string): number } | undefined;
	return store?.getDBIntProperty?.('rocksdb.block-cache-usage') ?? 0;
}
