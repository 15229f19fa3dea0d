import assert from 'node:assert/strict';
import { parseOptions } from '../../protocol/options.ts';
import { LEASED } from '../../plugin/memory/ready/entries.ts';
import { audit } from '../../plugin/sweep/audit.ts';
import { FakeStore } from '../support/fake-store.ts';
import { Dice } from '../support/random.ts';
import { DAY, keyOf, MIDNIGHT, MINUTE, range, SECOND } from '../support/samples.ts';
import { FAULTS } from './faults.ts';
import { SimulatedNode } from './node.ts';
import { Operators } from './operators.ts';
import { Oracle } from './oracle.ts';
import { assertSoundPagesGetThrough } from './pressure.ts';
import { Renderers } from './renderers.ts';
import { Crawlers } from './serving/crawlers.ts';
import { drawServing, Site } from './serving/site.ts';
import { VirtualClock } from './virtual-clock.ts';
import { VirtualTime } from './virtual-time.ts';

/** A short storm is cheaper, and its faults lie closer together. */
const STORMS_MS = [4 * SECOND, 6 * SECOND, 10 * SECOND];
const HEALING_LIMIT_MS = 5 * MINUTE;
const WEATHER = {
	delay: [0, 0.05, 0.3],
	failure: [0, 0, 0.01, 0.04],
	lateEvent: [0, 0.1, 0.5],
	repeatedEvent: [0, 0.2],
	erraticRenderer: [0, 0.2, 0.6],
	failedRender: [0, 0.2, 0.6],
	overlappingWrite: [0, 0, 0.3],
	unchangedPage: [0, 0.3, 0.8],
	suspectRender: [0, 0, 0.3],
	oddAnswer: [0, 0.2, 0.5],
};

/** Options under which pages adapt several times within one storm. */
export const ADAPTIVE = { adaptive: true, defaultInterval: '3s', minInterval: '1s' };

function drawOptions(dice, hosts, added) {
	const drawLimit = () =>
		dice.pick([{}, {}, { concurrency: dice.between(1, 3) }, { concurrency: 4, perSecond: dice.between(2, 6) }]);
	return parseOptions({
		sweepInterval: dice.pick(['1s', '1m']),
		sweepCap: dice.pick([3, 1000]),
		leaseTime: dice.pick([400, 1500, 5000, 8000]),
		maxAttempts: dice.between(1, 4),
		retryDelay: dice.pick([0, 200, 1500]),
		recheckInterval: '5s',
		maxRenderAge: dice.pick([0, '3s', '1d']),
		guardPages: dice.chance(0.5),
		hostLimits: Object.fromEntries(hosts.map((host) => [host, drawLimit()])),
		serving: dice.chance(2 / 3) ? drawServing(dice, hosts) : null,
		...added,
	});
}

function drawSizes(dice) {
	const [ready, leases, batch] = [dice.pick([2, 6, 50, 50]), dice.pick([4, 30]), dice.pick([2, 16])];
	const [groups, stamps] = [dice.pick([4, 50, 50]), dice.pick([4, 256])];
	return { ready, leases, batch, groups, stamps, hosts: 8, keyBytes: (ready + leases + batch) * 64 };
}

/** Now and then one host has enough broken pages to be taken for down, though its other pages are sound. */
function drawBrokenKeys(dice, hosts) {
	const host = dice.pick(hosts);
	return range(dice.pick([0, 0, 0, 0, 0, 0, 0, 1, 2, 12])).map((index) => keyOf(`broken-${index}`, host));
}

/** One seed: a storm of faults under load, then calm, in which everything must come right by itself. */
export class Simulation {
	time = new VirtualTime();
	struck = [];

	/** `trace` gets a line for each thing that happens. `options` replace those that are drawn. */
	constructor(seed, trace, options) {
		const { time } = this;
		const dice = (this.dice = new Dice(seed));
		const clock = new VirtualClock(time, MIDNIGHT);
		const store = new FakeStore();
		const hosts = range(dice.between(1, 3)).map((index) => `h${index}.test`);
		const keys = range(dice.between(3, 20)).map((index) => keyOf(index, dice.pick(hosts)));
		const brokenKeys = drawBrokenKeys(dice, hosts);
		const weather = Object.fromEntries(Object.entries(WEATHER).map(([name, chances]) => [name, dice.pick(chances)]));
		const drawn = {
			options: drawOptions(dice, hosts, options),
			sizes: drawSizes(dice),
			threadCount: dice.between(2, 3),
			weather,
		};
		const note = (line) => trace?.(`${time.elapsed} ${typeof line === 'string' ? line : line()}`);
		note(() => JSON.stringify(drawn));
		this.oracle = new Oracle(time, clock, store, drawn.options, note);
		const site = drawn.options.serving ? new Site(dice, hosts, keys) : undefined;
		this.stormEndsAt = this.stormMs = site?.hasAccident ? STORMS_MS.at(-1) : dice.pick(STORMS_MS);
		const parts = { time, clock, dice, store, observer: this.oracle, hasCrawlers: site !== undefined };
		this.node = new SimulatedNode({ name: 'node-a', ...parts, ...drawn });
		this.renderers = new Renderers(this.node, this.oracle, new Set(brokenKeys), site);
		this.operators = new Operators(this.node, this.oracle, [...keys, ...brokenKeys, ...(site?.aliasKeys ?? [])], hosts);
		this.crawlers = site && new Crawlers(this.node, this.oracle, site);
		this.node.onResult = (key) => this.operators.overlapResult(key);
	}

	get isStormy() {
		return this.time.elapsed < this.stormEndsAt;
	}

