import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';

/** Polls until `probe` gives something truthy, and returns it. The limit only turns a hang into a failure. */
export async function until(what, probe, limitMs = 30_000) {
	const startedAt = performance.now();
	for (;;) {
		const value = await probe();
		if (value) return value;
		const waitedMs = performance.now() - startedAt;
		assert.ok(waitedMs < limitMs, `gave up waiting for ${what}`);
		// A long wait polls less often, and leaves the processor to what it waits for.
		await sleep(Math.min(Math.max(20, waitedMs / 8), 150));
	}
}
