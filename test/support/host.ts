import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { urlOf } from './samples.ts';

/** The config.yaml of an application that uses the plugin. */
export function writeHostConfig(directory, options) {
	mkdirSync(directory, { recursive: true });
	const config = { 'harper-render-sweep': { package: 'harper-render-sweep', ...options }, rest: true };
	writeFileSync(join(directory, 'config.yaml'), stringify(config));
}

/** A page comes due, is swept, granted and rendered, and comes due again on its slot. */
export async function assertMainJobRuns(harper) {
	const page = { url: urlOf('main-job') };
	const dueAt = Date.now() + 200;
	await harper.schedule([{ ...page, interval: '1s', nextRenderTime: dueAt }]);
	const [first] = await harper.claimAll(1);
	assert.deepEqual(await harper.report(first), ['accepted']);
	const [second] = await harper.claimAll(1);
	assert.ok(first.dueAt === dueAt && second.dueAt > dueAt && (second.dueAt - dueAt) % 1000 === 0);
	await harper.report(second);
	await harper.call('remove', { rows: [page] });
}
