import { changed } from '../../plugin/changes/changed.ts';
import { claim } from '../../plugin/jobs/claim.ts';
import { changedRequest } from '../../protocol/changed.ts';
import { seededRandom } from './random.ts';
import { Rig } from './rig.ts';
import { MINUTE, nameOf, urlOf } from './samples.ts';

export const BUNDLE = urlOf('app.js');
export const apiOf = (name) => `https://api.test/products/${name}`;
export const recordOf = (...urls) => ({
	settings: 's',
	inputs: [
		{ kind: 'document', digest: 'd' },
		...urls.map((url) => ({ url, kind: url.endsWith('.js') ? 'script' : 'data', digest: 'd' })),
	],
});
export const usual = (name) => ({ record: recordOf(BUNDLE, apiOf(name)) });
export const SAME = { outcome: 'unchanged', keptMaxAge: true };

/** A node with hourly pages, a back end and a worker. */
export class Shop {
	random = seededRandom(1);

	/** Each page has been rendered a minute ago, with the result that `resultOf` gives. */
	static async start(names, resultOf = usual, options = {}) {
		const shop = new Shop();
		shop.attach(
			await Rig.start({
				defaultInterval: '1h',
				maxRenderAge: '7d',
				guardPages: false,
				readyCapacity: 1000,
				...options,
			}),
		);
		await shop.index();
		await shop.apply();
		for (const name of names) shop.rig.put(name, 0);
		await shop.rig.settle();
		await shop.render(await shop.jobs(), resultOf);
		await shop.rig.advance(MINUTE);
		return shop;
	}

	attach(rig) {
		// No check is picked for verification.
		rig.context.random = () => 0.5 + this.random() / 2;
		Object.assign(this, { rig, store: rig.store });
	}

	async restart() {
		this.attach(await this.rig.restart());
	}

	jobs(history = true) {
		return claim(this.rig.context, { limit: 1000, checks: true, history }, 'http://node.test');
	}

	render(jobs, resultOf = usual) {
		const report = (job) => this.rig.report(job, { content: Buffer.from('<p>A kettle'), ...resultOf(nameOf(job)) });
		return Promise.all([jobs].flat().map(report));
	}

	async index() {
		const isDone = () => this.store.checkpointsByName.get('input index node-a')?.stage === 'done';
		do await this.rig.passes.inputIndex();
		while (!isDone() && this.rig.options.maxRenderAge > 0);
	}

	async apply() {
		this.rig.clock.advance(100);
		while ((await this.rig.passes.changes()) === 0);
		await this.rig.advance(1);
	}

	post(...inputs) {
		return changed(this.rig.context, changedRequest.parse({ inputs }).inputs);
	}

	async change(...inputs) {
		const answer = await this.post(...inputs);
		await this.apply();
		return answer;
	}

	/** Checks all that is due, and returns the names in the order of their grants. */
	async check() {
		const jobs = await this.jobs();
		for (const job of jobs) await (job.check.record ? this.rig.report(job, SAME) : this.render(job));
		await this.rig.advance(1);
		return jobs.map(nameOf);
	}

	async dueAfter(...inputs) {
		await this.change(...inputs);
		return (await this.check()).toSorted();
	}

	/** Counts the calls of one method of the store from now on. */
	count(table, method) {
		const counter = { calls: 0 };
		const original = this.store[table][method];
		this.store[table][method] = (...args) => (counter.calls++, original(...args));
		return counter;
	}
}
