/** A trace says when the pages of a site changed. A line is `page<TAB>unix seconds`, and a page's first is its creation. */
import { readFile } from 'node:fs/promises';
import { Readable } from 'node:stream';
import { text as readText } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { decode, withLineFeeds } from '../../../importer/decode.ts';
import { messageOf, quote } from '../../../protocol/errors.ts';
import { DAY_MS, SECOND_MS } from '../../../protocol/limits.ts';

export interface TracedPage {
	name: string;
	/** In order, and all within the replay. */
	changes: number[];
}

export interface Trace {
	/** Those that existed before the replay starts, in order of name. */
	pages: TracedPage[];
	start: number;
	scoredFrom: number;
	end: number;
}

export const REPLAYED_DAYS = 548;
export const SCORED_DAYS = 365;
const MAX_TRACE_BYTES = 256 * 1024 * 1024;
/** Larger numbers are milliseconds. */
const MAX_SECONDS = 1e11;
const HEADER = /^[^\t]+\t[a-z][^\d]*$/i;

export async function readTrace(path: string): Promise<Trace> {
	try {
		const stored = await readFile(path);
		const isGzip = stored[0] === 0x1f && stored[1] === 0x8b;
		const bytes = isGzip ? await promisify(gunzip)(stored, { maxOutputLength: MAX_TRACE_BYTES }) : stored;
		if (bytes.length > MAX_TRACE_BYTES) throw new Error(`it is larger than the limit of ${MAX_TRACE_BYTES} bytes`);
		return parseTrace(await readText(withLineFeeds(decode(Readable.from([bytes]), { onWarning() {} }))));
	} catch (error) {
		throw new Error(`Cannot replay ${path}: ${messageOf(error)}`, { cause: error });
	}
}

export function parseTrace(text: string): Trace {
	const timesByPage = new Map<string, number[]>();
	let end = 0;
	for (const [index, line] of text.split('\n').entries()) {
		if (line.trim() === '' || (index === 0 && HEADER.test(line))) continue;
		const [name, time] = parseLine(line, index + 1);
		if (!timesByPage.has(name)) timesByPage.set(name, []);
		timesByPage.get(name)!.push(time);
		end = Math.max(end, time);
	}
	if (timesByPage.size === 0) throw new Error('it is empty');

	const start = end - REPLAYED_DAYS * DAY_MS;
	const scoredFrom = end - SCORED_DAYS * DAY_MS;
	const pages = [...timesByPage.keys()].toSorted().flatMap((name) => {
		const times = timesByPage.get(name)!.toSorted((one, other) => one - other);
		return times[0] <= start ? [{ name, changes: times.filter((time) => time > start) }] : [];
	});
	if (pages.length === 0) throw new Error(`no page was created ${REPLAYED_DAYS} days or more before its last change`);
	if (!pages.some(({ changes }) => changes.some((time) => time >= scoredFrom && time < end))) {
		throw new Error(`no page that is old enough changed in its last ${SCORED_DAYS} days`);
	}
	return { pages, start, scoredFrom, end };
}

function parseLine(line: string, number: number): [name: string, time: number] {
	const [, name, seconds] = /^([^\t]+)\t *(\d+(?:\.\d+)?)\s*$/.exec(line) ?? [];
	if (name === undefined) throw new Error(`line ${number} is not a page, a tab and unix seconds: ${quote(line)}`);
	if (Number(seconds) >= MAX_SECONDS) throw new Error(`line ${number} has ${seconds}, which is too large for seconds`);
	return [name, Number(seconds) * SECOND_MS];
}
