import { describe, it } from 'node:test';
import { FakeStore } from '../support/fake-store.ts';
import { runStoreCase, STORE_CASES } from '../support/store-suite.ts';

describe('the fake store', () => {
	for (const name of STORE_CASES) it(name, () => runStoreCase(name, new FakeStore()));
});
