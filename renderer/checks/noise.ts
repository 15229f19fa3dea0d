/** Finds what could be noise in an answer: opaque ids, timestamps and a server's own timings. Only learner.ts says that it is. */
import { isUtf8 } from 'node:buffer';
import { digestOf } from '../../protocol/content-digest.ts';
import { MAX_NOISE_FIELDS, REQUEST_ID_NAME } from '../../protocol/inputs.ts';
import { DAY_MS } from '../../protocol/limits.ts';
import { withoutTokens } from '../../protocol/one-time-values.ts';
import type { Answer } from '../http.ts';

/** An answer's text, with some fields taken out. */
export interface Split {
	/** Hashes of their names and their values. */
	fields: Record<string, string>;
	rest: string;
}

interface Candidate {
	name: string;
	start: number;
	value: string;
	/** Set if its name says what it is. */
	kind?: 'timing' | 'id';
}

const MAX_SPLIT_BYTES = 2 * 2 ** 20;
const MAX_VALUES_PER_FIELD = 100;
const HASH_LENGTH = 8;
const CONTEXT_LENGTH = 100;

const TIME =
	/\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d{1,9})?(?:Z|[+-]\d\d:?\d\d)?|(?:[A-Z][a-z]{2},? )?(?:\d\d [A-Z][a-z]{2}|[A-Z][a-z]{2} \d\d) \d{4} \d\d:\d\d:\d\d/;
const TIMING = /\d{1,6}(?:\.\d{1,20})? ?(?:ms|µs)\b|\d{1,3}\.\d{2,20} ?s(?:ec(?:ond)?s?)?\b/;
/** It takes in more than ids, since one may come out as all digits by chance. */
const TOKEN = new RegExp(
	`(?<![\\w-])(?:${TIME.source}|${TIMING.source}|(?<=["'])[A-Za-z\\d+/]{16,400}={0,2}(?=["'])|\\d{1,13}\\.\\d{3,24}|(?=[A-Za-z_-]{0,400}\\d)[\\w-]{8,400})`,
	'g',
);
const IS_TIME = new RegExp(`^(?:${TIME.source})$`);
const IS_TIMING = new RegExp(`^(?:${TIMING.source})$`);
const IS_OPAQUE = /\d[a-z]+\d|[a-z]\d+[a-z]|[a-f]\d{4}|\d{4}[a-f]|^\d{15,}$|^0\.\d{10,}$/i;

const TIMING_NAME =
	/(?:took|elapsed|latency|runtime|duration|timings?|(?:processing|response|query|server|exec[a-z]*|render|search|\bq)_?time)_?(?:ms|millis|us|s|seconds)?$/i;
