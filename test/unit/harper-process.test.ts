import assert from 'node:assert/strict';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import { HarperProcess } from '../../cli/serve/harper-process.ts';
import { pickPorts } from '../../cli/serve/ports.ts';
import { SECOND } from '../support/samples.ts';
import { until } from '../support/wait.ts';

/** A program that prints this and no more stands in for Harper. The clock moves only by `tick`. */
async function spawnPrinting(t, text) {
	const root = mkdtempSync(join(tmpdir(), 'harper-process-'));
	const program = join(root, 'harper.js');
	writeFileSync(program, `console.log(${JSON.stringify(text)}); setInterval(() => {}, 1000);`);
	const [port, operationsPort, mqttPort] = await pickPorts('127.0.0.1', [0, 0, 0]);
	const setup = { root, host: '127.0.0.1', port, operationsPort, mqttPort, threads: 2, credentials: {} };
	const { env } = process;
	process.env = { ...env, HARPER_BIN: program };
	const harper = await HarperProcess.spawn(setup).finally(() => (process.env = env));
	t.after(() => harper.stop().then(() => rmSync(root, { recursive: true })));
	await until('the output', () => harper.output.includes(text));
	t.mock.timers.enable({ apis: ['Date'], now: Date.now() });
	return harper;
}

describe('a Harper that never says that it has started', () => {
	it('counts as started a while after its first thread has', { timeout: 30 * SECOND }, async (t) => {
		const started = (await spawnPrinting(t, 'Worker Threads:     2')).whenStarted();
		t.mock.timers.tick(31 * SECOND);
		await assert.doesNotReject(started);
	});

	it('is given up on if no thread has', async (t) => {
		const started = (await spawnPrinting(t, 'Starting Harper...')).whenStarted();
		t.mock.timers.tick(121 * SECOND);
		await assert.rejects(started, /did not start in time/);
	});
});
