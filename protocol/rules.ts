/** The `rules` option. */
import { z } from 'zod';
import { closedObject, duration, interval } from './fields.ts';
import { MAX_INTERVAL_MS, MAX_RULE_LIST_ITEMS, MAX_RULE_TEXT_LENGTH, MAX_RULES } from './limits.ts';
import { pattern } from './patterns.ts';
import { operationOrPattern, requestPattern } from './request-patterns.ts';

/** One item may be written without the brackets. */
function listOf(item: z.ZodType<string>): z.ZodType<string[]> {
	const list = z.array(item).max(MAX_RULE_LIST_ITEMS, { error: `lists more than ${MAX_RULE_LIST_ITEMS} items` });
	return z.preprocess((value) => (typeof value === 'string' ? [value] : value), list);
}

function text(expected: string): z.ZodString {
	const error = `must be ${expected}, of 1 to ${MAX_RULE_TEXT_LENGTH} characters`;
	return z.string({ error }).trim().min(1, { error }).max(MAX_RULE_TEXT_LENGTH, { error });
}

const selector = text('a CSS selector');

const rule = closedObject({
	match: pattern,
	interval: interval.optional(),
	exclude: z.boolean().optional(),
	keepQuery: listOf(text('the name of a query parameter')).optional(),
	minInterval: interval.optional(),
	maxInterval: interval.optional(),
	maxRenderAge: duration(0, MAX_INTERVAL_MS).optional(),
	canaries: z.boolean().optional(),
	optional: listOf(operationOrPattern).optional(),
	reads: listOf(requestPattern).optional(),
	waitFor: selector.optional(),
	block: listOf(pattern).optional(),
	remove: listOf(selector).optional(),
	keepScripts: z.boolean().optional(),
}).refine(({ minInterval = 0, maxInterval = Infinity }) => minInterval <= maxInterval, {
	path: ['minInterval'],
	error: 'is longer than maxInterval',
});

/** Durations are in milliseconds. */
export type Rule = z.output<typeof rule>;

/** What a job tells a browser: part of the page's rule, and what follows from `serving`. */
export interface RenderSettings extends Pick<
	Rule,
	'waitFor' | 'block' | 'remove' | 'keepScripts' | 'optional' | 'reads'
> {
	/** The page will be served to crawlers. */
	forCrawlers?: boolean;
	/** Set if a crawler may have given the URL. Neither the page nor a redirect may then be fetched from any other host. */
	allowedHosts?: string[];
}

export const rules = z.array(rule).max(MAX_RULES, { error: `lists more than ${MAX_RULES} rules` });
