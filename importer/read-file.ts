import { decode, withLineFeeds } from './decode.ts';
import { UnreadableFile, type Finding, type Format, type ReadSettings } from './finding.ts';
import { findHeader, isHeadless } from './header.ts';
import { jsonLinesFormat, listFormat, robotsFormat } from './lines.ts';
import { peek } from './streams.ts';
import { tableFormat } from './table.ts';
import { checkSize, unpack } from './unpack.ts';
import { readXml } from './xml.ts';

/** A format is told from this much of the text. */
const HEAD_LENGTH = 32 * 1024;
const HEAD_LINES = 200;
const HTML =
	/^(?:<\?[^>]*>|<!--(?:[^-]|-(?!->))*-->|\s)*<(?:!doctype\s+html|(?:html|head|body|title|meta|script|div|h1|br|p)\b)/i;

export interface OpenFile {
	bytes: AsyncIterable<Buffer>;
	byteLength?: number;
	/** Where it was found, after any redirects. */
	url?: string;
	charset?: string;
	/** May be called at any point of the reading. */
	close(): void;
}

/** What a file lists, in whichever format, encoding and compression. It is closed afterwards. */
export async function* readFile(
	file: OpenFile,
	settings: ReadSettings,
	onRead?: (rawBytes: number) => void,
): AsyncIterable<Finding[]> {
	const warnings: Finding[] = [];
	const onWarning = (reason: string): void => void warnings.push({ kind: 'warning', reason });
	try {
		checkSize(file.byteLength);
		const bytes = unpack(file.bytes, { onRead, onWarning });
		const text = decode(bytes, { encoding: settings.encoding, charset: file.charset, onWarning });
		const { head, whole } = await peek(withLineFeeds(text), HEAD_LENGTH);
		yield* formatOf(head.join('').slice(0, HEAD_LENGTH), file.url, settings)(whole);
		yield warnings;
	} finally {
		file.close();
	}
}

function formatOf(head: string, url: string | undefined, settings: ReadSettings): Format {
	const start = head.trimStart();
	if (start === '' && head.length < HEAD_LENGTH) throw new UnreadableFile('is empty');
	if (start.startsWith('PK\u0003\u0004')) {
		throw new UnreadableFile('is a ZIP archive or a workbook; unpack it, or save the sheet as CSV');
	}
	if (start.slice(0, 1024).includes('\0'))
		throw new UnreadableFile('holds NUL bytes, so it is not text in UTF-8 or UTF-16, nor gzip');
	if (HTML.test(start)) throw new UnreadableFile('is an HTML page, not a sitemap or a list; it may be an error page');
	if (/^<(?!https?:)/i.test(start)) return (text) => readXml(text, url);

	const lines = head.split('\n', HEAD_LINES);
	// The head may end in the middle of a line.
	if (head.length === HEAD_LENGTH && lines.length > 2) lines.pop();
	const has = (pattern: RegExp): boolean => lines.some((line) => pattern.test(line.trim()));
	if (has(/^user-agent\s*:/i) || (has(/^(sitemap|disallow)\s*:/i) && !has(/^"?https?:/i))) return robotsFormat();
	if (has(/^\[?\s*\{\s*("|$)|^\[\s*("|$)/)) return jsonLinesFormat(settings);
	const header = findHeader(lines);
	if (header && header.names.length > 1) return tableFormat(header, settings);
	return listFormat(header?.line ?? 0, !header && isHeadless(lines), settings);
}
