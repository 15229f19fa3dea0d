/** From the fields of an entry, in any format, to a row. */
import type { z } from 'zod';
import { pageProblem } from '../protocol/cache-key.ts';
import { quote } from '../protocol/errors.ts';
import { describeIssues, deviceType, duration, interval } from '../protocol/fields.ts';
import { DAY_MS, HOUR_MS, MAX_TIME_MS } from '../protocol/limits.ts';
import { isAddress, MEDIA_TYPE, RESOURCE_WORD, STATUS_CODE, type Field, type Fields } from './columns.ts';
import { describeBadTime, parseTime } from './dates.ts';
import type { Finding, ListedRow } from './finding.ts';
import { MAX_SITEMAP_INTERVAL_MS, MIN_SITEMAP_INTERVAL_MS } from './limits.ts';

const CHANGE_FREQUENCIES: ReadonlyMap<string, number> = new Map([
	['always', MIN_SITEMAP_INTERVAL_MS],
	['hourly', HOUR_MS],
	['daily', DAY_MS],
	['weekly', 7 * DAY_MS],
	['monthly', 30 * DAY_MS],
	['yearly', MAX_SITEMAP_INTERVAL_MS],
	['never', MAX_SITEMAP_INTERVAL_MS],
]);
const offset = duration(0, MAX_TIME_MS);
const NO_VALUE = /^(|-|n\/?a|null|none|nan|#n\/a|\\n)$/i;
const GROUPED_NUMBER = /^\d{1,3}([,.' ])\d{3}(\1\d{3})*$/;
const SCIENTIFIC_NUMBER = /^\d([.,]\d+)?e\+?\d+$/i;
const USUAL_DEVICE = /^(desktop|mobile|tablet)\.?$/i;

export function intervalOfFrequency(changefreq: unknown): number | undefined {
	return typeof changefreq === 'string' ? CHANGE_FREQUENCIES.get(changefreq.toLowerCase()) : undefined;
}

/** Also drops the zero-width spaces that come along when text is copied from a page. */
export function tidy(text: string): string {
	return (text.includes('\u200b') ? text.replaceAll('\u200b', '') : text).trim();
}

/** Adds the entry to `findings`, as a page, a skip or a rejection. A path is taken to be on `baseUrl`. */
export function addEntry(findings: Finding[], fields: Fields, line: number, baseUrl?: string): void {
	const state = typeof fields.state === 'object' && fields.state !== null ? fields.state : undefined;
	let url: string | undefined;
	try {
		const skip = skipOf(fields);
		if (skip) return void findings.push({ ...skip, line });
		url = readUrl(fields.url, state !== undefined, baseUrl);
		const row = readRow(url, fields, state);
		const lastmod = valueOf(fields.lastmod);
		row.lastModified = parseTime(lastmod, false);
		findings.push({ kind: 'page', line, row });
		const changefreq = valueOf(fields.changefreq);
		if (changefreq !== undefined && row.interval === undefined) {
			const known = [...CHANGE_FREQUENCIES.keys()].join(', ');
			findings.push({
				kind: 'warning',
				line,
				reason: `changefreq is ignored: ${quote(changefreq)} is none of ${known}`,
			});
		}
		if (lastmod !== undefined && row.lastModified === undefined) {
			findings.push({ kind: 'warning', line, reason: `lastmod is ignored: ${describeBadTime(lastmod, false)}` });
		}
	} catch (error) {
		const isGarbled = url === undefined && typeof fields.url === 'string' && fields.url.includes('\ufffd');
		findings.push({ kind: 'rejection', line, reason: (error as Error).message, url, isGarbled });
	}
}

/** A site crawler lists all that it met: images and scripts, redirects and broken links. */
function skipOf({ url, statusCode, contentType, resourceType }: Fields): Finding | undefined {
	const status = STATUS_CODE.exec(String(statusCode ?? ''))?.[0];
	if (status !== undefined && !/^(2..|304)$/.test(status)) {
		// The crawler may have been unlucky or blocked, which is no reason to prune the page.
		const isGone = /^(3..|404|410)$/.test(status);
		return { kind: 'skip', reason: `status ${status}`, url: isGone ? undefined : tidy(String(url)) };
	}
	const type = MEDIA_TYPE.exec(String(contentType ?? ''))?.[0] ?? RESOURCE_WORD.exec(String(resourceType))?.[0];
	return type === undefined || /html/i.test(type) ? undefined : { kind: 'skip', reason: type.slice(0, 50) };
}

function readUrl(value: unknown, isExported: boolean, baseUrl: string | undefined): string {
	if (typeof value !== 'string' || value.trim() === '') throw new Error('the entry has no URL');
	let url = isExported ? value : tidy(value);
	if (url[0] === '/' && isAddress(url)) {
		if (baseUrl !== undefined) url = baseUrl + url;
		else throw new Error(`url: ${quote(url)} is not an absolute URL, but a path; give its site in --base-url`);
	}
	// Only the server knows the devices, so it checks the key's length again.
	const problem = pageProblem(url, '-');
	if (problem !== undefined) throw new Error(problem);
	if (isExported) return url;
	if (url.includes('\ufffd')) throw new Error(`url: ${quote(url)} holds bytes of another encoding; save it as UTF-8`);
	if (url.includes(' ') && / https?:\/\//i.test(url)) throw new Error(`url: ${quote(url)} holds more than one URL`);
	return url;
}

function readRow(url: string, fields: Fields, state: unknown): ListedRow {
	const stated = ungrouped(valueOf(fields.interval));
	const changefreq = valueOf(fields.changefreq);
	const device = state === undefined ? deviceOf(valueOf(fields.deviceType)) : fields.deviceType;
	return {
		url,
		deviceType: checked('deviceType', deviceType, device),
		interval: intervalOfFrequency(stated) ?? checked('interval', interval, stated) ?? intervalOfFrequency(changefreq),
		nextRenderTime: readDueTime(valueOf(fields.nextRenderTime)),
		offset: checked('offset', offset, ungrouped(valueOf(fields.offset))),
		fromSitemap: readFlag(valueOf(fields.fromSitemap)),
		lastModified: undefined,
		state,
	};
}

function valueOf(value: unknown): unknown {
	if (typeof value !== 'string') return value ?? undefined;
	const text = tidy(value).normalize('NFKC');
	return NO_VALUE.test(text) ? undefined : text;
}

/** A spreadsheet formats a large number. Milliseconds are whole, so no separator here can be a decimal point. */
function ungrouped(value: unknown): unknown {
	if (typeof value !== 'string') return value;
	if (SCIENTIFIC_NUMBER.test(value)) return Number(value.replace(',', '.'));
	return GROUPED_NUMBER.test(value) ? Number(value.replace(/\D/g, '')) : value;
}

/** A device is part of the key, so `Mobile` would make a second row beside `mobile`. */
function deviceOf(value: unknown): unknown {
	return (typeof value === 'string' && USUAL_DEVICE.exec(value)?.[1].toLowerCase()) || value;
}

function checked<Value>(field: Field, schema: z.ZodType<Value>, value: unknown): Value | undefined {
	if (value === undefined) return undefined;
	const parsed = schema.safeParse(value);
	if (parsed.success) return parsed.data;
	throw new Error(`${field}: ${describeIssues(parsed.error)}`);
}

function readDueTime(value: unknown): number | undefined {
	const time = parseTime(value, true);
	if (value === undefined || time !== undefined) return time;
	throw new Error(`nextRenderTime: ${describeBadTime(value, true)}`);
}

function readFlag(value: unknown): boolean | undefined {
	if (value === undefined || typeof value === 'boolean') return value;
	if (/^(true|t|yes|y|1)$/i.test(String(value))) return true;
	if (/^(false|f|no|n|0)$/i.test(String(value))) return false;
	throw new Error(`fromSitemap: ${quote(value)} is not true or false`);
}
