/** Finds a table's header and separator in the first lines of a file. */
import { parse } from 'csv-parse/sync';
import { isAddress, placesByName, STARTS_AS_URL } from './columns.ts';

const DELIMITERS = [',', ';', '\t', '|'];
const MAX_WRAPPED_LINES = 4;
const NUMBER = /^[-+]?\d[\d.,]*\s?%?$/;
export const CSV_DIALECT = { record_delimiter: '\n', relax_column_count: true, relax_quotes: true, ltrim: true };

export interface Header {
	line: number;
	delimiter: string;
	/** Those of columns without a name are empty. */
	names: string[];
	/** The first rows below it that hold a URL or a path. */
	rows: string[][];
}

/** Each line's cells, if the file uses this separator. */
interface Split {
	delimiter: string;
	cells: string[][];
}

export function findHeader(written: readonly string[]): Header | undefined {
	const lines = joinWrapped(written);
	const splits = splitAll(lines);
	const [named, shaped] = [byName(lines, splits), byShape(lines, splits)];
	// A title may use the same words as a header.
	return shaped && (!named || (shaped.line >= named.line && filledCount(shaped) > filledCount(named))) ? shaped : named;
}

/** Whether lines with no header are rows of a table all the same. A URL may hold commas, but hardly every one alike. */
export function isHeadless(lines: readonly string[]): boolean {
	const bare = lines.map((line) => line.replace(/(^|\s)#.*|^\s*\d+[.)]\s/g, ''));
	return splitAll(bare, [...DELIMITERS, ' ']).some(({ cells }) => {
		const rows = cells.filter((row) => row.some(isAddress));
		if (rows.length === 0 || rows.some((row) => row.length !== rows[0].length || row[0].includes('='))) return false;
		const isData = (cell: string): boolean => NUMBER.test(cell) || STARTS_AS_URL.test(cell);
		const dataColumns = rows[0].filter(
			(_, place) => rows.every((row) => isData(row[place])) || rows.some((row) => row[place].includes(' ')),
		).length;
		return dataColumns > (rows.length > 1 ? 1 : 2);
	});
}

/** A quoted cell may hold line breaks. Its record goes on its last line. A title's quote may never be closed. */
function joinWrapped(written: readonly string[]): string[] {
	const lines = [...written];
	const isOpen = (line: string): boolean => line.split('"').length % 2 === 0;
	for (let index = 0; index < lines.length; index++) {
		if (!isOpen(lines[index]) || !lines.slice(index + 1, index + MAX_WRAPPED_LINES).some(isOpen)) continue;
		[lines[index], lines[index + 1]] = ['', `${lines[index]} ${lines[index + 1]}`];
	}
	return lines;
}

function splitAll(lines: readonly string[], delimiters = DELIMITERS): Split[] {
	return delimiters.map((delimiter) => ({ delimiter, cells: lines.map((line) => cellsOf(line, delimiter)) }));
}

function cellsOf(line: string, delimiter: string): string[] {
	const isQuoted = line.includes('"') && line.includes(delimiter) && delimiter !== ' ';
	const parsed = isQuoted ? parse(line, { ...CSV_DIALECT, delimiter, skip_records_with_error: true })[0] : undefined;
	return (parsed ?? line.split(delimiter)).map(trimCell);
}

/** A space after the closing quote makes the parser keep the quotes. */
export function trimCell(cell: string): string {
	const text = cell.trim();
	return text.length > 1 && text.startsWith('"') && text.endsWith('"') ? text.slice(1, -1) : text;
}

/** The last line that names a URL column, above the first that holds a URL. */
function byName(lines: readonly string[], splits: Split[]): Header | undefined {
	let found: Header | undefined;
	let foundFields = 0;
	for (const [index, text] of lines.entries()) {
		if (STARTS_AS_URL.test(text) && !text.startsWith('#')) break;
		if (splits.some(({ cells }) => cells[index].some(isAddress))) {
			if (found) break;
			continue;
		}
		if (/^#+ (?!url|loc\b)/i.test(text)) continue;
		for (const split of splits) {
			const names = split.cells[index];
			const places = placesByName(names);
			const isBetter = (places.size - foundFields || names.length - (found?.names.length ?? 0)) >= 0;
			const isTitle = places.size === 1 && isSentence(text, lines) && !/url|loc/i.test(text) && !splitsMostRows(split);
			if (places.has('url') && isBetter && !isTitle) [found, foundFields] = [headerAt(split, index), places.size];
		}
	}
	return found;
}

/** The line of several names whose shape most rows have, whatever the names are. */
function byShape(lines: readonly string[], splits: Split[]): Header | undefined {
	const candidates = splits.filter(splitsMostRows).flatMap((split) => {
		const rowCount = split.cells.filter((row) => row.some(isAddress)).length;
		const firstRow = split.cells.findIndex((row, index) => isAddress(row[0]) && lines[index][0] !== '#');
		return split.cells.slice(0, firstRow < 0 ? undefined : firstRow).flatMap((names, index) => {
			if (names.length < 2 || names.some(isAddress) || /^(#+ |```|sep=)/.test(lines[index])) return [];
			if (split.delimiter === ',' && isSentence(lines[index], lines)) return [];
			const header = headerAt(split, index);
			const fitting = header.rows.filter((row) => row.length === names.length).length;
			// A row of totals has the header's shape too.
			const words = names.filter((name) => /\p{L}/u.test(name) && !NUMBER.test(name)).length;
			return words > 0 ? [{ header, fits: Number(fitting > rowCount / 2), words }] : [];
		});
	});
	return candidates.toSorted((one, other) => other.fits - one.fits || other.words - one.words)[0]?.header;
}

function splitsMostRows({ cells }: Split): boolean {
	const rows = cells.filter((row) => row.some(isAddress));
	return rows.filter((row) => row.length > 1).length > rows.length / 2;
}

/** A title such as "Pages, March" has a space after each comma, and the URLs below it have none after theirs. */
function isSentence(text: string, lines: readonly string[]): boolean {
	return text.includes(', ') && !/,\S/.test(text) && !lines.some((line) => line.includes('://') && line.includes(', '));
}

function headerAt({ delimiter, cells }: Split, index: number): Header {
	const rows = cells.slice(index + 1).filter((row) => row.some(isAddress));
	return { line: index + 1, delimiter, names: cells[index], rows };
}

function filledCount({ names }: Header): number {
	return names.filter((name) => name !== '').length;
}
