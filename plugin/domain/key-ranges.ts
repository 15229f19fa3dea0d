/** Keys sort by URL, so a scan for a pattern with a fixed start can skip most of the table. */
import { normalUrl } from '../../protocol/normal-url.ts';
import { originOf, spellingsOfPattern } from '../../protocol/patterns.ts';

/** These characters stand for themselves in every spelling of a path, unless they are escaped. */
const PLAIN_START = /^[\w.~/-]*/;
/** It sorts before every plain character. */
const ESCAPE = '%';
const AFTER_SLASH = '0';

/**
 * Returns a function that gives, for the last key read, the text after which the next match can lie. It allows for any
 * spelling of an origin and for escapes, but not for a path that leads to a match only through `..` or a backslash.
 */
export function keySkipper(patterns: readonly string[]): (key: string) => string {
	const starts = [...new Set(patterns.flatMap(spellingsOfPattern).map((text) => text.split('*', 1)[0]))];
	return (key) => {
		const origin = originOf(key);
		if (origin === '' || key[origin.length] !== '/') return key;
		const path = key.slice(origin.length);
		const origins = [origin, normalUrl(origin)?.slice(0, -1) ?? origin];
		let next = AFTER_SLASH;
		for (const pathStart of starts.flatMap((start) => pathStartsOn(origins, start))) {
			const skipTo = skipWithin(path, PLAIN_START.exec(pathStart)![0]);
			if (skipTo === path) return key;
			if (skipTo < next) next = skipTo;
		}
		return origin + next;
	};
}

/** How a path must start on these spellings of one origin. Empty if the pattern is for another origin. */
function pathStartsOn(origins: readonly string[], start: string): string[] {
	if (start.startsWith('/')) return [start];
	if (origins.some((origin) => origin.startsWith(start))) return [''];
	return origins.filter((origin) => start.startsWith(`${origin}/`)).map((origin) => start.slice(origin.length));
}

function skipWithin(path: string, start: string): string {
	let shared = 0;
	while (shared < start.length && path[shared] === start[shared]) shared++;
	const found = path[shared];
	if (shared === start.length || found === ESCAPE || found === undefined) return path;
	if (found > start[shared]) return AFTER_SLASH;
	return start.slice(0, shared) + (found < ESCAPE ? ESCAPE : start[shared]);
}

/** As the table orders keys: by their UTF-8 bytes, which differs from `<` only past the Basic Multilingual Plane. */
export function inTableOrder(one: string, other: string): number {
	let index = 0;
	while (index < one.length && one.charCodeAt(index) === other.charCodeAt(index)) index++;
	return (one.codePointAt(index) ?? -1) - (other.codePointAt(index) ?? -1);
}

/**
 * A key just past all that start with `prefix`, unless it has no printable ASCII. Harper keeps a deleted record's key for a
 * while, so a read with no end would step over every one of them up to the next live record.
 */
export function endOfPrefix(prefix: string): string | undefined {
	let last = prefix.length - 1;
	while (last >= 0 && !(prefix[last] >= ' ' && prefix[last] <= '~')) last--;
	return last < 0 ? undefined : prefix.slice(0, last) + String.fromCharCode(prefix.charCodeAt(last) + 1);
}
