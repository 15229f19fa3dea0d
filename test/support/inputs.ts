// Plays a worker of this release against real nodes, for the tests of `changed`.
import assert from 'node:assert/strict';
import { htmlOf, postPage } from './crawler.ts';
import { nameOf, urlOf } from './samples.ts';
import { until } from './wait.ts';

export const apiOf = (name) => `https://api.test/products/${name}`;

const claimOn = (node, waitMs) => node.call('claim', { limit: 1000, waitMs, checks: true, history: true });

async function claimAll(nodes, count) {
	const jobs = [];
	const claimEverywhere = async (waitMs) => (await Promise.all(nodes.map((node) => claimOn(node, waitMs)))).flat();
	await until(`${count} grants`, async () => jobs.push(...(await claimEverywhere(200))) >= count);
	return [...jobs, ...(await claimEverywhere(0))];
}

const recordOf = (urls) => ({
	settings: 's',
	inputs: [{ kind: 'document', digest: 'd' }, ...urls.map((url) => ({ url, kind: 'data', digest: 'd' }))],
});

/** Takes the URLs of each page's inputs, by its name. A page with none gets no record. */
export async function renderWithInputs(nodes, inputs) {
	const names = Object.keys(inputs);
	await nodes[0].schedule(names.map((name) => ({ url: urlOf(name), nextRenderTime: Date.now() })));
	for (const job of await claimAll(nodes, names.length)) {
		const urls = inputs[nameOf(job)];
		await postPage(nodes[0], job, htmlOf(nameOf(job)), { record: urls && recordOf(urls) });
	}
}

/** Waits for this many checks, finds no change, and returns their names. */
export async function checkAll(nodes, count, changedAt = 0) {
	const jobs = await claimAll(nodes, count);
	for (const { check } of jobs) assert.ok(check.record && check.maxAgeMs <= Date.now() - changedAt);
	await nodes[0].report(jobs, { outcome: 'unchanged', keptMaxAge: true });
	return jobs.map(nameOf).toSorted();
}