	/** Rejects at the first broken promise. */
	async run() {
		await this.#storm();
		await this.#heal();
		return {
			steps: this.time.steps,
			grants: this.renderers.grants,
			answers: this.crawlers?.answers ?? 0,
			struck: this.struck,
		};
	}

	async #storm() {
		const { dice, node, operators, time } = this;
		for (const key of operators.keys) if (dice.chance(0.8)) operators.writeAsOutsider(key);
		if (this.crawlers) this.#startCrawling();
		node.startMissingThreads();
		this.#repeat(400, () => this.isStormy && (operators.act(), true));
		this.#repeat(300, () => this.isStormy && (this.renderers.claim(dice.between(1, 4)), true));
		// With only a few kinds in a run, they meet each other more often.
		const kinds = range(dice.pick([2, 3, 12])).map(() => dice.pick(Object.keys(FAULTS)));
		for (const _ of range(dice.between(0, 7))) {
			const name = dice.pick(kinds);
			time.after(
				dice.between(0, this.stormMs),
				() => {
					this.oracle.note(() => `FAULT ${name}`);
					if (FAULTS[name](this)) this.struck.push(name);
				},
				node,
			);
		}
		while (this.isStormy) await this.#runUntil(() => false, this.stormEndsAt - time.elapsed);
	}

	#startCrawling() {
		const { crawlers, dice, node, operators, oracle, time } = this;
		const { options } = node;
		for (const url of crawlers.site.junk) oracle.ledger.junkKeys.add(`${url}|desktop`);
		if (dice.chance(0.25)) {
			node.setOptions({ ...options, serving: null });
			time.after(dice.between(0, this.stormMs - SECOND), () => (oracle.note('SERVING'), node.setOptions(options)));
		}
		this.#repeat(500, () => this.isStormy && (crawlers.act(), true));
		this.#repeat(dice.pick([2000, 8000]), () => this.isStormy && (operators.publish(crawlers.site), true));
		if (crawlers.site.hasAccident) this.#deployBadly();
		// A verdict takes a minute to confirm and five to forget, and an invalidation two days to retire.
		for (const _ of range(dice.between(0, 3))) {
			const byMs = dice.pick([61 * SECOND, 61 * SECOND, 301 * SECOND, 3 * DAY]);
			time.after(dice.between(0, this.stormMs - SECOND), () => this.#skipTime(byMs), node);
		}
	}

	/** A larger fleet renders every page, and then again while the origin says the same for each. */
	#deployBadly() {
		const { dice, node, operators, oracle, renderers, time } = this;
		const renderAll = (oddAnswer) => {
			oracle.note(oddAnswer ? 'BAD DEPLOY' : 'GOOD DEPLOY');
			Object.assign(node.weather, { oddAnswer, erraticRenderer: 0, failedRender: 0, unchangedPage: 0 });
			for (const key of operators.keys) operators.renderNow(key);
		};
		time.after(SECOND, () => renderAll(0), node);
		time.after(3 * SECOND, () => renderAll(1), node);
		time.after(dice.between(6 * SECOND, this.stormMs), () => (node.weather.oddAnswer = 0), node);
		this.#repeat(300, () => this.isStormy && (renderers.claim(10), true));
	}

	#skipTime(byMs) {
		this.oracle.note(() => `${byMs} ms are skipped`);
		this.node.clock.step(byMs);
		this.oracle.clockStepped(byMs, this.node.memory !== undefined);
	}

	async #heal() {
		const { node, oracle } = this;
		oracle.note('HEALING');
		for (const name of Object.keys(WEATHER)) node.weather[name] = 0;
		this.#repeat(2 * SECOND, () => (this.operators.resumeAll(), true));
		this.renderers.outages.clear();
		const isCalm = () =>
			oracle.freshness.isCaughtUp &&
			!node.isRedeploying &&
			node.memory?.shm.set.counts[LEASED] === 0 &&
			!this.renderers.hasPendingFailure;
		assert.ok(await this.#runUntil(isCalm, HEALING_LIMIT_MS), 'never caught up');
		await this.#assertNothingToRepair();
		await assertSoundPagesGetThrough(this, (isDone, limitMs) => this.#runUntil(isDone, limitMs));
		if (this.crawlers) await this.#assertCrawlersGetPages();
		await this.#assertNothingToRepair();
	}

	async #assertCrawlersGetPages() {
		const { crawlers, dice, oracle, time } = this;
		const { site } = crawlers;
		const urls = [dice.pick(site.popular), site.unscheduled[0]].filter(
			(url) => !oracle.ledger.mayBeDown(new URL(url).host),
		);
		let left = urls.length;
		this.#repeat(300, () => left > 0 && (this.renderers.claim(10), true));
		for (const url of urls) time.spawn(() => crawlers.assertGetsPage(site.spell(url)).then(() => left--));
		assert.ok(await this.#runUntil(() => left === 0, 10 * HEALING_LIMIT_MS), `never served: ${urls}`);
	}

	async #assertNothingToRepair() {
		let repairs;
		const { context } = this.node.threads.find((thread) => thread.scheduler).scheduler;
		this.time.spawn(async () => (repairs = await audit(context, { isBehindOn: () => false })));
		await this.#runUntil(() => repairs !== undefined, HEALING_LIMIT_MS);
		assert.equal(repairs, 0, `the audit repaired ${repairs} rows`);
	}

	#runUntil(isDone, limitMs) {
		return this.time.runUntil(isDone, limitMs, () => {
			const { memory } = this.node;
			if (memory) this.oracle.ledger.assertLeasesAreKept(memory);
		});
	}

	/** Until `action` returns false. */
	#repeat(maxGapMs, action) {
		this.time.after(this.dice.between(0, maxGapMs), () => action() && this.#repeat(maxGapMs, action), this.node);
	}
}
