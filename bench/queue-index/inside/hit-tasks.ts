/** Tasks for a corpus that crawlers have visited. */
import { setTimeout as sleep } from 'node:timers/promises';
import { splitCacheKey } from '../../../protocol/cache-key.ts';
import { batchesOf } from '../../../protocol/batches.ts';
import { compilePattern } from '../../../protocol/patterns.ts';
import { currentRuntime } from '../../../plugin/app/runtime.ts';
import { harperTable } from '../../../plugin/harper/api.ts';
import { PageServer } from '../../../plugin/serving/page-server.ts';
import { check, checkCount, timeMs } from './measuring.ts';
import { render } from './queue-tasks.ts';
import { idOf, idsFrom, keyOf, rowOfPass, type CorpusShape } from './rows.ts';
import { putRows, PUTS_PER_TRANSACTION, type Site } from './site.ts';

/** One page in this many has hits. They fall with its number, which has nothing to do with its key or its cadence. */
const HIT_EVERY = 11;
const GRANTS_PER_SECOND = 1000;
const JOBS_PER_CLAIM = 50;

/** The pages with hits lie all over the corpus, due or not. `rank` counts from 0. */
function idAtRank(rank: number, { rows }: CorpusShape): number {
	const count = Math.floor(rows / HIT_EVERY);
	return ((rank * 1_000_003) % count) * HIT_EVERY;
}

/** While it is off, requests are neither counted nor logged, and so no history is saved. */
export async function setCrawlerHistory(_site: Site, isOn: boolean): Promise<void> {
	const { pageServer } = currentRuntime();
	pageServer.record = isOn ? PageServer.prototype.record : (): void => undefined;
}

/** By Zipf's law. A corpus that has them already is left alone. */
export async function addHits(site: Site, shape: CorpusShape): Promise<void> {
	const { hits } = (await site.supervisor().whenReady()).context.store;
	const ranks = idsFrom(0, Math.floor(shape.rows / HIT_EVERY));
	if ((await hits.read([keyOf(idAtRank(ranks.length - 1, shape))]))[0]) return;
	const times = { firstHitAt: shape.madeAt, lastHitAt: shape.madeAt };
	for (const batch of batchesOf(ranks, PUTS_PER_TRANSACTION)) {
		await hits.write(
			batch.map((rank) => [
				keyOf(idAtRank(rank, shape)),
				{ hits: Math.ceil((10 * shape.rows) / (rank + 1)), ...times },
			]),
		);
	}
}

/** Milliseconds to read every row through Harper's store, and match it or read its hits, with no pause and no sorting. */
export async function readEveryRow(_site: Site, { rows, match }: { rows: number; match?: string }): Promise<number> {
	const hits = harperTable('render_hits', 'PageHits').primaryStore!;
	const matches = compilePattern(match ?? '*');
	let count = 0;
	const durationMs = await timeMs(() => {
		for (const { key, value } of harperTable('render_schedule', 'RenderSchedule').primaryStore!.getRange({
			start: '',
		})) {
			if (value && (match ? matches(splitCacheKey(String(key)).url) : hits.getEntry(String(key)) !== null)) count++;
		}
	});
	checkCount('rows read', count, rows);
	return durationMs;
}

/** Renders at a steady rate, from now until the most-hit hundredth of all pages has been granted. Resolves to the grants. */
export async function grantsUntilMostHit(site: Site, shape: CorpusShape): Promise<number> {
	const scheduler = await site.supervisor().whenReady();
	const wanted = new Set(idsFrom(0, Math.ceil(shape.rows / 100)).map((rank) => idAtRank(rank, shape)));
	const startedAt = performance.now();
	const limit = Math.ceil(Math.min(JOBS_PER_CLAIM, wanted.size / 20));
	let count = 0;
	while (wanted.size > 0) {
		await sleep(startedAt + ((count + limit) * 1000) / Math.min(GRANTS_PER_SECOND, 20 * limit) - performance.now());
		const grants = await scheduler.context.claims.claim({ limit });
		for (const { key } of grants) {
			if (wanted.size > 0) count++;
			wanted.delete(idOf(key));
		}
		check(count < shape.rows / 10, 'the most-hit pages are not among the first tenth of the grants');
		await render(scheduler, grants);
	}
	return count;
}

/** Writes again the rows that an invalidation has reached. */
export async function unmarkRows(site: Site, shape: CorpusShape): Promise<void> {
	const { schedule } = (await site.supervisor().whenReady()).context.store;
	for await (const page of schedule.scanRows(10_000)) {
		const marked = page.filter(([, row]) => row.invalidatedAt ?? row.renderGrantedAt);
		await putRows(
			site,
			marked.map(([key]) => rowOfPass(idOf(key), shape.churn, shape)),
		);
	}
}
