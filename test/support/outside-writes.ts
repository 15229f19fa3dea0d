// Races results against writes through Harper's operations API.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseJobId } from '../../plugin/domain/job-id.ts';
import { batchesOf } from '../../protocol/batches.ts';
import { SCHEDULE } from './harper.ts';
import { proofSize } from './proof-size.ts';
import { range, urlOf } from './samples.ts';

export const RACED_ROWS = proofSize(400, 1200);
const ROWS_PER_RACE = 50;

export function updateRows(harper, keys, fields) {
	const records = keys.map((cacheKey) => ({ cacheKey, ...fields }));
	return harper.operation({ operation: 'update', ...SCHEDULE, records });
}

/** Reports each batch of jobs while `write` changes their rows, a little earlier or later each time. */
export async function race(harper, host, write) {
	await harper.schedule(range(RACED_ROWS).map((index) => ({ url: urlOf(index, host), nextRenderTime: Date.now() })));
	const raced = [];
	for (const [round, jobs] of [...batchesOf(await harper.claimAll(RACED_ROWS), ROWS_PER_RACE)].entries()) {
		const [statuses] = await Promise.all([
			sleep(round % 2 === 0 ? round % 8 : 0).then(() => harper.report(jobs)),
			sleep(round % 2 === 1 ? round % 8 : 0).then(() => write(jobs.map(({ cacheKey }) => cacheKey))),
		]);
		raced.push(...jobs.map((job, index) => ({ job, status: statuses[index] })));
	}
	return raced;
}

export async function assertEvery(harper, raced, isRight) {
	const rows = new Map((await harper.rows()).map((row) => [row.cacheKey, row]));
	const wrong = raced
		.map((one) => ({ ...one, row: rows.get(one.job.cacheKey) }))
		.filter((one) => !isRight(one.row, one));
	assert.equal(wrong.length, 0, `${wrong.length} rows are wrong, such as ${JSON.stringify(wrong[0])}`);
}

export const raceWithField = (harper, host) =>
	race(harper, host, (keys) => updateRows(harper, keys, { theirs: 'kept' }));

/** The `update` of harperdb 4.7 puts the whole row that it read, old due time and all. Such a page is granted again. */
export async function assertFieldAndResultStand(harper, raced) {
	const hasResult = (row, { job }) => row.lastGrant === parseJobId(job.id).token && row.nextRenderTime > job.dueAt;
	const isPutBack = (row, { job }) => !process.env.HARPER_BIN && row.nextRenderTime === job.dueAt;
	await assertEvery(harper, raced, (row, one) => row.theirs === 'kept' && one.status === 'accepted');
	await assertEvery(harper, raced, (row, one) => hasResult(row, one) || isPutBack(row, one));
}
