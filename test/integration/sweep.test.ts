import assert from 'node:assert/strict';
import { before, beforeEach, describe, test } from 'node:test';
import { minuteOf } from '../../plugin/domain/slots.ts';
import { SCHEDULE, useHarper } from '../support/harper.ts';
import { proofSize } from '../support/proof-size.ts';
import { DAY, HOUR, keyOf, MINUTE, nameOf, range, SECOND, urlOf } from '../support/samples.ts';
import { until } from '../support/wait.ts';

const CONTENDED_ROWS = proofSize(1500, 3000);

const harper = useHarper();

for (const indexAccess of ['auto', 'search']) {
	describe(`the sweep on a real Harper, with indexAccess ${indexAccess}`, () => {
		const rowsAt = (prefix, count, timeOf) =>
			range(count).map((index) => ({ url: urlOf(prefix + index), nextRenderTime: timeOf(index) }));
		before(async () => {
			await harper.setOptions({ indexAccess });
			harper.options = { indexAccess };
		});
		beforeEach(() => harper.reset());

		test('it is the Harper that was asked for', async () => {
			const { version } = await harper.operation({ operation: 'registration_info' });
			assert.match(version, process.env.HARPER_BIN ? /^5\./ : /^4\.7\./);
		});

		test('stops at the first row that is not due, and reads each occurrence once', async () => {
			const now = Date.now();
			await harper.schedule([
				...rowsAt('due', 300, (index) => now - index - 1),
				...rowsAt('later', proofSize(1500, 5000), (index) => now + HOUR + index * MINUTE),
			]);
			const full = await harper.call('sweep', { full: true });
			assert.deepEqual([full.scanned, full.due, full.truncated], [301, 300, false]);
			const next = await harper.call('sweep', {});
			assert.deepEqual([next.scanned, next.due, next.earliestUpcomingMinute], [1, 0, minuteOf(now + HOUR)]);
		});

		test('a sweep that is capped inside a tie is continued, and each row is granted once', async () => {
			await harper.setOptions({ sweepCap: 100 });
			const dueAt = Date.now() + 1500;
			await harper.schedule(rowsAt('é-', 250, () => dueAt));
			const jobs = await harper.claimAll(250);
			assert.equal(new Set(jobs.map(nameOf)).size, 250);
			const { rowsScanned } = await harper.call('status');
			const first = await harper.call('sweep', { full: true });
			assert.deepEqual([first.scanned, first.truncated], [100, true]);
			const done = await harper.untilStatus('the continuation', ({ lastSweep }) => !lastSweep.truncated);
			assert.ok([250, 251].includes(done.rowsScanned - rowsScanned));
			await harper.report(jobs);
			assert.deepEqual(await harper.claim(), []);
		});

		test('grants by lateness in cadences, and returns each row to its slot', async () => {
			const now = Date.now();
			await harper.schedule([
				{ url: urlOf('slow'), interval: '48h', nextRenderTime: now - 3 * HOUR },
				{ url: urlOf('boosted'), interval: '48h', nextRenderTime: now - 2 * HOUR, fromSitemap: true },
				{ url: urlOf('hourly'), interval: '1h', nextRenderTime: new Date(now - 2 * HOUR).toISOString() },
			]);
			const jobs = await harper.claim();
			assert.deepEqual(jobs.map(nameOf), ['hourly', 'boosted', 'slow']);
			assert.deepEqual(await harper.report([...jobs, jobs[0]]), ['accepted', 'accepted', 'accepted', 'duplicate']);
			assert.equal((await harper.row(keyOf('hourly'))).nextRenderTime, now + HOUR);
			assert.equal((await harper.row(keyOf('slow'))).nextRenderTime, now + 45 * HOUR);
		});

		test('a waiting claim gets a row when it comes due, and not before', async () => {
			await harper.schedule([{ url: urlOf('far'), nextRenderTime: Date.now() + 5 * HOUR }]);
			await harper.call('sweep', {});
			const dueAt = Date.now() + 500;
			await harper.upsert([{ cacheKey: keyOf('near'), nextRenderTime: dueAt }]);
			const jobs = await harper.claim(5, 20_000);
			assert.deepEqual(jobs.map(nameOf), ['near']);
			assert.ok(jobs[0].expiresAt - 10 * MINUTE >= dueAt);
			await harper.report(jobs);
		});

		test('follows rows that others write behind the floor, move or delete', async () => {
			await harper.upsert(
				['kept', 'moved', 'deleted'].map((name) => ({ cacheKey: keyOf(name), nextRenderTime: Date.now() - DAY })),
			);
			await harper.untilStatus('three due rows', ({ due }) => due === 3);
			const sql = `UPDATE render_schedule.RenderSchedule SET nextRenderTime = ${Date.now() + DAY} WHERE cacheKey = '${keyOf('moved')}'`;
			await harper.operation({ operation: 'sql', sql });
			await harper.operation({ operation: 'delete', ...SCHEDULE, ids: [keyOf('deleted')] });
			await harper.untilStatus('one due row', ({ due }) => due === 1);
			const jobs = await harper.claim();
			assert.deepEqual(jobs.map(nameOf), ['kept']);
			await harper.report(jobs);
		});

		test('adopts old rows, keeps their other fields, and counts the invalid', async () => {
			const inSeconds = Math.ceil(Date.now() / SECOND) + 90;
			const overdue = Date.now() - HOUR;
			await harper.upsert([
				{ cacheKey: keyOf('seconds'), nextRenderTime: inSeconds },
				{ cacheKey: keyOf('bare'), nextRenderTime: overdue, theirField: 'kept' },
				{ cacheKey: keyOf('timeless') },
				{ cacheKey: 'no url', nextRenderTime: overdue },
			]);
			await until(
				'the rewrite',
				async () => (await harper.row(keyOf('seconds'))).nextRenderTime === inSeconds * SECOND,
			);
			await harper.untilStatus('two invalid rows', ({ invalid }) => invalid === 2);
			const jobs = await harper.claim();
			assert.deepEqual(jobs.map(nameOf), ['bare']);
			await harper.report(jobs);
			const { nextRenderTime, theirField } = await harper.row(keyOf('bare'));
			assert.deepEqual([nextRenderTime, theirField], [overdue + DAY, 'kept']);
		});

		test('under claims from all threads and full sweeps, no row is granted twice and the audit finds nothing', async () => {
			await harper.setOptions({ auditInterval: '50ms' });
			const now = Date.now();
			await harper.schedule(rowsAt('row', CONTENDED_ROWS, (index) => now - index));
			const names = [];
			const render = async () => {
				for (let jobs = await harper.claim(37); jobs.length > 0; jobs = await harper.claim(37)) {
					names.push(...jobs.map(nameOf));
					assert.deepEqual(new Set(await harper.report(jobs)), new Set(['accepted']));
				}
			};
			await Promise.all([...range(6).map(render), ...range(3).map(() => harper.call('sweep', { full: true }))]);
			assert.deepEqual([names.length, new Set(names).size], [CONTENDED_ROWS, CONTENDED_ROWS]);
			const { audits } = await harper.call('status');
			const audited = await harper.untilStatus('two more audits', (status) => status.audits > audits + 1);
			assert.deepEqual([audited.auditRepairs, audited.due, audited.leased], [0, 0, 0]);
		});
	});
}
