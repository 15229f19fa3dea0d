import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { listDeploys } from '../../plugin/deploys/list-deploys.ts';
import { explainRow } from '../../plugin/explain/explain.ts';
import { claim } from '../../plugin/jobs/claim.ts';
import { completeJobs } from '../../plugin/jobs/complete-jobs.ts';
import { CANARIES_PER_KIND } from '../../protocol/deploys.ts';
import { DeployedSite } from '../support/deployed-site.ts';
import { seededRandom } from '../support/random.ts';
import { Rig } from '../support/rig.ts';
import { DAY, HOUR, keyOf, nameOf, range, SECOND, urlOf } from '../support/samples.ts';
import { proofSize } from '../support/proof-size.ts';

const AT_ONCE = 4;

/** Hourly pages that come due in order of key, each rendered once and checked once. */
class Shop extends DeployedSite {
	static async open(countsByKind = { item: 60 }, options = {}, fields = {}) {
		const shop = Object.assign(new Shop(), fields);
		shop.names = DeployedSite.names(countsByKind);
		const defaults = { defaultInterval: '1h', maxRenderAge: '7d', canaries: true, readyCapacity: 1000 };
		shop.rig = await Rig.start({ ...defaults, ...options });
		for (const [index, name] of shop.names.entries()) shop.rig.put(name, shop.names.length - index);
		await shop.rig.settle();
		await shop.run();
		await shop.nextPass();
		return shop;
	}

	claim(limit = AT_ONCE) {
		return claim(this.rig.context, { limit, checks: true, history: true }, 'http://node.test');
	}

	/** Works until nothing is due, or `isDone`. */
	async run(isDone = () => false, work = (job) => this.work(job)) {
		for (let jobs; !isDone() && (jobs = await this.claim()).length > 0;) {
			await completeJobs(this.rig.context, jobs.map(work));
			this.rig.clock.advance(1);
		}
	}

	async nextPass(...how) {
		this.renders = [];
		await this.rig.advance(HOUR);
		await this.run(...how);
	}

	/** Chance picks no page for verification, and the canaries stay random. */
	withoutVerification() {
		this.rig.memory.stats.takeVerification = () => false;
		return this;
	}

	get outOfDate() {
		const stored = (name) => this.rig.store.pagesByKey.get(keyOf(name)).content;
		return this.names.filter((name) => !stored(name).includes(`<p>${this.textOf(name)}</p>`));
	}

	async states() {
		const deploys = await listDeploys(this.rig.context);
		return deploys.map(({ kinds }) => kinds.map(({ state }) => state).join());
	}
}

