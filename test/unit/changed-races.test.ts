import assert from 'node:assert/strict';
import { test } from 'node:test';
import { proofSize } from '../support/proof-size.ts';
import { Dice } from '../support/random.ts';
import { keyOf, nameOf, range, SECOND } from '../support/samples.ts';
import { apiOf, SAME, Shop } from '../support/shop.ts';

const NAMES = range(3).map(String);
const URLS = [...NAMES, 'menu', 'offer-0', 'offer-1'].map(apiOf);

/** Which offer a page shows depends on its own data, so a change can give it another input. */
class Origin {
	versions = new Map(URLS.map((url) => [url, 0]));

	render(name) {
		const urls = [apiOf(name), apiOf('menu'), apiOf(`offer-${this.versions.get(apiOf(name)) % 2}`)];
		const inputs = urls.map((url) => ({ url, kind: 'data', digest: String(this.versions.get(url)) }));
		return { content: Buffer.from(JSON.stringify(inputs)), record: { settings: 's', inputs } };
	}
}

/** As ours, it shares an answer among checks for ten seconds. A released one knows nothing of `maxAgeMs`. */
function workerFor(origin, clock, history) {
	const answers = new Map();
	function isSame({ url, digest }, maxAgeMs) {
		const isUsable = clock.now() - answers.get(url)?.at < Math.min(10 * SECOND, maxAgeMs);
		if (!isUsable) answers.set(url, { at: clock.now(), digest: String(origin.versions.get(url)) });
		return answers.get(url).digest === digest;
	}
	const resultOf = (job) => {
		const { record, maxAgeMs = Infinity } = job.check;
		if (!record?.inputs.every((input) => isSame(input, history ? maxAgeMs : Infinity)))
			return origin.render(nameOf(job));
		return history && maxAgeMs < Infinity ? SAME : { outcome: 'unchanged' };
	};
	return { history, resultOf };
}

async function play(seed) {
	const dice = new Dice(seed);
	const shop = await Shop.start([]);
	const { store, clock } = shop.rig;
	const origin = new Origin();
	const workers = [true, true, false].map((history) => workerFor(origin, clock, history));
	const held = [];
	const pending = [];
	let passing;
	for (const name of NAMES) shop.rig.put(name, 0);
	await shop.rig.settle();
	store.hooks.pause = async () => {
		while (dice.chance(0.4)) await new Promise(setImmediate);
	};

	async function work() {
		const { history, resultOf } = dice.pick(workers);
		for (const job of await shop.jobs(history)) held.push([job, resultOf(job)]);
	}
	const report = () => held.length > 0 && shop.rig.report(...held.splice(dice.between(0, held.length - 1), 1)[0]);
	const pass = () => (passing ??= shop.rig.passes.changes().finally(() => (passing = undefined)));
	function publish() {
		const url = dice.pick(URLS);
		origin.versions.set(url, origin.versions.get(url) + 1);
		return shop.post(url);
	}

	for (const _step of range(dice.between(5, 60))) {
		clock.advance(dice.pick([0, 1, 30, 30]));
		pending.push(dice.pick([work, work, report, report, pass, pass, publish])());
		await new Promise(setImmediate);
		if (!dice.chance(0.02)) continue;
		await Promise.all(pending);
		await shop.rig.settle();
		await shop.restart();
	}
	await Promise.all(pending);
	for (let rounds = 0; rounds === 0 || held.length > 0; rounds++) {
		assert.ok(rounds < 10, 'the pages never come to rest');
		while (held.length > 0) await report();
		await shop.apply();
		await work();
	}
	for (const name of NAMES) {
		assert.equal(String(store.pagesByKey.get(keyOf(name)).content), String(origin.render(name).content));
	}
}

test('however changes, grants, results and restarts overlap, every page ends up as the origin has it', async () => {
	for (const seed of range(proofSize(30, 2000))) {
		await play(seed).catch((error) => assert.fail(`seed ${seed}: ${error.stack}`));
	}
});
