/** What a renderer does with jobs that it holds. Each goes to the node that has the job's lease. */
import { defineCommand, type LocalNode } from '../cluster/commands.ts';
import { mapOnOwners, runOnOwner } from '../cluster/routing.ts';
import type { RenderResult, ResultStatus } from '../../protocol/results.ts';
import { parseJobId } from '../domain/job-id.ts';
import { completeJobs, type JobReport } from './complete-jobs.ts';
import { extendLeases, releaseLeases } from './leases.ts';

export const complete = forJobs(
	'complete',
	(result: RenderResult) => result.id,
	({ context, writer }, results) => completeJobs(context, writer, results),
);
export const extend = forJobs(
	'extend',
	(id: string) => id,
	({ context }, ids) => extendLeases(context, ids),
);
export const release = forJobs(
	'release',
	(id: string) => id,
	({ context, writer }, ids) => releaseLeases(context, writer, ids),
);

const COMPLETE_WITH_CONTENT = defineCommand({
	name: 'completeWithContent',
	needsLease: true,
	run: async ({ context, writer }, report: JobReport) => (await completeJobs(context, writer, [report]))[0],
});

export async function completeWithContent(local: LocalNode, report: JobReport): Promise<ResultStatus> {
	return runOnOwner(local, COMPLETE_WITH_CONTENT, report, ({ id }) => parseJobId(id)?.key);
}

function forJobs<Item, Answer>(
	name: string,
	idOf: (item: Item) => string,
	run: (local: LocalNode, items: readonly Item[]) => Answer[] | Promise<Answer[]>,
): (local: LocalNode, items: readonly Item[]) => Promise<Answer[]> {
	const command = defineCommand({ name, needsLease: true, run });
	return async (local, items) => mapOnOwners(local, command, items, (item) => parseJobId(idOf(item))?.key);
}
