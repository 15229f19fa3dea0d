import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';

/** Polls until `probe` gives something truthy, and returns it. The limit only turns a hang into a failure. */
export async function until(what, probe, limitMs = 30_000) {
	const deadline = performance.now() + limitMs;
	for (;;) {
		const value = await probe();
		if (value) return value;
		assert.ok(performance.now() < deadline, `gave up waiting for ${what}`);
		await sleep(20);
	}
}
