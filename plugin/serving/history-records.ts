/** The records of what crawlers got. Each node writes only its own, and the cluster shares them all. */
import type { Crawler } from '../../protocol/crawlers.ts';
import { HOUR_MS } from '../../protocol/limits.ts';
import {
	KEPT_PER_CRAWLER,
	RESULT_GROUP_NAMES,
	RESULT_GROUPS,
	SERVING_RESULTS,
	type ServingCounts,
	type ServingResult,
} from '../../protocol/serving.ts';
import type { CrawlerReading, HistogramReading, NumberedRequest } from '../memory/index.ts';
import type { Store } from '../ports/store.ts';

/** How much of a node's memory is in the table. It is committed with what it speaks of, so nothing is counted twice. */
export interface Saved {
	/** When that memory was made. */
	since: number;
	readings: CrawlerReading[];
	/** The sequence number of each crawler's next request. */
	cursors: Partial<Record<Crawler, number>>;
	/** For each stream, the number of the chunk that is being filled. */
	chunks: Record<string, number>;
}

/** In order of arrival. */
export type Chunk = NumberedRequest[];

export const REQUESTS_PER_CHUNK = 200;
/** A stream's chunks take turns in this many records, which bounds the log. One of them is being filled. */
export const CHUNKS_PER_STREAM = KEPT_PER_CRAWLER / REQUESTS_PER_CHUNK + 1;

export const SAVED_PREFIX = 'saved ';
export const HOUR_PREFIX = 'hour ';

/** Each crawler and group of results has a stream, so a flood of hits pushes out no miss. */
export function streamOf(crawler: Crawler, result: ServingResult): string {
	return `${crawler} ${RESULT_GROUP_NAMES.find((group) => RESULT_GROUPS[group].includes(result))}`;
}

export function chunkKey(node: string, stream: string, chunk: number): string {
	return `log ${node} ${stream} ${chunk % CHUNKS_PER_STREAM}`;
}

/** Keys sort by time. The record holds the hour's `CrawlerReading`s. */
export function hourKey(time: number, node: string): string {
	return `${HOUR_PREFIX}${String(Math.floor(time / HOUR_MS)).padStart(8, '0')} ${node}`;
}

export function timeOfHourKey(key: string): number {
	return Number.parseInt(key.slice(HOUR_PREFIX.length)) * HOUR_MS;
}

/** The records with this prefix, from a key on. */
export async function* scanHistory<Value>(
	{ history }: Store,
	prefix: string,
	afterKey = prefix,
): AsyncIterable<[key: string, value: Value]> {
	for await (const page of history.scan(20, afterKey)) {
		for (const entry of page) {
			if (!entry[0].startsWith(prefix)) return;
			yield entry as [string, Value];
		}
	}
}

/** With a `sign` of -1, `others` are taken away. */
export function addReadings(
	readings: readonly CrawlerReading[],
	others: readonly CrawlerReading[],
	sign = 1,
): CrawlerReading[] {
	const add = (one: HistogramReading, other: HistogramReading): HistogramReading => ({
		bounds: one.bounds,
		counts: one.counts.map((count, bucket) => count + sign * other.counts[bucket]),
		sum: one.sum + sign * other.sum,
	});
	const totals = new Map(readings.map((reading) => [reading.crawler, reading]));
	for (const other of others) {
		const one = totals.get(other.crawler);
		const counts = SERVING_RESULTS.map((result) => [result, (one?.counts[result] ?? 0) + sign * other.counts[result]]);
		totals.set(other.crawler, {
			crawler: other.crawler,
			counts: Object.fromEntries(counts) as ServingCounts,
			lastSeenAt: Math.max(one?.lastSeenAt ?? 0, other.lastSeenAt),
			missWaitSeconds: one ? add(one.missWaitSeconds, other.missWaitSeconds) : other.missWaitSeconds,
			ageSeconds: one ? add(one.ageSeconds, other.ageSeconds) : other.ageSeconds,
		});
	}
	return [...totals.values()].filter(({ counts }) => Object.values(counts).some((count) => count > 0));
}
