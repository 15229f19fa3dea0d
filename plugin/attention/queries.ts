/** Finds the misses that were only another spelling of a stored page, and the `keepQuery` that would make them hits. */
import type { Concern, ConcernedPage } from '../../protocol/attention.ts';
import { groupBy } from '../../protocol/batches.ts';
import { toCacheKey } from '../../protocol/cache-key.ts';
import { MAX_RULE_LIST_ITEMS } from '../../protocol/limits.ts';
import { normalUrl } from '../../protocol/normal-url.ts';
import { compilePattern } from '../../protocol/patterns.ts';
import type { Rule } from '../../protocol/rules.ts';
import type { CrawlerRequest } from '../../protocol/serving.ts';
import type { PageHead } from '../domain/page.ts';
import { normalFormOf, ruleFor } from '../domain/rules.ts';
import { pacer } from '../ports/clock.ts';
import { findRow } from '../schedule/find.ts';
import type { Context } from '../sync/context.ts';
import { commonStart, mostHitsFirst, pathOf } from './grouping.ts';

/** What is known of a parameter: whether a page with it and the page without it came out the same. */
type Evidence = 'unknown' | 'same' | 'differs';

const MAX_COMPARED_URLS = 500;
const MAX_PARAMETERS = 8;
const MAX_EXAMPLES = 10;

/** `hits` tell of the parameters that are in use and never miss, which a rule must go on keeping. */
export async function findQueryConcerns(
	context: Context,
	misses: readonly CrawlerRequest[],
	hits: readonly CrawlerRequest[],
): Promise<Concern[]> {
	// Pages with no rule are judged together, so that one cause is one entry.
	const scopeOf = ({ url }: ConcernedPage): Rule | undefined => ruleFor(context.options(), url);
	const served = groupBy(withQueries(context, hits), scopeOf);
	const concerns: Concern[] = [];
	for (const [rule, pages] of groupBy(withQueries(context, misses).slice(0, MAX_COMPARED_URLS), scopeOf)) {
		const evidence = await weighParameters(context, pages);
		const dropped = [...evidence].filter(([, found]) => found !== 'differs').map(([name]) => name);
		const keptOf = (names: readonly string[]): string[] =>
			[...new Set(names)].filter((name) => !dropped.includes(name));
		const gained: ConcernedPage[] = [];
		for (const page of pages) {
			const url = normalUrl(page.url, keptOf(parametersOf(page.url)))!;
			if (url !== page.url && (await readPage(context, { ...page, url }))) gained.push(page);
		}
		if (gained.length === 0) continue;
		const match = rule?.match ?? `${gained.map(({ url }) => pathOf(url)).reduce(commonStart)}*`;
		const isCovered = compilePattern(match);
		const covered = [...pages, ...(served.get(rule) ?? [])].filter(({ url }) => isCovered(url));
		const kept = keptOf(rule?.keepQuery ?? covered.flatMap(({ url }) => parametersOf(url))).toSorted();
		const untested = dropped.filter((name) => evidence.get(name) === 'unknown');
		concerns.push({
			kind: 'query',
			cause: `${dropped
				.slice(0, MAX_PARAMETERS)
				.map((name) => `?${name}=`)
				.join(', ')} on ${match}`,
			detail:
				untested.length > 0
					? `No page with ${untested.join(' or ')} has been rendered to compare, so make sure that it changes nothing.`
					: 'The pages that were rendered came out the same without.',
			pages: gained.length,
			hits: gained.reduce((sum, page) => sum + page.hits, 0),
			examples: gained.toSorted(mostHitsFirst).slice(0, MAX_EXAMPLES),
			rules:
				kept.length > MAX_RULE_LIST_ITEMS
					? []
					: [`{ match: ${JSON.stringify(match)}, keepQuery: ${JSON.stringify(kept)} }`],
		});
	}
	return concerns;
}

/** Compares each page with the stored ones that lack one of its parameters, or else with the one that lacks all. */
async function weighParameters(context: Context, pages: readonly ConcernedPage[]): Promise<Map<string, Evidence>> {
	const evidence = new Map<string, Evidence>();
	const pace = pacer(context.clock);
	for (const page of pages) {
		const names = parametersOf(page.url);
		const own = await readPage(context, page);
		const compare = async (dropped: string[]): Promise<boolean> => {
			const kept = names.filter((name) => !dropped.includes(name));
			const other = await readPage(context, { ...page, url: normalUrl(page.url, kept)! });
			if (!other) return false;
			const found = !own ? 'unknown' : contentOf(own) === contentOf(other) ? 'same' : 'differs';
			// A difference is blamed on a parameter only if no other could have made it.
			if (found === 'differs' && dropped.length > 1) return true;
			for (const name of dropped) {
				if (evidence.get(name) !== 'differs' && (found !== 'unknown' || !evidence.has(name))) evidence.set(name, found);
			}
			return true;
		};
		const hadNeighbour = await Promise.all(names.slice(0, MAX_PARAMETERS).map((name) => compare([name])));
		if (!hadNeighbour.includes(true) && names.length > 1) await compare(names);
		await pace();
	}
	return evidence;
}

/** Each URL once, in its normal form, with the number of its requests. */
function withQueries({ options }: Context, requests: readonly CrawlerRequest[]): ConcernedPage[] {
	const pages = requests.map(({ url, deviceType }) => ({ url: normalFormOf(options(), url) ?? '', deviceType }));
	const asked = pages.filter(({ url }) => url.includes('?') && !url.includes('#'));
	const byKey = groupBy(asked, ({ url, deviceType }) => toCacheKey(url, deviceType));
	return [...byKey.values()].map((same) => ({ ...same[0], hits: same.length }));
}

async function readPage(context: Context, page: ConcernedPage): Promise<PageHead | undefined> {
	const { url, deviceType } = (await findRow(context, page)) ?? {};
	return url === undefined ? undefined : context.store.pages.read(toCacheKey(url, deviceType!));
}

function contentOf({ summary, digest }: PageHead): string | number {
	return summary?.fingerprint ?? digest;
}

function parametersOf(url: string): string[] {
	return [...new Set(new URL(url).searchParams.keys())];
}
