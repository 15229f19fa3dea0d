/**
 * A pattern is text in which `*` stands for any run of characters. It matches a whole URL or, if it starts with `/`, the
 * path and query on any host. Either may match as it is spelled or in its normal form.
 */
import { z } from 'zod';
import { quote } from './errors.ts';
import { MAX_PATTERN_LENGTH } from './limits.ts';
import { normalEscapes, normalUrl } from './normal-url.ts';

export type UrlTest = (url: string) => boolean;
/** The caller gives `pathAndQueryOf(url)`, which many tests then share. */
export type SpellingTest = (url: string, pathAndQuery: string) => boolean;

const ORIGIN = /^https?:\/\/[^/\\?#]*/i;
const NOT_PLAIN_ASCII = /[^!-~]+/gu;

export const pattern = z
	.string({ error: 'must be a pattern, such as /products/*' })
	.trim()
	.max(MAX_PATTERN_LENGTH, { error: `is longer than the limit of ${MAX_PATTERN_LENGTH} characters`, abort: true })
	.refine((text) => !/[\p{Cc}\p{Cs}]/u.test(text), { error: 'holds a control character or broken Unicode' })
	.refine(canMatchUrl, {
		error: ({ input }) => `${quote(input)} can match no URL; start it with /, *, http:// or https://`,
	})
	.describe('a whole URL, or a path and query on any host, in which * stands for any run of characters');

export function compilePattern(text: string): UrlTest {
	const tests = spellingsOfPattern(text).map(compileSpelling);
	const matches = (spelling: string): boolean => {
		const pathAndQuery = text.startsWith('/') ? pathAndQueryOf(spelling) : '';
		return tests.some((test) => test(spelling, pathAndQuery));
	};
	return (url) => {
		if (matches(url)) return true;
		const normal = normalUrl(url) ?? url;
		return normal !== url && matches(normal);
	};
}

export function spellingsOfUrl(url: string): string[] {
	const normal = normalUrl(url) ?? url;
	return normal === url ? [url] : [url, normal];
}

/** The last is the normal one: its origin and escapes are as in the normal form of a URL. */
export function spellingsOfPattern(text: string): string[] {
	const origin = originOf(text);
	const rest = normalEscapes(text.slice(origin.length).toWellFormed().replace(NOT_PLAIN_ASCII, encodeURI));
	const normal = origin === '' ? rest : withNormalOrigin(origin, rest);
	return normal === text ? [text] : [text, normal];
}

/** Compares character by character, with no regard to other spellings. */
export function compileSpelling(text: string): SpellingTest {
	const matches = compileWildcards(text);
	return text.startsWith('/') ? (_url, pathAndQuery): boolean => matches(pathAndQuery) : matches;
}

/** The scheme and all up to the path, as they are spelled. Empty if the text has none. */
export function originOf(url: string): string {
	return ORIGIN.exec(url)?.[0] ?? '';
}

/** Each literal takes its leftmost place, which never needs undoing, so the text is read once. */
function compileWildcards(text: string): (subject: string) => boolean {
	const [start, ...literals] = text.split('*');
	const end = literals.pop();
	if (end === undefined) return (subject) => subject === start;
	return (subject) => {
		if (!subject.startsWith(start) || !subject.endsWith(end)) return false;
		let position = start.length;
		for (const literal of literals) {
			const found = subject.indexOf(literal, position);
			if (found < 0) return false;
			position = found + literal.length;
		}
		return position <= subject.length - end.length;
	};
}

export function pathAndQueryOf(url: string): string {
	const fragmentAt = url.indexOf('#');
	return url.slice(originOf(url).length, fragmentAt < 0 ? undefined : fragmentAt);
}

function withNormalOrigin(origin: string, rest: string): string {
	const normal = origin.includes('*') ? undefined : normalUrl(origin);
	if (normal === undefined) return origin.replace(/^[^*]*/, (start) => start.toLowerCase()) + rest;
	return normal + rest.replace(/^\//, '');
}

function canMatchUrl(text: string): boolean {
	const [start] = text.toLowerCase().split('*', 1);
	const isCutShort = start.length < text.length;
	return ['/', 'http://', 'https://'].some((lead) => start.startsWith(lead) || (isCutShort && lead.startsWith(start)));
}
