import { describe, test } from 'node:test';
import { SCHEDULE, useHarper } from '../support/harper.ts';
import {
	assertEvery,
	assertFieldAndResultStand,
	race,
	RACED_ROWS,
	raceWithField,
	updateRows,
} from '../support/outside-writes.ts';
import { proofSize } from '../support/proof-size.ts';
import { keyOf, range, urlOf } from '../support/samples.ts';

const THEIR_TIME = Date.UTC(2200, 0, 1);

for (const indexAccess of ['auto', 'search'].slice(0, proofSize(1, 2))) {
	describe(`results that overlap writes through the operations API, with indexAccess ${indexAccess}`, () => {
		const harper = useHarper({ options: { indexAccess } });

		test('a new due time stands', async () => {
			const raced = await race(harper, 'due.test', (keys) => updateRows(harper, keys, { nextRenderTime: THEIR_TIME }));
			await assertEvery(harper, raced, (row) => row.nextRenderTime === THEIR_TIME);
		});

		test('a write that ends with a new row stands, while the plugin keeps rewriting its other row', async () => {
			let isWriting = true;
			// A row that is rewritten from outside without a break may be refused with a 503.
			const rewrite = async () => {
				for (let turn = 0; isWriting; turn++)
					await harper.schedule([{ url: urlOf('busy'), nextRenderTime: THEIR_TIME + turn }]).catch(() => {});
			};
			const rewriting = Promise.all([rewrite(), rewrite()]);
			const added = range(RACED_ROWS / 4).map((index) => keyOf(index, 'new.test'));
			try {
				for (const key of added)
					await harper.upsert([keyOf('busy'), key].map((cacheKey) => ({ cacheKey, nextRenderTime: THEIR_TIME })));
			} finally {
				isWriting = false;
				await rewriting;
			}
			await assertEvery(
				harper,
				added.map((cacheKey) => ({ job: { cacheKey } })),
				Boolean,
			);
		});

		test('a delete stands', async () => {
			const remove = (ids) => harper.operation({ operation: 'delete', ...SCHEDULE, ids });
			await assertEvery(harper, await race(harper, 'gone.test', remove), (row) => !row);
		});

		test('a field of their own stands, and so does the result', async () => {
			const raced = await raceWithField(harper, 'field.test');
			await assertFieldAndResultStand(harper, raced);
		});
	});
}
