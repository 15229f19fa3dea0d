import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { useHarper } from '../support/harper.ts';
import { STORE_CASES } from '../support/store-suite.ts';

describe('the store on Harper', () => {
	const harper = useHarper();
	for (const indexAccess of ['auto', 'search']) {
		describe(`with indexAccess ${indexAccess}`, () => {
			for (const name of STORE_CASES) {
				it(name, async () => {
					const query = new URLSearchParams({ name, indexAccess });
					const answer = await fetch(`${harper.url}/store-suite?${query}`, { headers: { connection: 'close' } });
					assert.equal(await answer.text(), 'passed');
				});
			}
		});
	}
});
