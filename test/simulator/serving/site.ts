import { keyOf, range, urlOf } from '../../support/samples.ts';

const TRACKING = '?utm_source=feed';
/** Each gives another spelling of a URL in its normal form. */
const SPELLINGS = [
	(url) => url + TRACKING,
	(url) => url + TRACKING,
	(url) => `${url}?gclid=1#top`,
	(url) => url.replace('.test', '.TEST:443'),
];
/** With the reason for which each is turned away. */
export const REFUSED_URLS = new Map([
	['https://unlisted.test/1', 'ignored-domain'],
	['https://h0.test:8443/1', 'ignored-domain'],
	['https://h0.test.unlisted.test/1', 'ignored-domain'],
	['https://user:secret@h0.test/1', 'url-invalid'],
	['h0.test/1', 'url-invalid'],
]);

export const urlOfKey = (key) => key.slice(0, key.lastIndexOf('|'));
/** The normal form of any spelling above. */
export const pageOf = (url) => url.replace('.TEST:443', '.test').split('?', 1)[0];

/** The `serving` option, with limits that a storm reaches. */
export function drawServing(dice, hosts) {
	return {
		hosts,
		tokens: ['token'],
		missTimeout: dice.pick([0, 1500, 4000]),
		maxMisses: dice.pick([2, 100]),
		maxStale: dice.pick(['8s', '30d', '30d']),
		maxDiscovered: dice.pick([1, 100]),
		forgetAfter: dice.pick(['3s', '30d']),
		cacheMegabytes: dice.pick([0, 1, 1, 1]),
	};
}

/** The URLs that crawlers know, and what the origin says for each. */
export class Site {
	#dice;
	#junkAnswer;
	#accident;

	constructor(dice, hosts, keys) {
		this.#dice = dice;
		const drawUrls = (count, name) => range(count).map((index) => urlOf(`${name}-${index}`, dice.pick(hosts)));
		this.hosts = hosts;
		/** Most requests go to a few pages, so that they meet those pages' changes. */
		this.popular = keys.slice(0, 3).map(urlOfKey);
		this.scheduled = keys.map(urlOfKey);
		this.unscheduled = drawUrls(3, 'new');
		this.junk = drawUrls(dice.pick([2, 15]), 'made-up');
		/** Rows of another spelling, which the origin always redirects to the normal form. */
		this.aliasKeys = [dice.pick(this.popular), this.unscheduled[0]]
			.filter(() => dice.chance(0.5))
			.map((url) => keyOf(url.split('/')[3] + TRACKING, url.split('/')[2]));
		this.#junkAnswer = dice.pick([
			{ outcome: 'non-indexable', statusCode: 404 },
			{ outcome: 'error', statusCode: 500 },
		]);
		const redirectedTo = this.popular[0];
		const accidents = [
			{ outcome: 'non-indexable', statusCode: 404 },
			{ outcome: 'redirected', statusCode: 302, redirectedTo },
		];
		this.#accident = keys.length > 10 && dice.chance(0.2) ? dice.pick(accidents) : undefined;
	}

	get hasAccident() {
		return this.#accident !== undefined;
	}

	drawUrl() {
		const dice = this.#dice;
		if (dice.chance(0.04)) return dice.pick([...REFUSED_URLS.keys()]);
		const { popular, scheduled, unscheduled, junk } = this;
		return this.spell(dice.pick(dice.pick([popular, popular, popular, scheduled, unscheduled, junk])));
	}

	spell(url) {
		return this.#dice.chance(0.3) ? this.#dice.pick(SPELLINGS)(url) : url;
	}

	/** Whether the origin has a page under this very key. */
	hasPage(key) {
		return !this.aliasKeys.includes(key) && !this.junk.includes(urlOfKey(key));
	}

	/** What the origin always says for a key that has no page. */
	lastingAnswer(key) {
		if (!this.aliasKeys.includes(key)) return this.#junkAnswer;
		return { outcome: 'redirected', statusCode: this.#dice.pick([301, 302]), redirectedTo: pageOf(urlOfKey(key)) };
	}

	/** A result that is neither a page nor an error, for a key that has a page. On some sites they are all alike. */
	passingAnswer({ key, id }) {
		if (this.#accident) return this.#accident;
		const dice = this.#dice;
		const url = urlOfKey(key);
		const redirectedTo = dice.pick([url, url + TRACKING, url + TRACKING, dice.pick(this.popular)]);
		const body = dice.pick([undefined, `in place of ${id}`]);
		return dice.pick([
			{ outcome: 'redirected', statusCode: 301, redirectedTo },
			{ outcome: 'redirected', statusCode: 302, redirectedTo },
			{ outcome: 'non-indexable', statusCode: dice.pick([404, 404, 410]), body },
			{ outcome: 'non-indexable', statusCode: 200, body },
			{ outcome: 'rendered', body: '', headers: { 'content-type': 'text/html' } },
			{ outcome: 'rendered' },
		]);
	}
}
