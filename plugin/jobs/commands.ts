/** What a renderer does with jobs that it holds. Each goes to the node that has the job's lease. */
import { defineCommand, type LocalNode } from '../cluster/commands.ts';
import { mapOnOwners, runOnOwner } from '../cluster/routing.ts';
import type { RenderResult, ResultStatus } from '../../protocol/results.ts';
import { parseJobId } from '../domain/job-id.ts';
import { completeJobs, type JobReport } from './complete-jobs.ts';
import { extendLeases, releaseLeases } from './leases.ts';
import type { LeaseAnswer } from '../../protocol/jobs.ts';

const COMPLETE = defineCommand({
	name: 'complete',
	needsLease: true,
	run: ({ context, writer }, results: readonly RenderResult[]) => completeJobs(context, writer, results),
});

const COMPLETE_WITH_CONTENT = defineCommand({
	name: 'completeWithContent',
	needsLease: true,
	run: async ({ context, writer }, report: JobReport) => (await completeJobs(context, writer, [report]))[0],
});

const EXTEND = defineCommand({
	name: 'extend',
	needsLease: true,
	run: ({ context }, ids: readonly string[]) => extendLeases(context, ids),
});

const RELEASE = defineCommand({
	name: 'release',
	needsLease: true,
	run: ({ context, writer }, ids: readonly string[]) => releaseLeases(context, writer, ids),
});

export async function complete(local: LocalNode, results: readonly RenderResult[]): Promise<ResultStatus[]> {
	return mapOnOwners(local, COMPLETE, results, ({ id }) => keyOfJob(id));
}

export async function completeWithContent(local: LocalNode, report: JobReport): Promise<ResultStatus> {
	return runOnOwner(local, COMPLETE_WITH_CONTENT, report, ({ id }) => keyOfJob(id));
}

export async function extend(local: LocalNode, ids: readonly string[]): Promise<LeaseAnswer[]> {
	return mapOnOwners(local, EXTEND, ids, keyOfJob);
}

export async function release(local: LocalNode, ids: readonly string[]): Promise<LeaseAnswer[]> {
	return mapOnOwners(local, RELEASE, ids, keyOfJob);
}

function keyOfJob(id: string): string | undefined {
	return parseJobId(id)?.key;
}
