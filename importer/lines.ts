/** The formats that give a line to each entry: plain lists, JSON Lines and robots.txt. */
import { messageOf, quote } from '../protocol/errors.ts';
import { fieldsOf, locateFields, warnOfUnused, type Places } from './columns.ts';
import { addEntry, intervalOfFrequency, tidy } from './entry.ts';
import { UnreadableFile, type Finding, type Format, type ReadSettings } from './finding.ts';
import { MAX_PIECE_LENGTH } from './limits.ts';

type LineReader = (findings: Finding[], text: string, line: number) => void;

const TRAILING_COMMA = /,(?=\s*\}?,?$)/g;
const MAX_REMEMBERED_SHAPES = 1000;
/** The last cell of a table row, where a URL may just as well hold a comma. */
const TRAILING_CELL = /[,;|]\s*([a-z]+|[\d.]+ ?[smhdw]|\d{4}-\d\d-\d\d[\dTZ:.+-]*)$/i;

function byLine(read: LineReader): Format {
	return async function* (text) {
		let unfinished = '';
		let line = 0;
		const readAll = (lines: string[]): Finding[] => {
			const findings: Finding[] = [];
			for (const raw of lines) {
				// DOS tools end a file with Ctrl-Z.
				const trimmed = raw === '\u001a' ? '' : raw.trim();
				line++;
				if (trimmed !== '' && trimmed[0] !== '#' && !trimmed.startsWith('```')) read(findings, trimmed, line);
			}
			return findings;
		};
		for await (const chunk of text) {
			const lines = chunk.split('\n');
			lines[0] = unfinished + lines[0];
			if (lines[0].length > MAX_PIECE_LENGTH) {
				throw new UnreadableFile(`the line is longer than the limit of ${MAX_PIECE_LENGTH} characters`, line + 1);
			}
			unfinished = lines.pop()!;
			yield readAll(lines);
		}
		yield readAll([unfinished]);
	};
}

/** Everything down to `headerLine` is a title. `isTable` means that the lines have columns, which nothing names. */
export function listFormat(headerLine: number, isTable: boolean, { baseUrl }: ReadSettings): Format {
	return byLine((findings, text, line) => {
		if (line <= headerLine || /^[\s,;"]*$/.test(text)) return;
		const url = unwrap(text);
		if (!isTable && !hasColumns(url, headerLine > 0)) return addEntry(findings, { url }, line, baseUrl);
		const advice = 'name them in a header line, such as "url,interval", or write "url" above whole URLs';
		findings.push({ kind: 'rejection', line, reason: `${quote(url)} has several columns; ${advice}`, isGarbled: true });
	});
}

/** Takes off what people put around a URL: a bullet, quotes or brackets, and a comment. */
function unwrap(text: string): string {
	const comment = text.search(/\s#/);
	const bare = (comment < 0 ? text : text.slice(0, comment).trim()).replace(/^([-*•]|\d+[.)])\s+/, '');
	const wrapped = /^(?:"((?:[^"]|"")*)"|'(.*)'|<(.*)>|“(.*)”)[,;]*$/.exec(bare);
	return wrapped ? (wrapped[1]?.replaceAll('""', '"') ?? wrapped[2] ?? wrapped[3] ?? wrapped[4]) : bare;
}

function hasColumns(text: string, isNamed: boolean): boolean {
	if (text.includes('\t')) return true;
	const cell = isNamed ? undefined : TRAILING_CELL.exec(text.slice(-50))?.[1];
	if (cell === undefined) return false;
	return /^(\d|desktop$|mobile$)/i.test(cell) || intervalOfFrequency(cell) !== undefined;
}

export function jsonLinesFormat({ column, baseUrl }: ReadSettings): Format {
	const shapes = new Map<string, Places>();
	return byLine((findings, text, line) => {
		// An array that has a line for each item is read too.
		if (text === '[' || text === ']' || text.startsWith('//')) return;
		if (/^\[?\s*\{$/.test(text)) {
			throw new UnreadableFile("spreads an object over several lines; give each one line, as `jq -c '.[]'` does", line);
		}
		let value: unknown;
		try {
			value = JSON.parse(text.replace(TRAILING_COMMA, ''));
		} catch (error) {
			const reason = `not a whole JSON value on one line: ${quote(messageOf(error))}`;
			return void findings.push({ kind: 'rejection', line, reason, isGarbled: true });
		}
		for (const item of Array.isArray(value) ? (value as unknown[]) : [value]) {
			if (typeof item !== 'object' || item === null) {
				addEntry(findings, { url: item }, line, baseUrl);
				continue;
			}
			const names = Object.keys(item);
			const values: unknown[] = Object.values(item);
			const shape = names.join('\n');
			let places = shapes.get(shape);
			if (places === undefined) {
				places = locateFields(names, [values.map((one) => (typeof one === 'object' ? '' : String(one)))], column);
				if (shapes.size < MAX_REMEMBERED_SHAPES && shape.length < 1000) shapes.set(shape, places);
				findings.push(...warnOfUnused(names, places, line));
			}
			addEntry(findings, fieldsOf(values, places), line, baseUrl);
		}
	});
}

export function robotsFormat(): Format {
	return async function* (text) {
		let count = 0;
		yield* byLine((findings, directive, line) => {
			const url = /^sitemap\s*:\s*([^#]+)/i.exec(directive)?.[1];
			if (url === undefined) return;
			count++;
			findings.push({ kind: 'child', line, url: tidy(url) });
		})(text);
		if (count === 0) throw new UnreadableFile('is a robots.txt that has no "Sitemap:" line');
	};
}
