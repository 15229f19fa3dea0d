import type { Explanation } from '../../protocol/explain.ts';
import { SECOND_MS } from '../../protocol/limits.ts';
import { maskPasswords } from '../../protocol/secrets.ts';
import {
	SERVING_RESULTS,
	type Distribution,
	type ServingCounts,
	type ServingStatus,
	type ServingTotals,
} from '../../protocol/serving.ts';
import type { Row } from '../domain/row.ts';
import type { CrawlerReading, HistogramReading } from '../memory/index.ts';
import { endOfVerdict } from '../domain/verdict.ts';
import type { Context } from '../sync/context.ts';

/** Null while serving is off. */
export function readServingStatus({ memory, servingMemory, options }: Context): ServingStatus | null {
	if (!servingMemory || !options().serving) return null;
	const { since, discovered, countedAt } = servingMemory.totals;
	return {
		since,
		...sumUp(servingMemory.meters.read()),
		waitingMisses: memory.misses.count,
		discovered: countedAt > 0 ? discovered : null,
	};
}

export function totalCounts(readings: readonly CrawlerReading[]): ServingCounts {
	const totals = SERVING_RESULTS.map((result) => [result, sum(readings.map(({ counts }) => counts[result]))]);
	return Object.fromEntries(totals) as ServingCounts;
}

export function sumUp(readings: readonly CrawlerReading[]): Omit<ServingTotals, 'since'> {
	return {
		requests: totalCounts(readings),
		missWait: distributionOf(readings.map(({ missWaitSeconds }) => missWaitSeconds)),
		age: distributionOf(readings.map(({ ageSeconds }) => ageSeconds)),
		crawlers: readings
			.toSorted((one, other) => sum(Object.values(other.counts)) - sum(Object.values(one.counts)))
			.map(({ crawler, counts, lastSeenAt, missWaitSeconds, ageSeconds }) => ({
				crawler,
				...counts,
				lastSeenAt,
				missWait: distributionOf([missWaitSeconds]),
				age: distributionOf([ageSeconds]),
			})),
	};
}

export type ServingFacts = Pick<Explanation, 'hits' | 'lastHitAt' | 'verdict'>;

export async function explainServing(
	{ store, clock }: Context,
	key: string,
	row: Row | undefined,
): Promise<ServingFacts> {
	const [[hits], [stored]] = await Promise.all([store.hits.read([key]), store.verdicts.read([key])]);
	const facts = { hits: hits?.hits ?? 0, lastHitAt: hits?.lastHitAt ?? null };
	if (!stored || endOfVerdict(stored, row) <= clock.now()) return { ...facts, verdict: null };
	const { statusCode, headers, at, isConfirmed, reason } = stored;
	const location = headers.location === undefined ? null : maskPasswords(headers.location);
	return { ...facts, verdict: { statusCode, location, at, isConfirmed, reason } };
}

/** Of histograms in seconds that have the same bounds. Null if they are empty. */
function distributionOf(histograms: readonly HistogramReading[]): Distribution | null {
	const total = sum(histograms.flatMap(({ counts }) => counts));
	if (total === 0) return null;
	const [{ bounds }] = histograms;
	const counts = histograms[0].counts.map((_, bucket) => sum(histograms.map((one) => one.counts[bucket])));
	const quantile = (share: number): number => {
		let [bucket, rank] = [0, share * total];
		while (rank > counts[bucket]) rank -= counts[bucket++];
		const lower = bounds[bucket - 1] ?? 0;
		return lower + (((bounds[bucket] ?? lower) - lower) * rank) / counts[bucket];
	};
	const toMs = (seconds: number): number => Math.round(seconds * SECOND_MS);
	const meanSeconds = sum(histograms.map((one) => one.sum)) / total;
	return { meanMs: toMs(meanSeconds), p50Ms: toMs(quantile(0.5)), p95Ms: toMs(quantile(0.95)) };
}

function sum(values: readonly number[]): number {
	return values.reduce((total, value) => total + value, 0);
}
