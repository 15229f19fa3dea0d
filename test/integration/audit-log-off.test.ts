import assert from 'node:assert/strict';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { componentDirectory } from '../../cli/serve/harper-process.ts';
import { stagePlugin } from '../../cli/serve/stage.ts';
import { QueueClient } from '../../client/index.ts';
import { ADMIN, useHarper } from '../support/harper.ts';
import { range, urlOf } from '../support/samples.ts';

test('every table of the schema is audited', () => {
	const folder = join(import.meta.dirname, '../../schema');
	const tables = readdirSync(folder).flatMap((name) => readFileSync(join(folder, name), 'utf8').match(/@table.*/g));
	assert.ok(tables.length > 0);
	assert.deepEqual(
		tables.filter((table) => !table.includes('audit: true')),
		[],
	);
});

/** Stages tables that follow Harper's setting, as those of release 0.1 do. */
function stageUnaudited(root) {
	stagePlugin(componentDirectory(root), {});
	const folder = join(componentDirectory(root), 'schema');
	for (const path of readdirSync(folder).map((name) => join(folder, name)))
		writeFileSync(path, readFileSync(path, 'utf8').replaceAll(', audit: true', ''));
}

// Harper reads its settings from the environment that it inherits.
process.env.LOGGING_AUDITLOG = 'false';

const skip = !process.env.HARPER_BIN && 'LMDB needs no log';

describe('a real Harper with logging.auditLog off, whose tables were made unaudited', { skip }, () => {
	const harper = useHarper({ stage: stageUnaudited });

	test('accepted pages and a pause outlive kill -9 after an upgrade', async () => {
		await harper.process.stop();
		stagePlugin(componentDirectory(harper.root), {});
		await harper.start();
		const client = new QueueClient({ url: harper.url, ...ADMIN });
		assert.equal((await harper.operation({ operation: 'get_configuration' })).logging.auditLog, false);
		await harper.schedule(range(20).map((index) => ({ url: urlOf(index) })));
		const jobs = await harper.claimAll(20);
		for (const { id } of jobs) await client.jobResult({ id, outcome: 'rendered' }, id.repeat(500));
		await client.pause();
		await harper.restart('SIGKILL');
		for (const job of jobs) assert.equal(await (await client.page(job))?.text(), job.id.repeat(500));
		assert.equal((await client.status()).status, 'paused');
	});
});
