import type { Context } from '../sync/context.ts';
import type { Lateness } from '../../protocol/status.ts';
import { rounded } from '../../protocol/words.ts';

export const SAMPLE_SIZE = 2000;

/** How late the ready rows are, each in its own cadences. */
export function surveyBacklog({ memory, options }: Context): { lateness: Lateness; isSampled: boolean } {
	const { values, worst, isSampled } = memory.stats.lateness(SAMPLE_SIZE, options().defaultInterval);
	const sorted = Float64Array.from(values).toSorted();
	const quantile = (share: number): number => sorted[Math.ceil(sorted.length * share) - 1] ?? 0;
	const max = Math.max(quantile(1), worst);
	return { lateness: { p50: rounded(quantile(0.5)), p95: rounded(quantile(0.95)), max: rounded(max) }, isSampled };
}
