import {
	compileSpelling,
	pathAndQueryOf,
	spellingsOfPattern,
	spellingsOfUrl,
	type SpellingTest,
} from '../../protocol/patterns.ts';

interface Candidate {
	/** The place of its item in the list. */
	place: number;
	test: SpellingTest;
}

const TRIGRAM_LENGTH = 3;
const BITS_PER_CHARACTER = 5;
const BUCKETS = 2 ** (TRIGRAM_LENGTH * BITS_PER_CHARACTER);
/** So many are tested one by one sooner than the URL is read for its trigrams, or looked up among the recent ones. */
const UNINDEXED_PATTERNS = 6;
const FEW_PATTERNS = 16;
const FEW_BUCKETS = 1024;
/** Enough for the jobs that are out in large batches, each of which asks several times. */
const MAX_REMEMBERED_URLS = 8192;

/**
 * Finds which of many patterns match a URL. Each is filed under the rarest three characters that it demands in a row, so
 * a lookup reads the URL once and tests only the patterns whose three characters occur in it.
 */
export class PatternIndex<Item extends { match: string }> {
	readonly #items: readonly Item[];
	readonly #buckets: (Candidate[] | undefined)[] = [];
	/** Each invalidation makes every thread build an index, so a few patterns get few buckets. */
	readonly #mask: number;
	/** The patterns with no three fixed characters in a row. */
	readonly #unfiled: Candidate[] = [];
	readonly #recentPlaces = new Map<string, number>();
	/** One request asks about its URL several times in a row. */
	readonly #last = { url: undefined as string | undefined, place: 0 };

	constructor(items: readonly Item[]) {
		this.#items = items;
		this.#buckets.length = items.length <= FEW_PATTERNS ? FEW_BUCKETS : BUCKETS;
		this.#mask = this.#buckets.length - 1;
		const bucketsOf = (text: string): number[] =>
			text
				.split('*')
				.flatMap(trigramsOf)
				.map((trigram) => trigram & this.#mask);
		const spellings = items.flatMap(({ match }, place) =>
			spellingsOfPattern(match).map((text) => ({ place, text, trigrams: bucketsOf(text) })),
		);
		const counts = new Uint32Array(this.#buckets.length);
		for (const { trigrams } of spellings) for (const trigram of trigrams) counts[trigram]++;
		for (const { place, text, trigrams } of spellings) {
			// Among equals the last is taken, since most URLs share their start.
			const rarest = trigrams.reduce(
				(best, trigram) => (counts[trigram] <= counts[best] ? trigram : best),
				trigrams[0],
			);
			const bucket =
				rarest === undefined || items.length <= UNINDEXED_PATTERNS ? this.#unfiled : (this.#buckets[rarest] ??= []);
			bucket.push({ place, test: compileSpelling(text) });
		}
	}

	/** The earliest item that matches. */
	first(url: string): Item | undefined {
		const last = this.#last;
		if (last.url !== url) [last.url, last.place] = [url, this.#placeOf(url)];
		return this.#items.at(last.place);
	}

	#placeOf(url: string): number {
		if (this.#items.length <= UNINDEXED_PATTERNS) return this.#search(url);
		let place = this.#recentPlaces.get(url);
		if (place === undefined) {
			if (this.#recentPlaces.size === MAX_REMEMBERED_URLS) this.#recentPlaces.clear();
			this.#recentPlaces.set(url, (place = this.#search(url)));
		}
		return place;
	}

	/** The place past the last item if none matches. */
	#search(url: string): number {
		let best = this.#items.length;
		for (const spelling of spellingsOfUrl(url)) {
			const path = pathAndQueryOf(spelling);
			best = firstIn(this.#unfiled, spelling, path, best);
			if (this.#items.length <= UNINDEXED_PATTERNS) continue;
			let trigram = 0;
			for (let index = 0; index < spelling.length; index++) {
				trigram = roll(trigram, spelling.charCodeAt(index));
				const bucket = this.#buckets[trigram & this.#mask];
				if (bucket) best = firstIn(bucket, spelling, path, best);
			}
		}
		return best;
	}
}

/** A bucket is in order of place, so the search ends at `best`. */
function firstIn(bucket: readonly Candidate[], url: string, path: string, best: number): number {
	for (const { place, test } of bucket) {
		if (place >= best) break;
		if (test(url, path)) return place;
	}
	return best;
}

/** A hash of the last three characters: older ones are shifted out. */
function roll(trigram: number, character: number): number {
	return ((trigram << BITS_PER_CHARACTER) ^ character) & (BUCKETS - 1);
}

function trigramsOf(literal: string): number[] {
	let trigram = 0;
	const hashes = Array.from(
		{ length: literal.length },
		(_, index) => (trigram = roll(trigram, literal.charCodeAt(index))),
	);
	return hashes.slice(TRIGRAM_LENGTH - 1);
}
