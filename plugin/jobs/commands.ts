/** What a renderer does with jobs that it holds. Each goes to the node that has the job's lease. */
import { defineCommand } from '../cluster/commands.ts';
import { mapOnOwners, runOnOwner } from '../cluster/routing.ts';
import type { RenderResult, ResultStatus } from '../../protocol/results.ts';
import { parseJobId } from '../domain/job-id.ts';
import type { Context } from '../sync/context.ts';
import { completeJobs, type JobReport } from './complete-jobs.ts';
import { extendLeases, releaseLeases } from './leases.ts';

export const complete = forJobs('complete', (result: RenderResult) => result.id, completeJobs);
export const extend = forJobs('extend', (id: string) => id, extendLeases);
export const release = forJobs('release', (id: string) => id, releaseLeases);

const COMPLETE_WITH_CONTENT = defineCommand({
	name: 'completeWithContent',
	needsLease: true,
	run: async (context, report: JobReport) => (await completeJobs(context, [report]))[0],
});

export async function completeWithContent(context: Context, report: JobReport): Promise<ResultStatus> {
	return runOnOwner(context, COMPLETE_WITH_CONTENT, report, ({ id }) => parseJobId(id)?.key);
}

function forJobs<Item, Answer>(
	name: string,
	idOf: (item: Item) => string,
	run: (context: Context, items: readonly Item[]) => Answer[] | Promise<Answer[]>,
): (context: Context, items: readonly Item[]) => Promise<Answer[]> {
	const command = defineCommand({ name, needsLease: true, run });
	return async (context, items) => mapOnOwners(context, command, items, (item) => parseJobId(idOf(item))?.key);
}
