/** Writes the lists as the recipes of docs/recipes.md read them. */
import { batchesOf } from '../../protocol/batches.ts';
import { LISTS } from './lists.ts';

/** nginx reads no word of over 4 KB. */
const PATTERNS_PER_LINE = 50;

export const FORMATS = { js: asJavaScript, nginx: asNginx };

function asJavaScript(): string {
	const regExp = (patterns: readonly string[], flags = 'i'): RegExp => new RegExp(patterns.join('|'), flags);
	return `// Written by \`render-sweep recipe-lists js\`.
const BOTS = ${regExp(LISTS.bots)};
const PEOPLE = ${regExp(LISTS.people)};
const FAMILIES = ${regExp(LISTS.families)};
const NAMES = ${regExp(LISTS.names, '')};
const FILES = /\\.(?:${LISTS.extensions.join('|')})$/i;

export const isCrawler = (userAgent) =>
	BOTS.test(userAgent ?? '') && !PEOPLE.test(userAgent) && (FAMILIES.test(userAgent) || NAMES.test(userAgent));

export const isFile = (path) => FILES.test(path);`;
}

function asNginx(): string {
	return `# Written by \`render-sweep recipe-lists nginx\`.
map $http_user_agent $is_bot {
	default 0;
${mapLines(LISTS.people, 0)}
${mapLines(LISTS.bots, 1)}
}

map $http_user_agent $has_bot_name {
	default 0;
${mapLines(LISTS.families, 1)}
${mapLines(LISTS.names, 1, (any) => `~${any}`)}
}

map $is_bot $is_crawler {
	default 0;
	1 $has_bot_name;
}

map $request_uri $is_file {
	default 0;
${mapLines(LISTS.extensions, 1, (any) => `~*^[^?]*\\.(?:${any})(?:\\?|$)`)}
}`;
}

function mapLines(patterns: readonly string[], value: number, toKey = (any: string): string => `~*${any}`): string {
	// PCRE takes the hyphen of `[\d-.]` for a range, where JavaScript does not.
	const portable = patterns.map((pattern) => pattern.replaceAll(/(\\[dsw])-/g, '$1\\-'));
	const lines = [...batchesOf(portable, PATTERNS_PER_LINE)].map((batch) => JSON.stringify(toKey(batch.join('|'))));
	return lines.map((key) => `\t${key} ${value};`).join('\n');
}
