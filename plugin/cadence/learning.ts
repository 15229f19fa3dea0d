/** What adaptive cadence does with one batch of results. What it learns rides in the write that each result makes. */
import type { RenderResult } from '../../protocol/results.ts';
import { adapt, type Adaptation, type Learner } from '../domain/cadence/adapt.ts';
import { maxRenderAgeOf } from '../domain/checks.ts';
import type { GrantRef } from '../domain/job-id.ts';
import type { JobOutcome } from '../domain/result.ts';
import type { Context } from '../sync/context.ts';

interface FinishedJob {
	grant: GrantRef;
	outcome: JobOutcome;
	report: RenderResult;
	renderMs: number | undefined;
}

/** One for each job that brought a render or a check, since no other result teaches anything. */
export async function learnersFor(context: Context, jobs: readonly FinishedJob[]): Promise<(Learner | undefined)[]> {
	const { memory, store, clock, options } = context;
	if (options().adaptive === false) return [];
	const steering = memory.cadence.steering();
	const totals = options().serving ? await store.hits.read(jobs.map(({ grant }) => grant.key)) : [];
	return jobs.map(({ grant, outcome: { outcome }, report, renderMs: durationMs }, index): Learner | undefined => {
		const isCheck = outcome === 'unchanged';
		if (outcome !== 'rendered' && !isCheck) return undefined;
		const hasRecord = report.record !== undefined && maxRenderAgeOf(options(), grant.key) > 0;
		return (row, fingerprint) =>
			adapt(
				row,
				{ isCheck, hasRecord, fingerprint, durationMs, hits: totals[index] },
				steering,
				options(),
				clock.now(),
			);
	});
}

/** For accepted results that are committed. */
export function chargeBudget({ memory, options }: Context, results: readonly { adaptation?: Adaptation }[]): void {
	const { adaptive } = options();
	if (adaptive === false) return;
	// A stated budget pays for every job. The configured cadences would have cost first renders, render-now and failures
	// on top, so their budget pays only for the looks that replace them.
	const charged = adaptive === true ? results.filter(({ adaptation }) => adaptation?.wasPlanned) : results;
	memory.cadence.charge(charged.reduce((sum, { adaptation }) => sum + (adaptation?.cost ?? 1), 0));
}
