import { stringify } from 'csv-stringify/sync';
import type { Failure } from '../../protocol/failures.ts';
import type { ListedPage } from '../../protocol/page-list.ts';
import { CADENCE_SOURCES, OUTCOMES, STATE_NAMES } from '../../protocol/page-words.ts';
import { maskPasswords } from '../../protocol/secrets.ts';

const FAILURE_COLUMNS = ['url', 'deviceType', 'failingSince', 'attempts', 'nextAttemptAt', 'lastError'] as const;

type Columns = Record<string, (page: ListedPage) => string | number | null>;

const PAGE_COLUMNS: Columns = {
	url: (page) => page.url,
	deviceType: (page) => page.deviceType,
	state: (page) => page.state,
	flags: (page) => page.flags.join(' '),
	nextRenderTime: (page) => toIsoTime(page.nextRenderTime),
	intervalSeconds: (page) => page.interval / 1000,
	intervalSource: (page) => page.intervalSource,
	renderedAt: (page) => toIsoTime(page.renderedAt),
	hits: (page) => page.hits,
	lastOutcome: (page) => page.lastOutcome,
	lastError: (page) => page.lastError,
};

/** In the dashboard's words. */
const SPREADSHEET_COLUMNS: Columns = {
	Page: (page) => page.url,
	Device: (page) => page.deviceType,
	State: ({ state, flags }) => [state, ...flags].map((name) => STATE_NAMES[name]).join(', '),
	'Last result': ({ lastOutcome }) => lastOutcome && OUTCOMES[lastOutcome],
	'Last answer': (page) => toIsoTime(page.renderedAt),
	Due: (page) => toIsoTime(page.nextRenderTime),
	'Cadence in seconds': (page) => page.interval / 1000,
	'Cadence is': (page) => CADENCE_SOURCES[page.intervalSource],
	Hits: (page) => page.hits,
	Error: (page) => page.lastError,
};

interface PageFormat {
	header: string;
	linesOf(pages: readonly ListedPage[]): string;
}

/** A spreadsheet takes a file for UTF-8 only after a byte-order mark, which a program may not expect. */
export const PAGE_FORMATS = { csv: formatOf(PAGE_COLUMNS, ''), spreadsheet: formatOf(SPREADSHEET_COLUMNS, '\uFEFF') };

export function failuresToCsv(failures: readonly Failure[]): string {
	const rows = failures.map((failure) => FAILURE_COLUMNS.map((column) => failure[column]));
	return toHeader(FAILURE_COLUMNS) + toLines(rows);
}

function formatOf(columns: Columns, mark: string): PageFormat {
	return {
		header: mark + toHeader(Object.keys(columns)),
		linesOf: (pages) => toLines(pages.map((page) => Object.values(columns).map((read) => read(page)))),
	};
}

function toHeader(columns: readonly string[]): string {
	return `${columns.join(',')}\r\n`;
}

function toLines(rows: unknown[][]): string {
	return stringify(rows, { record_delimiter: 'windows', quoted_string: true, cast: { string: toText } });
}

/** A spreadsheet would run text that starts like a formula, even in quotes. `escape_formulas` misses one after spaces. */
function toText(value: string): string {
	return maskPasswords(value).replace(/^(?=\s*[=+\-@]|[\t\r])/, "'");
}

function toIsoTime(time: number | null): string | null {
	return time === null ? null : new Date(time).toJSON();
}
