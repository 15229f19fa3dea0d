import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { mendConditions } from '../../plugin/harper/lmdb-conditions.ts';

const { open } = createRequire(createRequire(import.meta.url).resolve('harperdb'))('lmdb');

const HOLDING = [
	['stored', 1],
	['missing', null],
];
const CONDITIONS = [...HOLDING, ['stored', 2], ['stored', null], ['missing', 1]];
const nestsOf = (depth) =>
	depth === 0 ? [[]] : nestsOf(depth - 1).flatMap((nest) => CONDITIONS.map((one) => [...nest, one]));

test('the innermost of any nest of conditions, on two tables, says whether the write was made', async (context) => {
	const folder = mkdtempSync(join(tmpdir(), 'conditions-'));
	const file = open({ path: folder, noSync: true });
	context.after(() => file.close().then(() => rmSync(folder, { recursive: true })));
	const stores = ['one', 'other'].map((name) => file.openDB(name, { useVersions: true }));
	for (const primaryStore of stores) {
		await primaryStore.put('stored', true, 1);
		mendConditions({ primaryStore });
	}
	const check = async (nest, key) => {
		let innermost;
		const enter = (depth) => {
			if (depth === nest.length) return void stores[0].put(key, true, 1);
			const outcome = stores[depth % 2].ifVersion(...nest[depth], () => enter(depth + 1));
			innermost ??= outcome;
		};
		enter(0);
		const holds = nest.every((condition) => HOLDING.includes(condition));
		assert.deepEqual([await innermost, stores[0].doesExist(key)], [holds, holds], JSON.stringify(nest));
	};
	await Promise.all([1, 2, 3, 4].flatMap(nestsOf).map(check));
});