/** A count or a price is never noise, however it is written. */
const AMOUNT_NAME = /(?:price|amount|cost|count|total|stock|qty|quantity|rate|balance|score|views)s?$/i;
/** The hash in a bundle's name is what tells one deploy from the next. */
const CODE_FILE_END = /^(?:\.[\w-]+)*?\.(?:m?js|css)\b/;
const JSON_PART = /"[^"\\]*(?:\\.[^"\\]*)*"(\s*:)?|[{}[\]]|-?\d[\d.eE+-]*/g;

/** For a record: takes out the fields that look like noise, and that do not show in the page. */
export function splitUnshown(answer: Answer, shown: string): Split | undefined {
	return split(answer, (candidates, chosen) => {
		const values = [...new Map(candidates.map((one) => [one.value, one])).values()];
		const hasRoom = chosen < MAX_NOISE_FIELDS && values.length <= MAX_VALUES_PER_FIELD;
		return hasRoom && values.some(looksLikeNoise) && !values.some((one) => isShownIn(shown, one));
	});
}

/** For a check: takes out the fields that a record has. */
export function splitAs(answer: Answer, fields: Record<string, string>): Split | undefined {
	return split(answer, ([{ name }]) => Object.hasOwn(fields, hashOf(name)));
}

/** Leaves out comments and whatever looks like noise, but no part of a file's address. */
export function withoutNoise(html: string): string {
	const text = withoutTokens(html).replace(/<!--[^>]{0,1000}-->/g, '');
	return text.replace(TOKEN, (value, start: number) => {
		const isAddress =
			/(?:\/|[?&]v=)$/.test(text.slice(Math.max(0, start - 3), start)) || text[start + value.length] === '.';
		return !isAddress && looksLikeNoise({ name: '', start, value }) ? '' : value;
	});
}

function split(answer: Answer, isChosen: (candidates: Candidate[], chosen: number) => boolean): Split | undefined {
	const { body, headers } = answer;
	if (body.length > MAX_SPLIT_BYTES || !isUtf8(body)) return undefined;
	const isHtml = /html/i.test(headers['content-type'] ?? 'text/html');
	const text = isHtml ? withoutTokens(body.toString()) : body.toString();
	const byName = new Map<string, Candidate[]>();
	for (const candidate of /^\s*[[{]/.test(text) ? candidatesInJson(text) : candidatesInText(text)) {
		const known = byName.get(candidate.name);
		if (known) known.push(candidate);
		else byName.set(candidate.name, [candidate]);
	}
	const fields: Split['fields'] = {};
	let [taken, chosen] = [[] as Candidate[], 0];
	for (const [name, candidates] of byName) {
		if (!isChosen(candidates, chosen)) continue;
		fields[hashOf(name)] = hashOf(candidates.map(({ value }) => value).join('\n'));
		taken = taken.concat(candidates);
		chosen++;
	}
	let [rest, end] = ['', 0];
	for (const { start, value } of taken.toSorted((one, other) => one.start - other.start)) {
		rest += `${text.slice(end, start)}\0`;
		end = start + value.length;
	}
	return chosen > 0 ? { fields, rest: rest + text.slice(end) } : undefined;
}

/** A field is named by its path. The text is not parsed, which would round long numbers. */
function* candidatesInJson(text: string): Iterable<Candidate> {
	const path: string[] = [];
	let timings: { depth: number; start: number } | undefined;
	for (const { 0: part, 1: colon, index } of text.matchAll(JSON_PART)) {
		if (part === '{' || part === '[') {
			if (part === '{' && /timings?_?(?:ms)?$/i.test(path.at(-1) ?? ''))
				timings ??= { depth: path.length, start: index };
			path.push('');
		} else if (part === '}' || part === ']') {
			path.pop();
			if (timings?.depth !== path.length) continue;
			// A server lists only the steps that took any time, so its timings are one field.
			yield { name: path.join('.'), start: timings.start, value: text.slice(timings.start, index), kind: 'id' };
			timings = undefined;
		} else if (colon) {
			if (path.length > 0) path[path.length - 1] = part.slice(1, -1 - colon.length);
		} else if (!timings) {
			yield* candidatesInValue(path, part, index);
		}
	}
}

function* candidatesInValue(path: readonly string[], part: string, index: number): Iterable<Candidate> {
	const key = path.at(-1) ?? '';
	const [value, start] = part.startsWith('"') ? [part.slice(1, -1), index + 1] : [part, index];
	const kind = REQUEST_ID_NAME.test(key)
		? 'id'
		: TIMING_NAME.test(key) && /^[\d.]+$/.test(value)
			? 'timing'
			: undefined;
	if (kind) return yield { name: path.join('.'), start, value, kind };
	if (value.length < 3 || !/\d/.test(value) || AMOUNT_NAME.test(key)) return;
	for (const token of value.matchAll(TOKEN))
		yield { name: path.join('.'), start: start + token.index, value: token[0] };
}

/** A field is named by the two words before it. */
function* candidatesInText(text: string): Iterable<Candidate> {
	let [words, end] = [[] as string[], 0];
	for (const { 0: value, index: start } of text.matchAll(TOKEN)) {
		const between = text.slice(Math.max(end, start - CONTEXT_LENGTH), start);
		words = [...words, ...(between.match(/[a-z][a-z_-]*/gi) ?? [])].slice(-2);
		end = start + value.length;
		if (CODE_FILE_END.test(text.slice(end, end + CONTEXT_LENGTH))) continue;
		if (!AMOUNT_NAME.test(words.at(-1) ?? '')) yield { name: words.join(' '), start, value };
	}
}

function looksLikeNoise({ kind, value }: Candidate): boolean {
	return kind !== undefined || IS_OPAQUE.test(value) || IS_TIMING.test(value) || timeOf(value) !== undefined;
}

function isShownIn(shown: string, { kind, value }: Candidate): boolean {
	// Any page has a 3 in it somewhere.
	if (kind === 'timing') return new RegExp(`\\b${value} ?(?:ms|s|sec|millis)`).test(shown);
	if (value.length < 4) return new RegExp(`\\b${value.replace(/\W/g, '.')}\\b`).test(shown);
	const time = timeOf(value);
	// A page writes a time in its own way, and in its own zone.
	const minutes = time === undefined ? undefined : new Date(time).toISOString().slice(13, 19);
	return shown.includes(value) || (minutes !== undefined && shown.includes(minutes));
}

/** A number is a time only if it is within a year of now, in seconds or milliseconds. */
function timeOf(value: string): number | undefined {
	const times = IS_TIME.test(value) ? [Date.parse(value)] : [Number(value), 1000 * Number(value)];
	return times.find((time) => Math.abs(time - Date.now()) < 400 * DAY_MS);
}

function hashOf(text: string): string {
	return digestOf(text).slice(0, HASH_LENGTH);
}
