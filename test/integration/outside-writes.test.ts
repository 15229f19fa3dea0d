import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { batchesOf } from '../../protocol/batches.ts';
import { parseJobId } from '../../plugin/domain/job-id.ts';
import { SCHEDULE, useHarper } from '../support/harper.ts';
import { proofSize } from '../support/proof-size.ts';
import { keyOf, range, urlOf } from '../support/samples.ts';

const ROWS = proofSize(400, 1200);
const ROWS_PER_RACE = 50;
const THEIR_TIME = Date.UTC(2200, 0, 1);

for (const indexAccess of ['auto', 'search'].slice(0, proofSize(1, 2))) {
	describe(`results that overlap writes through the operations API, with indexAccess ${indexAccess}`, () => {
		const harper = useHarper({ options: { indexAccess } });
		const update = (keys, fields) =>
			harper.operation({
				operation: 'update',
				...SCHEDULE,
				records: keys.map((cacheKey) => ({ cacheKey, ...fields })),
			});

		/** Reports each batch of jobs while `write` changes their rows, a little earlier or later each time. */
		async function race(host, write) {
			await harper.schedule(range(ROWS).map((index) => ({ url: urlOf(index, host), nextRenderTime: Date.now() })));
			const raced = [];
			for (const [round, jobs] of [...batchesOf(await harper.claimAll(ROWS), ROWS_PER_RACE)].entries()) {
				const [statuses] = await Promise.all([
					sleep(round % 2 === 0 ? round % 8 : 0).then(() => harper.report(jobs)),
					sleep(round % 2 === 1 ? round % 8 : 0).then(() => write(jobs.map(({ cacheKey }) => cacheKey))),
				]);
				raced.push(...jobs.map((job, index) => ({ job, status: statuses[index] })));
			}
			return raced;
		}

		async function assertEvery(raced, isRight) {
			const rows = new Map((await harper.rows()).map((row) => [row.cacheKey, row]));
			const wrong = raced
				.map((one) => ({ ...one, row: rows.get(one.job.cacheKey) }))
				.filter((one) => !isRight(one.row, one));
			assert.equal(wrong.length, 0, `${wrong.length} rows are wrong, such as ${JSON.stringify(wrong[0])}`);
		}

		/** The `update` of harperdb 4.7 puts the whole row that it read, old due time and all. Such a page is granted again. */
		async function assertBothStand(raced) {
			const hasResult = (row, { job }) => row.lastGrant === parseJobId(job.id).token && row.nextRenderTime > job.dueAt;
			const isPutBack = (row, { job }) => !process.env.HARPER_BIN && row.nextRenderTime === job.dueAt;
			await assertEvery(raced, (row, one) => row.theirs === 'kept' && one.status === 'accepted');
			await assertEvery(raced, (row, one) => hasResult(row, one) || isPutBack(row, one));
		}

		test('a new due time stands', async () => {
			const raced = await race('due.test', (keys) => update(keys, { nextRenderTime: THEIR_TIME }));
			await assertEvery(raced, (row) => row.nextRenderTime === THEIR_TIME);
		});

		test('a write that ends with a new row stands, while the plugin keeps rewriting its other row', async () => {
			let isWriting = true;
			// A row that is rewritten from outside without a break may be refused with a 503.
			const rewrite = async () => {
				for (let turn = 0; isWriting; turn++)
					await harper.schedule([{ url: urlOf('busy'), nextRenderTime: THEIR_TIME + turn }]).catch(() => {});
			};
			const rewriting = Promise.all([rewrite(), rewrite()]);
			const added = range(ROWS / 4).map((index) => keyOf(index, 'new.test'));
			try {
				for (const key of added)
					await harper.upsert([keyOf('busy'), key].map((cacheKey) => ({ cacheKey, nextRenderTime: THEIR_TIME })));
			} finally {
				isWriting = false;
				await rewriting;
			}
			await assertEvery(
				added.map((cacheKey) => ({ job: { cacheKey } })),
				Boolean,
			);
		});

		test('a delete stands', async () => {
			const remove = (ids) => harper.operation({ operation: 'delete', ...SCHEDULE, ids });
			await assertEvery(await race('gone.test', remove), (row) => !row);
		});

		test('a field of their own stands, and so does the result', async () => {
			const raced = await race('field.test', (keys) => update(keys, { theirs: 'kept' }));
			await assertBothStand(raced);
			const due = (await harper.rows()).filter(({ nextRenderTime }) => nextRenderTime <= Date.now());
			if (due.length > 0) await harper.report(await harper.claimAll(due.length));
		});

		test('both still stand after kill -9', async () => {
			const raced = await race('crash.test', (keys) => update(keys, { theirs: 'kept' }));
			await harper.restart('SIGKILL');
			await assertBothStand(raced);
		});
	});
}
