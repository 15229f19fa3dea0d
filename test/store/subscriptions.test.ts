import assert from 'node:assert/strict';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { useHarper } from '../support/harper.ts';
import { HOUR, keyOf } from '../support/samples.ts';
import { stageForTest } from '../support/stage.ts';

const stage = (root) => stageForTest(root, {}, [join(import.meta.dirname, 'subscriptions-component.js')]);

describe('a subscription that Harper ends is reopened', () => {
	// With one thread, each request reaches the thread that holds the subscription.
	const harper = useHarper({ stage, threads: 1 });
	const ask = async (path) => (await fetch(`${harper.url}/subscriptions/${path}`)).text();

	for (const how of ['close', 'error']) {
		test(`calls to peers are answered after its ${how}`, async () => {
			assert.equal(await ask('call/before'), 'before');
			assert.equal(await ask(`break-letters/${how}`), '1');
			assert.equal(await ask('call/after'), 'after');
		});

		test(`a row that lands behind the sweep is granted after the change feed's ${how}`, async () => {
			assert.equal(await ask(`break-feed/${how}`), '1');
			await harper.upsert([{ cacheKey: keyOf(how), nextRenderTime: Date.now() - HOUR }]);
			const [job] = await harper.claimAll(1);
			assert.equal(job.cacheKey, keyOf(how));
		});
	}
});
