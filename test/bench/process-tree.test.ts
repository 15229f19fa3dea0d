import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { test } from 'node:test';
import { ChildrenMeter } from '../../bench/queue-index/rendering/process-tree.ts';
import { until } from '../support/wait.ts';

const ON_LINUX = { skip: process.platform !== 'linux' && 'it reads /proc' };

test('the CPU time of a browser that is killed with its helpers stays counted', ON_LINUX, async () => {
	const meter = new ChildrenMeter(process.pid);
	const before = meter.cpuMs();
	const browser = spawn('sh', ['-c', 'while :; do :; done & wait'], { detached: true, stdio: 'ignore' });
	try {
		await until('its helper to work', () => meter.cpuMs() - before >= 200);
	} finally {
		process.kill(-browser.pid, 'SIGKILL');
		meter.stop();
	}
	await once(browser, 'exit');
	assert.ok(meter.cpuMs() - before >= 200);
});
