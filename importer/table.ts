/** CSV and its relatives, with any of the usual separators. */
import { parse, type CsvError } from 'csv-parse';
import { fieldsOf, locateFields, STARTS_AS_URL, warnOfUnused } from './columns.ts';
import { addEntry } from './entry.ts';
import { UnreadableFile, type Finding, type Format, type ReadSettings } from './finding.ts';
import { CSV_DIALECT, trimCell, type Header } from './header.ts';
import { MAX_PIECE_LENGTH } from './limits.ts';

export function tableFormat(header: Header, { column, baseUrl }: ReadSettings): Format {
	return async function* (text) {
		const { names, rows } = header;
		const places = locateFields(names, rows, column);
		let findings: Finding[] = warnOfUnused(names, places, header.line);
		let lastLine = header.line;
		const readRecord = (cells: string[], line: number): void => {
			const fields = fieldsOf(cells, places);
			const isComment = /^(#|```)/.test(cells[0]) && !(places.get('url') && STARTS_AS_URL.test(String(fields.url)));
			if (isComment || cells.every((cell, index) => cell === names[index] || /^[-:\cZ]*$/.test(cell))) return;
			if (cells.slice(names.length).every((cell) => cell === '')) return addEntry(findings, fields, line, baseUrl);
			const reason = `has ${cells.length} cells, and the header ${names.length}; put quotes around a cell that holds a separator`;
			findings.push({ kind: 'rejection', line, reason, isGarbled: true });
		};
		const parser = parse({
			...CSV_DIALECT,
			delimiter: header.delimiter,
			max_record_size: MAX_PIECE_LENGTH,
			on_record(cells: string[], { lines }): null {
				lastLine = header.line + lines;
				readRecord(cells.map(trimCell), lastLine);
				return null;
			},
		});
		// Each write's callback gets the error too.
		parser.on('error', () => undefined);
		const feed = (chunk?: string): Promise<unknown> =>
			new Promise((done) => (chunk === undefined ? parser.end(done) : parser.write(chunk, done)));
		for await (const chunk of fromLine(text, header.line + 1)) {
			const error = await feed(chunk);
			yield findings;
			findings = [];
			if (error) throw new UnreadableFile(describe(error as CsvError), lastLine + 1);
		}
	};
}

/** Ends with undefined. A title never reaches the parser, since its quotes need not pair up. */
async function* fromLine(text: AsyncIterable<string>, firstLine: number): AsyncIterable<string | undefined> {
	let skipping = firstLine - 1;
	for await (const chunk of text) {
		let start = 0;
		for (; skipping > 0 && chunk.includes('\n', start); skipping--) start = chunk.indexOf('\n', start) + 1;
		if (skipping === 0) yield chunk.slice(start);
	}
	yield undefined;
}

function describe({ code, message }: CsvError): string {
	if (code === 'CSV_QUOTE_NOT_CLOSED') return 'a quote is opened and never closed';
	if (code === 'CSV_MAX_RECORD_SIZE') return `the record is longer than the limit of ${MAX_PIECE_LENGTH} characters`;
	return `not valid CSV: ${message}`;
}
