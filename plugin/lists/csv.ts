import { stringify } from 'csv-stringify/sync';
import type { Failure } from '../../protocol/failures.ts';
import type { ListedPage } from '../../protocol/page-list.ts';
import { maskPasswords } from '../../protocol/secrets.ts';

const FAILURE_COLUMNS = ['url', 'deviceType', 'failingSince', 'attempts', 'nextAttemptAt', 'lastError'] as const;

const PAGE_COLUMNS: Record<string, (page: ListedPage) => string | number | null> = {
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

export const PAGES_CSV_HEADER = toHeader(Object.keys(PAGE_COLUMNS));

export function failuresToCsv(failures: readonly Failure[]): string {
	const rows = failures.map((failure) => FAILURE_COLUMNS.map((column) => failure[column]));
	return toHeader(FAILURE_COLUMNS) + toLines(rows);
}

/** Without the header. */
export function pagesToCsv(pages: readonly ListedPage[]): string {
	const columns = Object.values(PAGE_COLUMNS);
	return toLines(pages.map((page) => columns.map((read) => read(page))));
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
