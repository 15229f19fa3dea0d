/** YAML as it comes out of a web page, a chat or a word processor. Every line keeps its number. */
import { parse } from 'yaml';
import type { z } from 'zod';
import { messageOf } from './errors.ts';

const FENCE = /^ *(```|~~~)[\w -]*$/;
const CURLY_QUOTED = /(?<=(?:^|[:,-] |[[{]) *)(?:[“„”]([^“”\n]*)[”“]|‘([^‘’\n]*)’)(?= *(?:$|[,\]}:#]))/gm;
const BOOLEAN = /^(?:(true|yes|on)|false|no|off)$/i;
const NUMBER = /^[+-]?(\d+([_ ]\d{3})*)?(\.\d+)?(e[+-]?\d+)?$/i;
/** YAML reads these as something else, so that its own message, or an option's, would mislead. */
const SLIPS: [RegExp, string][] = [
	[/^ *[a-z]\w*(:[^\s/]|：| *=)/i, 'a name needs a colon and a space after it'],
	[/^[^#]*: +#\S/, 'a value that starts with # needs quotes'],
	[/^([^#'"]*([:,-] |[[{]))? *\*/, 'a value or a name that starts with * needs quotes'],
	[/^[^#[{]*: +\d+,\d+ *(#|$)/, 'a number takes no comma, and its decimal mark is a point'],
	[/^ *\/\//, 'a comment starts with #'],
];

export function parseYaml(text: string, path: string): unknown {
	try {
		return parse(tidy(text));
	} catch (error) {
		// The lines after the first quote the file, which may hold secrets, and renderers can read `optionsProblem`.
		const cause = messageOf(error)
			.split('\n')[0]
			.replace(/:$|(?<=^Unresolved alias).*/, '');
		throw new Error(`${path} is not valid YAML: ${cause}`, { cause: error });
	}
}

function tidy(text: string): string {
	// Beside lines that are indented with spaces, a tab could mean any depth.
	const tab = /^ +[^\s#]/m.test(text) ? '\t' : '  ';
	const lines = text
		.replace(/[\u200b\u2060\ufeff\cZ]/g, '')
		.replace(/\p{Zs}/gu, ' ')
		.replace(/^[ \t]+/gm, (indent) => indent.replaceAll('\t', tab))
		.replace(/^( *)[–—•] /gm, '$1- ')
		.replace(CURLY_QUOTED, (_, double?: string, single?: string) => JSON.stringify(double ?? single))
		.split('\n');
	return lines.map((line) => (FENCE.test(line) ? '' : line)).join('\n');
}

/** The first line that is likely not to mean what its writer meant. */
export function describeSlip(text: string): string | undefined {
	for (const [index, line] of tidy(text).split('\n').entries()) {
		const slip = SLIPS.find(([pattern]) => pattern.test(line));
		if (slip) return `line ${index + 1}: ${slip[1]}`;
	}
	return undefined;
}

/** Makes a number or a boolean of the text that a schema refused in place of one. A token of digits so stays text. */
export function retype(value: unknown, issues: readonly z.core.$ZodIssue[], base: PropertyKey[] = []): void {
	for (const issue of issues) {
		const path = [...base, ...issue.path];
		if (issue.code === 'invalid_union') retype(value, issue.errors.flat(), path);
		if (issue.code !== 'invalid_type') continue;
		const key = path.pop()!;
		const parent = path.reduce((outer, step) => Object(outer)[step], value) as Record<PropertyKey, unknown> | undefined;
		const given = parent?.[key];
		// A section whose entries are all commented out.
		if (given === null && path.length === 0 && ['array', 'record'].includes(issue.expected)) delete parent![key];
		if (typeof given !== 'string' || given.trim() === '') continue;
		const text = given.trim();
		if (issue.expected === 'number' && NUMBER.test(text)) parent![key] = Number(text.replace(/[_ ]/g, ''));
		if (issue.expected === 'boolean' && BOOLEAN.test(text)) parent![key] = BOOLEAN.exec(text)![1] !== undefined;
	}
}
