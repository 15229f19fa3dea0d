/** What the `rules` option says about one page. Nothing of a rule is stored in a row, so an edit holds from the next read. */
import { splitCacheKey } from '../../protocol/cache-key.ts';
import { HttpError, quote } from '../../protocol/errors.ts';
import { hashText } from '../../protocol/hash.ts';
import { isListedUrl } from '../../protocol/host-list.ts';
import { hashOfNormalUrl, hashRouteOf, normalUrl } from '../../protocol/normal-url.ts';
import type { Options } from '../../protocol/options.ts';
import type { RenderSettings, Rule } from '../../protocol/rules.ts';
import { PatternIndex } from './pattern-index.ts';
import { intervalSourceOf, type IntervalFields, type IntervalSource, type Row } from './row.ts';

export type RuleOptions = Pick<Options, 'rules'>;
export type IntervalOptions = Pick<Options, 'rules' | 'defaultInterval'>;

export interface ConfiguredInterval {
	intervalMs: number;
	source: IntervalSource | 'rule' | 'defaultInterval';
}

const indexes = new WeakMap<readonly Rule[], PatternIndex<Rule>>();

/** The first rule that matches. */
export function ruleFor({ rules }: RuleOptions, url: string): Rule | undefined {
	if (rules.length === 0) return undefined;
	if (!indexes.has(rules)) indexes.set(rules, new PatternIndex(rules));
	return indexes.get(rules)!.first(url);
}

export function ruleForKey(options: RuleOptions, cacheKey: string): Rule | undefined {
	return options.rules.length === 0 ? undefined : ruleFor(options, splitCacheKey(cacheKey).url);
}

export function isExcluded(options: RuleOptions, url: string): boolean {
	return ruleFor(options, url)?.exclude === true;
}

/** It changes with any edit that could lift an exclusion. Undefined if no rule excludes. */
export function exclusionsHashOf({ rules }: RuleOptions): number | undefined {
	const deciding = rules.slice(0, rules.findLastIndex(({ exclude }) => exclude) + 1);
	if (deciding.length === 0) return undefined;
	return hashText(JSON.stringify(deciding.map(({ match, exclude = false }) => [match, exclude])));
}

export function refuseIfExcluded(options: RuleOptions, url: string, status: number): void {
	const rule = ruleFor(options, url);
	if (rule?.exclude) throw new HttpError(status, `url: the rule ${quote(rule.match)} excludes ${quote(url)}`);
}

/** A row's own cadence comes first, then its rule's, then its sitemap's, then `defaultInterval`. */
export function configuredInterval(
	options: IntervalOptions,
	row: IntervalFields & Pick<Row, 'cacheKey'>,
): ConfiguredInterval {
	return intervalUnder(ruleForKey(options, row.cacheKey), row, options.defaultInterval);
}

/** As `configuredInterval`, for a caller that has the row's rule at hand. */
export function intervalUnder(
	rule: Rule | undefined,
	row: IntervalFields,
	defaultInterval: number,
): ConfiguredInterval {
	const source = intervalSourceOf(row);
	if (source !== 'row' && rule?.interval !== undefined) return { intervalMs: rule.interval, source: 'rule' };
	return { intervalMs: row.effectiveInterval ?? defaultInterval, source: source ?? 'defaultInterval' };
}

/** Undefined if there is nothing to tell a browser. */
export function renderSettingsOf(options: Pick<Options, 'rules' | 'serving'>, url: string): RenderSettings | undefined {
	const { serving } = options;
	const { waitFor, block, remove, keepScripts, optional, reads } = ruleFor(options, url) ?? {};
	const settings = { waitFor, block, remove, keepScripts, optional, reads };
	if (!serving)
		return (waitFor ?? block ?? remove ?? keepScripts ?? optional ?? reads) === undefined ? undefined : settings;
	// A crawler can cause a render of any page on a listed host, whoever made its row.
	return { ...settings, forCrawlers: true, allowedHosts: isListedUrl(url, serving.hosts) ? serving.hosts : undefined };
}

/** The normal form of a URL, with the parameters that its rule keeps and its hash route. Undefined if the text is no URL. */
export function normalFormOf(options: RuleOptions, url: string): string | undefined {
	return normalUrl(url, ruleFor(options, url)?.keepQuery)?.concat(hashRouteOf(url));
}

/** The `normalHash` of a row. Undefined if its URL is in normal form, since its key then finds it. */
export function normalHashOf(options: RuleOptions, cacheKey: string): number | undefined {
	const { url } = splitCacheKey(cacheKey);
	const normal = (/[?#]/.test(url) ? normalFormOf(options, url) : normalUrl(url)) ?? url;
	return normal === url ? undefined : hashOfNormalUrl(normal);
}
