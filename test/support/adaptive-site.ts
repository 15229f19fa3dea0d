import { pullPopular } from '../../plugin/cadence/pull-forward.ts';
import { explainRow } from '../../plugin/explain/explain.ts';
import { readOverview } from '../../plugin/status/overview.ts';
import { Rig } from './rig.ts';
import { DAY, keyOf, nameOf, range } from './samples.ts';

const RENDER_MS = 2000;
const CHECK_MS = 20;
const RECORD = { settings: 'any', inputs: [{ kind: 'document', digest: 'any' }] };

export const namesOf = (kind, count) => range(count).map((index) => `${kind}-${String(index).padStart(3, '0')}`);

/** A site whose pages change as a test says, with a renderer that keeps up, on a rig with adaptive cadence on. */
export class AdaptiveSite {
	/** Each is `{ name, at, cost }`, the cost in full renders. */
	looks = [];
	/** Gives the text of a page at a time. */
	textOf = () => 'the same';
	/** Whether the renderer checks a page first. */
	isChecked = () => false;
	#renderedText = new Map();

	/** `unit` is the configured cadence. The bounds are a twenty-fourth of it and seven times it, as by default. */
	static async start(names, options = {}, unit = DAY) {
		const site = new AdaptiveSite();
		const bounds = { defaultInterval: unit, minInterval: unit / 24, maxInterval: 7 * unit };
		const serving = { hosts: ['a.test'], tokens: ['a-long-enough-secret'] };
		site.options = { adaptive: true, ...bounds, serving, guardPages: false, readyCapacity: 2000, ...options };
		site.rig = await Rig.start(site.options);
		site.unit = unit;
		await site.add(names);
		return site;
	}

	get now() {
		return this.rig.clock.now();
	}

	async add(names, plan) {
		for (const name of names) await this.rig.schedule(name, plan);
	}

	async setOptions(edits) {
		this.rig.setOptions(Object.assign(this.options, edits));
		await this.survey();
	}

	async restart() {
		this.rig = await this.rig.restart(this.options);
	}

	async survey() {
		while ((await this.rig.passes.cadenceSurvey()) === 0);
		await this.rig.passes.budget();
	}

	/** Runs for this many configured intervals, and resolves to the looks of that time. */
	async run(units, stepsPerUnit = 24, onStep = async () => {}) {
		const from = this.looks.length;
		for (const step of range(Math.round(units * stepsPerUnit))) {
			await this.rig.advance(this.unit / stepsPerUnit);
			await onStep();
			await (step % 6 === 0 ? this.survey() : this.rig.passes.budget());
			for (let jobs = this.rig.claim(5); jobs.length > 0; jobs = this.rig.claim(5)) {
				await Promise.all(jobs.map((job) => this.#look(job)));
				await this.rig.passes.budget();
			}
		}
		return this.looks.slice(from);
	}

	async #look(job) {
		const name = nameOf(job);
		const text = this.textOf(name, this.now);
		const isCheck = this.isChecked(name) && this.#renderedText.get(name) === text;
		const oneTime = `<script nonce="n${this.looks.length}"></script><p>Made at ${new Date(this.now).toISOString()}`;
		const content = Buffer.from(`<title>${name}</title><p>${text}</p>${oneTime}`);
		const render = { content, renderTime: RENDER_MS, record: this.isChecked(name) ? RECORD : undefined };
		this.#renderedText.set(name, text);
		this.looks.push({ name, at: this.now, cost: isCheck ? CHECK_MS / RENDER_MS : 1 });
		await this.rig.report(job, isCheck ? { outcome: 'unchanged', renderTime: CHECK_MS } : render);
	}

	isCurrent(name) {
		return this.#renderedText.get(name) === this.textOf(name, this.now);
	}

	/** As serving saves them. */
	async hit(name, count) {
		const { store, context } = this.rig;
		const total = store.hitsByKey.get(keyOf(name)) ?? { hits: 0, firstHitAt: this.now };
		store.hitsByKey.set(keyOf(name), { ...total, hits: total.hits + count, lastHitAt: this.now });
		await pullPopular(context, [keyOf(name)]);
	}

	explain(name) {
		return explainRow(this.rig.context, keyOf(name));
	}

	async status() {
		return (await readOverview(this.rig.context)).adaptive;
	}
}
