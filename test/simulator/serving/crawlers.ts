import assert from 'node:assert/strict';
import { listPages } from '../../../plugin/lists/list-pages.ts';
import { SECOND } from '../../support/samples.ts';
import { rethrowBugs } from '../thread.ts';
import { pageOf } from './site.ts';

const MAX_REDIRECTS = 2;
/** A miss may have to wait for its turn behind broken pages. */
const MAX_PATIENT_REQUESTS = 60;

/** They ask any thread, as the route does, and follow redirects. The model judges every answer. */
export class Crawlers {
	answers = 0;

	constructor(node, oracle, site) {
		Object.assign(this, { node, oracle, site });
	}

	act() {
		const { dice, time, options } = this.node;
		if (!options.serving) return;
		const url = this.site.drawUrl();
		const visit = dice.chance(0.25) ? () => this.#compareWithList(url) : () => this.#follow(url);
		for (let count = dice.pick([1, 1, 1, 3]); count > 0; count--) time.spawn(() => visit().catch(rethrowBugs));
	}

	askForJunk() {
		const { dice, time } = this.node;
		time.spawn(() => this.#ask(dice.pick(this.site.junk)).catch(rethrowBugs));
	}

	/** For the calm, when the origin has a page for this URL. */
	async assertGetsPage(url) {
		let served;
		for (let count = 0; count < MAX_PATIENT_REQUESTS; count++) {
			served = await this.#follow(url);
			if (served?.servable) break;
			// A miss that used up its attempts before the calm may still be held off, for as long as the answer says.
			await this.node.time.sleep(count === 0 && served?.result === 'failed' ? served.retryAfterMs : SECOND);
		}
		const got = served?.servable?.statusCode ?? served?.result;
		assert.ok(got === 200, `never served: ${url} got ${got}`);
	}

	async #follow(url, redirects = 0) {
		const served = await this.#ask(url);
		const location = served?.servable?.headers.location;
		return location && redirects < MAX_REDIRECTS ? this.#follow(location, redirects + 1) : served;
	}

	/** A hit needs no scheduler, so a thread that is starting or rebuilding is asked too. */
	async #ask(url) {
		const { dice, threads, time } = this.node;
		const thread = dice.pick(threads.filter(({ stalledUntil }) => stalledUntil <= time.elapsed));
		if (!thread) return undefined;
		const { note, serving } = this.oracle;
		note(() => `${thread.name} is asked for ${url}`);
		const onAnswer = serving.asked(url);
		const served = await thread.pageServer.serve(url, 'desktop');
		const { statusCode = '', headers, content = '' } = served.servable ?? {};
		note(() => `${thread.name} answers ${url}: ${served.result} ${statusCode} ${headers?.location ?? content}`);
		onAnswer(served);
		this.answers++;
		return served;
	}

	/** A list that is read between two like answers, while nothing is being written to that page, must agree with them. */
	async #compareWithList(spelling) {
		const [url, { node, oracle }] = [pageOf(spelling), this];
		const key = `${url}|desktop`;
		const scheduler = node.pickThread()?.scheduler;
		// A thread may keep an answer for ten seconds if the event of an outside write never came.
		const [wasHeard, isStillQuiet] = [oracle.freshness.wasHeard(key), oracle.serving.watchQuiet(key)];
		const first = await this.#ask(spelling);
		if (!scheduler || !wasHeard || first?.servable?.key !== key || first.result === 'miss' || !isStillQuiet()) return;
		const { pages } = await listPages(scheduler.context, { match: url, sort: 'url', order: 'asc', limit: 5 });
		const listed = pages.find(({ cacheKey }) => cacheKey === key);
		const second = await this.#ask(url);
		if (!listed || second?.result !== first.result || !isStillQuiet()) return;
		const flags = listed.flags.join() || 'no flag';
		assert.ok(
			listed.flags.includes('stale') === (first.result === 'stale'),
			`list disagrees: ${url} is a ${first.result} for crawlers, and has ${flags}`,
		);
	}
}
