// Has a past release write every kind of data that it has, through its own client.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { crawl, htmlOf, TOKEN } from '../support/crawler.ts';
import { until } from '../support/wait.ts';

export const pageOf = (name) => ({ url: `https://b.test/${name}`, deviceType: 'desktop' });
export const nameOf = ({ url }) => url.split('/').at(-1);
export const contentOf = (name) => htmlOf(name === 'large' ? LARGE : `café ${name}`);
const LARGE = randomBytes(30_000).toString('hex');

export const SERVING = { hosts: ['b.test'], tokens: [TOKEN] };
/** Cadences are so long that no row comes due by itself during a test. */
export const OPTIONS = { defaultInterval: '200d', retryDelay: '1d', hostLimits: { 'b.test': { concurrency: 50 } } };
export const LATER_OPTIONS = {
	serving: SERVING,
	maxRenderAge: '7d',
	adaptive: { rendersPerHour: 1_000_000 },
	minInterval: '100d',
	maxInterval: '366d',
};
export const RECORD = {
	settings: 'some-settings',
	inputs: [
		{ kind: 'document', digest: 'of-the-document', etag: '"one"' },
		{ url: 'https://b.test/app.js', kind: 'script', digest: 'of-the-script' },
	],
};

const FAILURE = { outcome: 'error', error: 'no answer' };
const NOT_FOUND = { outcome: 'non-indexable', statusCode: 404 };

export async function claimAll(queue, count, claim = {}) {
	const jobs = [];
	await until('the grants', async () => jobs.push(...(await queue.claim({ waitMs: 500, ...claim }))) >= count);
	return jobs;
}

export class Filler {
	/** `setOptions(edits)` resolves once they are in force. */
	constructor(queue, setOptions) {
		Object.assign(this, { queue, setOptions });
	}

	/** A past release can miss a write that closely follows a result, so the row is scheduled until it is granted. */
	#grant(name, { claim, ...fields } = {}) {
		const schedule = () => this.queue.schedule([{ ...pageOf(name), nextRenderTime: Date.now(), ...fields }]);
		return this.#claim(name, claim, schedule);
	}

	async #claim(name, claim, makeDue = () => {}) {
		const jobs = [];
		await until(`the grant of ${name}`, async () => {
			await makeDue();
			return jobs.push(...(await this.queue.claim({ waitMs: 3000, ...claim })));
		});
		assert.deepEqual(jobs.map(nameOf), [name]);
		return jobs[0];
	}

	async #report(job, result = {}, content = contentOf(nameOf(job))) {
		const rendered = { outcome: 'rendered', statusCode: 200, headers: { 'content-type': 'text/html' } };
		assert.equal(await this.queue.jobResult({ id: job.id, ...rendered, ...result }, content), 'accepted');
	}

	async #render(name, result, content) {
		await this.#report(await this.#grant(name), result, content);
	}

	/** What every release has: rows that wait, are parked, retry or were given up, and pages of each size and encoding. */
	async addRowsAndPages() {
		await this.setOptions({ maxAttempts: 1 });
		await this.#render('given-up', FAILURE, '');
		await this.setOptions({ maxAttempts: 3 });
		await this.#render('retrying', FAILURE, '');
		await this.#report(await this.#grant('small', { interval: '300d' }));
		for (const name of ['large', 'repeated', 'repeated', 'requested']) await this.#render(name);
		const headers = { 'content-type': 'text/html', 'content-encoding': 'gzip' };
		await this.#render('zipped', { headers }, gzipSync(contentOf('zipped')));
		await this.#render('gone', NOT_FOUND, '');
		await this.queue.schedule([{ ...pageOf('waiting'), nextRenderTime: Date.now() + 1e10 }]);
		await this.#render('moved', { outcome: 'redirected', statusCode: 301, redirectedTo: pageOf('waiting').url }, '');
	}

	/** What came with serving, checks and adaptive cadence. It leaves two invalidated rows due. */
	async addLaterKinds() {
		const { queue } = this;
		await this.#report(await this.#grant('recorded', { claim: { checks: true } }), { record: RECORD });
		await this.#render('noindex', { outcome: 'non-indexable', isIndexable: false });
		for (const name of ['doubted', 'suspect', 'invalidated', 'purged']) await this.#render(name);
		await this.#render('doubted', NOT_FOUND, '');
		await this.#render('suspect', {}, '<p>No title');

		for (const [name, result] of Object.entries({ discovered: {}, unknown: NOT_FOUND })) {
			const answer = crawl(queue, pageOf(name).url);
			await this.#report(await this.#claim(name), result);
			assert.equal((await answer).source, 'miss');
		}
		for (const hits of [1, 2, 3]) {
			await crawl(queue, pageOf('small').url);
			await until('the hit', async () => (await queue.explain(pageOf('small'))).hits === hits);
		}
		await until('an adapted cadence', async () => {
			await this.#render('adapted');
			const { interval, configuredInterval } = await queue.explain(pageOf('adapted'));
			return interval !== configuredInterval;
		});
	}

	/** Nothing may be claimed after this. Resolves to the job that is out. */
	async addOpenWork({ hasLaterKinds }) {
		const { queue } = this;
		const job = await this.#grant('leased');
		if (hasLaterKinds) {
			const held = { ...FAILURE, statusCode: 429, headers: { 'retry-after': '3600' } };
			await this.#report(await this.#grant('held', { url: 'https://held.test/held' }), held, '');
			await queue.invalidate({ match: '/invalidated' });
			await queue.invalidate({ match: '/purged', purge: true });
			await until('the walks', async () => (await queue.invalidations()).every(({ isApplied }) => isApplied));
		}
		await queue.renderNow(pageOf('requested'));
		await queue.renderNow(pageOf('one-off'));
		return job;
	}
}