describe('with canaries, a deploy', () => {
	test('hands on its shell although that differs only in hashed names, which look like noise', async () => {
		function recordOf(name) {
			const record = DeployedSite.prototype.recordOf.call(this, name);
			const hash = `hash-${this.build}`;
			record.inputs[0] = { kind: 'document', digest: hash, noise: { fields: { hash }, rest: 'shell' } };
			return record;
		}
		const shop = await Shop.open({ item: 60 }, {}, { recordOf });
		const given = new Set();
		shop.deploy();
		await shop.nextPass(undefined, (job) => {
			if (job.check.newCode) given.add(job.check.newCode.inputs.find(({ kind }) => kind === 'document')?.digest);
			return shop.work(job);
		});
		assert.deepEqual([...given], ['hash-2']);
	});

	test('misses a change to a tenth of a kind within the stated odds, also to neighbours in order of key', async () => {
		const shop = (await Shop.open({ item: 200 })).withoutVerification();
		const random = seededRandom(7);
		const [share, rounds] = [0.1, proofSize(30, 400)];
		let missed = 0;
		await shop.rig.advance(HOUR);
		// Each round starts from the same tables, and goes only as far as its trial.
		const tables = Object.values({ ...shop.rig.store, ...shop.rig.store.historyTables }).filter(
			(table) => table instanceof Map,
		);
		const saved = tables.map((table) => [...table].map(([key, value]) => [key, value.head ? { ...value } : value]));
		for (const round of range(rounds)) {
			for (const [index, table] of tables.entries()) {
				table.clear();
				for (const [key, value] of saved[index]) table.set(key, value.head ? { ...value } : value);
			}
			shop.rig = await shop.rig.restart();
			shop.rig.context.random = random;
			shop.withoutVerification().build = 1;
			const scattered = shop.names.slice(2 * AT_ONCE).toSorted(() => random() - 0.5);
			const touched = new Set((round % 2 === 0 ? shop.names : scattered).slice(-share * shop.names.length));
			shop.deploy((name) => touched.has(name));
			await shop.run(() => shop.renders.length >= CANARIES_PER_KIND + 2 * AT_ONCE);
			const [state] = await shop.states();
			assert.ok(state === 'same' || state === 'changed', state);
			if (state === 'same') missed++;
		}
		const odds = (1 - share) ** CANARIES_PER_KIND;
		const bound = rounds * odds + 2.5 * Math.sqrt(rounds * odds * (1 - odds));
		assert.ok(missed > 0 && missed <= bound, `${missed} of ${rounds} were missed`);
	});

	test("rewrites a passed page's record, and leaves its content and the age of its render", async () => {
		const shop = (await Shop.open()).withoutVerification();
		shop.deploy();
		await shop.nextPass();
		const name = shop.names.find((name) => !shop.renders.includes(name));
		const { checks } = await explainRow(shop.rig.context, keyOf(name));
		assert.deepEqual([checks.deploysPassed, checks.rendersAvoided, checks.savedByNoise], [1, 2, 2]);
		assert.deepEqual(
			checks.inputUrls,
			['app-2.js', 'app-2.css', 'api/menu', `api/${name}`].map((path) => urlOf(path)),
		);
		await shop.nextPass();
		assert.deepEqual(shop.renders, []);
		shop.rig.clock.advance(7 * DAY - 3.5 * HOUR);
		await shop.nextPass();
		assert.ok(shop.renders.includes(name));
	});

	test('that verification finds out has its whole kind rendered, and no page stops being checked', async () => {
		const shop = (await Shop.open()).withoutVerification();
		shop.deploy();
		await shop.nextPass();
		const passed = shop.names.filter((name) => !shop.renders.includes(name));
		shop.edits.set(shop.build, (name) => (passed.slice(0, 2).includes(name) ? ' Missed.' : ''));
		await shop.nextPass(undefined, (job) =>
			shop.work({ ...job, check: { ...job.check, verify: nameOf(job) === passed[1] } }),
		);
		await shop.rig.passes.recall();
		await shop.rig.advance(60 * SECOND);
		await shop.run();
		assert.deepEqual([shop.outOfDate, shop.renders.toSorted(), await shop.states()], [[], passed, ['changed']]);
		await shop.nextPass();
		assert.deepEqual(shop.renders, []);
	});

	test('is recalled only once a thread that has just read of its pass knows better', async () => {
		const shop = (await Shop.open()).withoutVerification();
		const { rig } = shop;
		shop.deploy();
		await shop.nextPass();
		const [wrong, verified] = shop.names.filter((name) => !shop.renders.includes(name)).slice(0, 2);
		shop.edits.set(shop.build, (name) => ([wrong, verified].includes(name) ? ' Missed.' : ''));
		await rig.advance(HOUR);
		const jobs = await shop.claim(shop.names.length);
		const job = jobs.find((one) => nameOf(one) === verified);
		const otherThread = { ...rig.context };
		await completeJobs(
			otherThread,
			jobs.filter((one) => one !== job).map((one) => shop.work(one)),
		);
		await completeJobs(rig.context, [shop.work({ ...job, check: { ...job.check, verify: true } })]);
		assert.deepEqual(shop.outOfDate, [wrong]);

		rig.clock.sleep = async (durationMs) => rig.clock.advance(durationMs);
		await rig.passes.recall();
		const recalled = await claim(otherThread, { limit: shop.names.length, checks: true }, 'http://node.test');
		await completeJobs(
			otherThread,
			recalled.map((one) => shop.work(one)),
		);
		assert.deepEqual(shop.outOfDate, []);
	});

	test('is failed by any page that differs, and then an answer that rests on it is refused', async () => {
		const shop = (await Shop.open()).withoutVerification();
		shop.deploy();
		await shop.nextPass(() => shop.renders.length >= CANARIES_PER_KIND + AT_ONCE);
		const [verified, other] = await shop.claim(2);
		shop.edits.set(shop.build, (name) => (name === nameOf(verified) ? ' Missed.' : ''));
		await completeJobs(shop.rig.context, [shop.work({ ...verified, check: { ...verified.check, verify: true } })]);
		const result = shop.work(other);
		assert.ok(result.passedBy);
		await completeJobs(shop.rig.context, [result]);
		assert.match(shop.rig.row(nameOf(other)).lastError, /needs a full render/);
		assert.equal((await shop.claim(1))[0].check.newCode, undefined);
	});

	test('holds a claim up while its last canaries are out, but not for ever', async () => {
		const shop = (await Shop.open()).withoutVerification();
		shop.deploy();
		await shop.nextPass(() => shop.renders.length > 0);
		const canaries = await shop.claim(CANARIES_PER_KIND);
		assert.equal((await shop.claim(1))[0].check.newCode, undefined);
		const { sleep } = shop.rig.clock;
		shop.rig.clock.sleep = async () => {
			shop.rig.clock.sleep = sleep;
			await completeJobs(
				shop.rig.context,
				canaries.map((job) => shop.work(job)),
			);
		};
		assert.ok((await shop.claim(1))[0].check.newCode);
	});

	const failure = (endpoint) => ({
		outcome: 'error',
		content: undefined,
		record: undefined,
		endpoints: { answered: [], failed: endpoint ? [{ endpoint, isRefusal: false }] : [] },
	});
	const CANARY_RESULTS = {
		'asks for other data': [({ record }) => ({ record: { ...record, inputs: record.inputs.slice(0, -1) } }), 'changed'],
		'has another status': [() => ({ statusCode: 203 }), 'changed'],
		'has another header': [({ headers }) => ({ headers: { ...headers, 'content-language': 'de' } }), 'changed'],
		'is partial': [() => ({ partial: ['GET https://a.test/reviews'] }), 'changed'],
		'is a 404': [() => ({ outcome: 'non-indexable', statusCode: 404, record: undefined }), 'changed'],
		'cannot be checked': [() => ({ record: undefined, uncheckable: 'stream' }), 'changed'],
		'throws an error': [() => failure(), 'changed'],
		'lacks a script': [() => failure('GET https://a.test/chunk.js'), 'changed'],
		'is not reached': [() => ({ ...failure(), endpoints: undefined }), 'same'],
		'comes from another renderer': [() => ({ record: undefined, digests: undefined }), 'same'],
	};
	for (const [how, [change, state]] of Object.entries(CANARY_RESULTS)) {
		test(`counts as ${state} if one canary ${how}`, async () => {
			const shop = await Shop.open({ item: 28 });
			shop.deploy();
			let drawn = 0;
			await shop.nextPass(undefined, (job) => {
				const result = shop.work(job);
				return job.history.isRequested && ++drawn === CANARIES_PER_KIND ? { ...result, ...change(result) } : result;
			});
			assert.deepEqual(await shop.states(), [state]);
		});
	}

	test('takes no page for evidence whose own data changed, and passes no change of data', async () => {
		const shop = await Shop.open({ item: 90 });
		shop.deploy();
		for (const name of shop.names.filter((_, index) => index % 3 === 0)) shop.data.set(name, 'Cheaper.');
		await shop.nextPass();
		assert.deepEqual([shop.outOfDate, await shop.states()], [[], ['same']]);
		shop.deploy();
		shop.data.set('menu', 'Sale.');
		await shop.nextPass();
		assert.deepEqual([shop.outOfDate, shop.renders.length], [[], 90]);
	});

	test('is followed through a chain, a second one in mid-trial, a restart and a rollback', async () => {
		const shop = (await Shop.open({ item: 100 })).withoutVerification();
		const few = CANARIES_PER_KIND + 3 * AT_ONCE;
		shop.deploy();
		await shop.nextPass(() => shop.renders.length >= CANARIES_PER_KIND + AT_ONCE);
		shop.deploy();
		await shop.run(() => shop.renders.length >= 2 * AT_ONCE);
		shop.rig = await shop.rig.restart();
		shop.withoutVerification().deploy();
		await shop.run();
		assert.ok(shop.renders.length <= CANARIES_PER_KIND + few, `${shop.renders.length} renders`);
		assert.equal(Math.max(...[...shop.rig.store.pagesByKey.values()].map(({ head }) => head.passedBy?.length ?? 0)), 2);
		await shop.nextPass();

		for (const build of [1, 4, 2]) {
			shop.build = build;
			await shop.nextPass();
			assert.ok(shop.renders.length <= 2 * few, `${shop.renders.length} renders for build ${build}`);
		}
		shop.deploy(() => true);
		await shop.nextPass();
		assert.deepEqual(shop.outOfDate, []);
	});

	test('that changed pages is not forgotten when a harmless one follows', async () => {
		const shop = (await Shop.open()).withoutVerification();
		shop.deploy((name) => name === shop.names[3] || name === shop.names.at(-1));
		await shop.nextPass(() => shop.renders.length > 0);
		shop.deploy();
		await shop.run();
		assert.deepEqual(shop.outOfDate, []);
	});

	test('that changed pages and was rolled back does not stand in the way of the next', async () => {
		const shop = (await Shop.open()).withoutVerification();
		shop.deploy(() => true);
		await shop.nextPass(() => shop.renders.length > 0);
		shop.build = 1;
		await shop.run();
		await shop.nextPass();
		shop.deploy();
		await shop.nextPass();
		assert.deepEqual([shop.outOfDate, shop.renders.length < 40], [[], true]);
	});

	for (const [why, options, fields] of [
		['each has a document of its own', {}, { hasOwnDocuments: true }],
		['canaries are off', { canaries: false }],
		['their rule turns canaries off', { rules: [{ match: '/*', canaries: false }] }],
		['they keep their scripts', { rules: [{ match: '/*', keepScripts: true }] }],
	]) {
		test(`renders all pages, and opens no trial, if ${why}`, async () => {
			const shop = await Shop.open({ item: 10 }, options, fields);
			shop.deploy();
			await shop.nextPass();
			const { trialFacts, canaries, kindMembers } = shop.rig.store.historyTables;
			assert.deepEqual([shop.renders.length, trialFacts.size, canaries.size], [10, 0, 0]);
			assert.ok(kindMembers.size <= (fields ? 10 : 0));
		});
	}

	test('is passed for pages that were rendered before a rule turned canaries on', async () => {
		const shop = await Shop.open({ item: 60 }, { canaries: false });
		shop.rig.setOptions({ rules: [{ match: '/item*', canaries: true }] });
		await shop.nextPass();
		shop.deploy();
		await shop.nextPass();
		assert.deepEqual([await shop.states(), shop.renders.length < 35], [['same'], true]);
	});
});
