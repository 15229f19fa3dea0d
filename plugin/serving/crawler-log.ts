/** The requests of crawlers: those that any node has saved, and the latest, which may be only in a node's memory. */
import { CRAWLERS } from '../../protocol/crawlers.ts';
import { toListCursor, type ListPosition } from '../../protocol/page-list.ts';
import { compilePattern } from '../../protocol/patterns.ts';
import { maskPasswords } from '../../protocol/secrets.ts';
import {
	MAX_CRAWLER_HISTORY_MS,
	resultsMeantBy,
	type CrawlerLog,
	type CrawlerLogFilter,
	type CrawlerRequest,
} from '../../protocol/serving.ts';
import { defineCommand, runOn } from '../cluster/commands.ts';
import type { NumberedRequest } from '../memory/index.ts';
import { pacer } from '../ports/clock.ts';
import type { Context } from '../sync/context.ts';
import {
	chunkKey,
	CHUNKS_PER_STREAM,
	SAVED_PREFIX,
	scanHistory,
	streamOf,
	type Chunk,
	type Saved,
} from './history-records.ts';

/** `value` is its time, and `key` tells it from others of that millisecond. */
interface Entry extends ListPosition {
	request: CrawlerRequest;
}

const READ_LATEST = defineCommand({
	name: 'readLatestRequests',
	run({ node, servingMemory }, filter: CrawlerLogFilter): Entry[] {
		const requests = (filter.crawler ? [filter.crawler] : CRAWLERS).flatMap((name) => servingMemory!.log.read(name));
		return latest(selectorOf(filter)(node, requests), filter.limit);
	},
});

export async function readCrawlerLog(context: Context, asked: CrawlerLogFilter): Promise<CrawlerLog> {
	const { memory, clock, node: self } = context;
	// One more than is shown tells whether the list goes on.
	const filter = { since: clock.now() - MAX_CRAWLER_HISTORY_MS, ...asked, limit: asked.limit + 1 };
	const nodes = [...new Set([self, ...(memory.cluster.view?.fleet.map(({ hostname }) => hostname) ?? [])])];
	const logs = await Promise.all(nodes.map((node) => runOn(context, node, READ_LATEST, filter).catch(() => undefined)));
	const entries = await withSaved(
		context,
		filter,
		logs.flatMap((log) => log ?? []),
	);
	return {
		requests: entries.slice(0, asked.limit).map(({ request }) => request),
		next: entries.length > asked.limit ? toListCursor(entries[asked.limit - 1]) : null,
		unreachable: nodes.filter((_, index) => logs[index] === undefined),
	};
}

/** Reads each stream backwards, until its requests are too old to make the list. */
async function withSaved({ store, clock }: Context, filter: CrawlerLogFilter, found: Entry[]): Promise<Entry[]> {
	const { crawler, result, since = 0, limit } = filter;
	const select = selectorOf(filter);
	const streams = (crawler ? [crawler] : CRAWLERS).flatMap((name) =>
		resultsMeantBy(result).map((one) => streamOf(name, one)),
	);
	const pace = pacer(clock);
	let best = latest(found, limit);
	for await (const [savedKey, { chunks }] of scanHistory<Saved>(store, SAVED_PREFIX)) {
		const node = savedKey.slice(SAVED_PREFIX.length);
		for (const [stream, newest] of Object.entries(chunks).filter(([name]) => streams.includes(name))) {
			for (let number = newest; number >= 0 && number > newest - CHUNKS_PER_STREAM; number--) {
				const [chunk] = (await store.history.read([chunkKey(node, stream, number)])) as (Chunk | undefined)[];
				if (!chunk) break;
				const selected = select(node, chunk);
				if (selected.length > 0) best = latest([...best, ...selected], limit);
				await pace();
				if (chunk.at(-1)!.at < (best[limit - 1]?.value ?? since)) break;
			}
		}
	}
	return best;
}

function selectorOf(filter: CrawlerLogFilter): (node: string, requests: readonly NumberedRequest[]) => Entry[] {
	const { result, match, status, since = 0, until = Infinity, after } = filter;
	const results = resultsMeantBy(result);
	const matches = match === undefined ? (): boolean => true : compilePattern(match);
	return (node, requests) =>
		requests
			.filter(({ at, result }) => at >= since && at < until && results.includes(result))
			.filter((request) => request.status === (status ?? request.status) && matches(request.url))
			.map(({ sequence, ...request }) => ({
				value: request.at,
				key: `${node} ${request.crawler} ${String(sequence).padStart(10, '0')}`,
				request: { ...request, url: maskPasswords(request.url), node },
			}))
			.filter((entry) => !after || latestFirst(entry, after) > 0);
}

/** A request that is both in memory and saved is listed once. */
function latest(entries: readonly Entry[], limit: number): Entry[] {
	return entries
		.toSorted(latestFirst)
		.filter((entry, index, sorted) => index === 0 || latestFirst(entry, sorted[index - 1]) !== 0)
		.slice(0, limit);
}

function latestFirst(one: ListPosition, other: ListPosition): number {
	return other.value - one.value || (one.key > other.key ? -1 : Number(one.key < other.key));
}
