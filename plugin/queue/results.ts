import { hostOfUrl, pageProblem, splitCacheKey, toCacheKey } from '../core/cache-key.ts';
import { parseJobId } from '../core/job-id.ts';
import { planRow } from '../core/plan.ts';
import { endingOf, type RenderResult } from '../core/result.ts';
import { normalizeRow, type Row } from '../core/row.ts';
import { reportToHost } from '../memory/leasing.ts';
import type { Context } from '../sync/context.ts';
import type { Write, Writer } from '../sync/writer.ts';
import { LeaseEnd, type BeforeAccepting, type ResultStatus } from './lease-end.ts';

export interface Report extends RenderResult {
	beforeAccepting?: BeforeAccepting;
}

/** Resolves once every result is committed. If any is not, it rejects, and the whole batch may be sent again. */
export async function acceptResults(
	context: Context,
	writer: Writer,
	reports: readonly Report[],
): Promise<ResultStatus[]> {
	const { memory, clock, options } = context;
	const now = clock.now();
	const refs = reports.map(({ id }) => parseJobId(id));
	const ends = reports.map((report, index) => {
		const ref = refs[index];
		return ref && new LeaseEnd(context, ref, endingOf(report, now), report.beforeAccepting);
	});
	// The hosts hear of the whole batch first, so that the failures which reveal an outage are forgiven too.
	const { retryDelay } = options();
	memory.locked(({ steady }) => {
		for (const [index, end] of ends.entries())
			if (end) reportToHost(memory, refs[index]!, end.ending, retryDelay, steady);
	});
	await writer.write(ends.filter((end) => end !== undefined));
	await writer.write(ends.flatMap((end, index) => followRedirect(context, end, reports[index].redirectedTo) ?? []));
	return ends.map((end) => end?.status ?? 'stale');
}

/** Schedules the same-host destination of a permanent redirect. A duplicate does too, in case the first was cut short. */
function followRedirect(context: Context, end: LeaseEnd | undefined, location: string | undefined): Write | undefined {
	if (end?.ending.outcome !== 'moved' || end.status === 'stale' || !end.row || end.row.oneOff || !location)
		return undefined;
	const { url, deviceType } = splitCacheKey(end.key);
	const isRelative = hostOfUrl(location) === undefined && URL.canParse(location, url);
	const destination = isRelative ? new URL(location, url).href : location;
	if (pageProblem(destination, deviceType) || hostOfUrl(destination) !== hostOfUrl(url)) return undefined;
	const key = toCacheKey(destination, deviceType);
	const plan = { interval: end.row.effectiveInterval, fromSitemap: end.row.fromSitemap };
	return {
		key,
		change(stored): Row | undefined {
			const { verdict, row } = planRow(
				key,
				normalizeRow(key, stored),
				plan,
				context.options().defaultInterval,
				context.clock.now(),
			);
			return verdict === 'created' ? row : undefined;
		},
	};
}
