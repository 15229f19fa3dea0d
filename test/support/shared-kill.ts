import assert from 'node:assert/strict';
import { before, test } from 'node:test';

/**
 * Lets the tests of the enclosing suite share one `kill -9`, since a start costs seconds of processor time.
 *
 * A test is a generator with one `yield`. The parts before it run in turn, then Harper is killed and started, and the parts
 * after it run in turn. A test may yield a function with its last writes, which are made just before the kill. It has a
 * host of its own, which is paused during the others' turns, so that their claims get none of its pages.
 */
export function useSharedKill(harper) {
	const runs = [];
	before(async () => {
		const lastWrites = [];
		for (const { host, steps } of runs) {
			const { value, done } = await steps.next();
			assert.ok(!done, `the test on ${host} ended before the kill`);
			lastWrites.push(value);
			await harper.call('pause', { host });
		}
		await Promise.all(lastWrites.map((write) => write?.()));
		await harper.restart('SIGKILL');
	});

	return function testAcrossKill(name, host, generate) {
		const steps = generate(host);
		runs.push({ host, steps });
		test(name, async () => {
			await harper.call('resume', { host });
			const { done } = await steps.next().finally(() => harper.call('pause', { host }));
			assert.ok(done, 'there is only one kill');
		});
	};
}
