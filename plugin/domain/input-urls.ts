/** How the URL of an input is compared with what a back end names. */
import { LRUCache } from 'lru-cache';
import { BUSTER_NAME, RANDOM_FRACTION, REQUEST_ID_NAME } from '../../protocol/inputs.ts';
import { DAY_MS, SECOND_MS } from '../../protocol/limits.ts';
import { normalUrl } from '../../protocol/normal-url.ts';
import { JSON_WEB_TOKEN, SECRET_NAME } from '../../protocol/secrets.ts';
import { PatternIndex } from './pattern-index.ts';

const USER_INFO = /^(https?:\/\/)[^/?#]*@/i;

const forms = new LRUCache<string, string>({ maxSize: 4 * 2 ** 20, sizeCalculation: (form) => form.length + 100 });

/** The normal form, without credentials and cache busters. A record leaves the values of those empty. */
export function inputForm(url: string): string {
	let form = forms.get(url);
	if (form !== undefined) return form;
	const bare = withoutParameters(withoutCredentials(url), (name, value) => value === '' || BUSTER_NAME.test(name));
	forms.set(url, (form = normalUrl(bare) ?? encodeURI(bare.toWellFormed())));
	return form;
}

/** What is kept of a URL or a pattern that was named. A value that looks like a cache buster's may be one, or not. */
export function spellingsToKeep(input: string, now: number): string[] {
	const isNow = (time: number): boolean => Math.abs(time - now) < DAY_MS;
	const isBuster = (name: string, value: string): boolean =>
		REQUEST_ID_NAME.test(name) ||
		RANDOM_FRACTION.test(value) ||
		isNow(Number(value)) ||
		isNow(Number(value) * SECOND_MS);
	const kept = withoutCredentials(input);
	return [kept, withoutParameters(kept, isBuster)];
}

/** Says which of some changes concern a URL. */
export class ChangedUrls {
	/** When each changed, by its `inputForm`. */
	readonly urls = new Map<string, number>();
	readonly patterns: readonly string[];
	readonly lastAt: number | undefined;
	readonly #index: PatternIndex<{ match: string; at: number }> | undefined;

	/** Takes URLs and patterns, with the time at which each changed. */
	constructor(inputs: Iterable<readonly [input: string, at: number]>) {
		const latestFirst = [...inputs].map(([match, at]) => ({ match, at })).toSorted((one, other) => other.at - one.at);
		this.lastAt = latestFirst[0]?.at;
		// A query may hold a real `*`, as in `?select=*`.
		for (const { match, at } of latestFirst.toReversed()) {
			if (/^http[^*?]*(\?|$)/i.test(match)) this.urls.set(inputForm(match), at);
		}
		const patterns = latestFirst.filter(({ match }) => /^\/|\*/.test(match));
		this.patterns = patterns.map(({ match }) => match);
		this.#index = patterns.length > 0 ? new PatternIndex(patterns) : undefined;
	}

	/** The last change of any of these URLs. What is named without a query stands for every query. */
	latest(urls: readonly string[]): number | undefined {
		let latest = -Infinity;
		for (const url of urls) {
			const form = inputForm(url);
			for (const spelling of [url, form, form.split('?', 1)[0]]) {
				latest = Math.max(latest, this.urls.get(spelling) ?? latest, this.#index?.first(spelling)?.at ?? latest);
			}
		}
		return latest === -Infinity ? undefined : latest;
	}
}

function withoutCredentials(url: string): string {
	return withoutParameters(
		url.replace(USER_INFO, '$1'),
		(name, value) => SECRET_NAME.test(name) || value.search(JSON_WEB_TOKEN) >= 0,
	);
}

/** The other parameters keep their spelling. One with no `=` is a value with no name. */
function withoutParameters(url: string, isDropped: (name: string, value: string) => boolean): string {
	return url.replace(/^([^?#]*)\?([^#]*)/, (_whole, path: string, query: string) => {
		const kept = query.split('&').filter((text) => {
			const equals = text.indexOf('=');
			return !isDropped(text.slice(0, Math.max(0, equals)), text.slice(equals + 1));
		});
		return kept.length > 0 ? `${path}?${kept.join('&')}` : path;
	});
}
