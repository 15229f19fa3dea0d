import { DateTime, FixedOffsetZone, type Zone } from 'luxon';
import { z } from 'zod';
import { quote } from '../protocol/errors.ts';
import { MAX_TIME_MS } from '../protocol/limits.ts';
import { toDueTime } from '../protocol/time.ts';

/** Shorter runs of digits are years, or a spreadsheet's day numbers. */
const EPOCH = /^(0|\d{10,15})$/;
/** Nearly every sitemap writes these, which `Date.parse` reads several times as fast. */
const STANDARD = [z.regexes.date, z.regexes.datetime({ offset: true })];
const ISO = /^\d{4}-?\d\d-?\d\d(T[\d:.,]+(?<zone>Z|[+-][\d:]+)?)?$/i;
const TIME_OF_DAY =
	/(?:(?<=\d)T|\bat |\b)(?<clock>\d\d?:\d\d(?::\d\d)?)(?<fraction>[.,]\d+)? ?(?<half>[ap]m)? ?(?<zone>(?:Z|UTC?|GMT)?[+-]\d\d?(?::?\d\d)?|Z|UTC?|GMT|[ECMP][SD]T)?(?: \(.*\))?/i;
const WEEKDAY = /^(sun|mon|tue|wed|thu|fri|sat)(s|r|rs|day|sday|nesday|rsday|urday)?\b/i;
const WITH_MONTH_NAME = [
	'd MMM yyyy',
	'd MMMM yyyy',
	'MMM d yyyy',
	'MMMM d yyyy',
	'yyyy MMM d',
	'MMM yyyy',
	'MMMM yyyy',
];
const LANGUAGES = ['en', 'en-GB', 'de', 'fr', 'es', 'it', 'pt', 'nl'];
const SHORT_YEAR = /^\d\d?([-/. ])(\d\d?|\p{L}+)\1\d\d(?![\d:])/u;
const DAY_NUMBER = /^(\d{5})([.,]\d+)?$/;
/** Day 0 of most spreadsheets. Some count from 1904 instead, which is why a day number is not read. */
const SPREADSHEET_EPOCH = '1899-12-30';
const UTC = { zone: 'utc', locale: 'en' };

const parsers = new Map<string, ReturnType<typeof DateTime.buildFormatParser>>();

/**
 * Epoch milliseconds, or undefined if the value is no date or could be two, as 01/02/2030 could. A time of day without a
 * zone is UTC, unless `needsZone` refuses it.
 */
export function parseTime(value: unknown, needsZone: boolean): number | undefined {
	if (typeof value === 'number') return value >= 0 ? toDueTime(value) : undefined;
	if (typeof value !== 'string' || value.length > 100) return undefined;
	if (EPOCH.test(value)) return toDueTime(Number(value));
	const readings = STANDARD.some((form) => form.test(value)) ? [Date.parse(value)] : readingsOf(value, needsZone);
	const time = readings.length === 1 ? Number(readings[0]) : NaN;
	if (!(time <= MAX_TIME_MS)) return undefined;
	// A date before 1973 must not be taken for seconds. It is long ago either way.
	return toDueTime(time) === time ? time : 0;
}

/** Why `parseTime` gave nothing for this value, and what to write instead. */
export function describeBadTime(value: unknown, needsZone: boolean): string {
	const ambiguity = typeof value === 'string' && value.length <= 100 ? ambiguityOf(value) : undefined;
	if (ambiguity !== undefined) return `${quote(value)} is ambiguous: ${ambiguity}`;
	return `${quote(value)} is not a time such as 2030-01-31 or 2030-01-31T09:00:00Z${needsZone ? ', with its zone' : ''}`;
}

function ambiguityOf(text: string): string | undefined {
	const days = daysOf(text.replace(TIME_OF_DAY, '')).map((day) => day.toISODate());
	if (days.length > 1) return `the day or the month may come first; write ${days.join(' or ')}`;
	if (SHORT_YEAR.test(text)) return 'its year has two digits; write the date as YYYY-MM-DD';
	const dayNumber = DAY_NUMBER.exec(text)?.[1];
	if (dayNumber === undefined) return undefined;
	const likely = DateTime.fromISO(SPREADSHEET_EPOCH, UTC).plus({ days: +dayNumber });
	return `it looks like a spreadsheet's serial date; write it as YYYY-MM-DD, probably ${likely.toISODate()}`;
}

function readingsOf(text: string, needsZone: boolean): DateTime[] {
	const iso = ISO.exec(text);
	if (iso) return needsZone && iso[1] && !iso.groups!.zone ? [] : [DateTime.fromISO(text.toUpperCase(), UTC)];
	// Feeds use the format of mail, where a zone may have a name. Their days of the week are often wrong.
	const mail = DateTime.fromRFC2822(text.replace(/^\w+, /, ''), UTC);
	if (mail.isValid) return [mail];
	const days = daysOf(text.replace(TIME_OF_DAY, ' '));
	const { clock, fraction = '.0', half, zone } = TIME_OF_DAY.exec(text)?.groups ?? {};
	if (clock === undefined) return days;
	const offset = zoneOf(zone ?? '');
	if (!offset || (needsZone && zone === undefined)) return [];
	const format = `${half ? 'h' : 'H'}:mm${clock.length > 5 ? ':ss' : ''}${half ? 'a' : ''}`;
	const time = read(clock + (half ?? ''), format, 'en');
	if (!time.isValid) return [];
	const { hour, minute, second } = time;
	const millisecond = Math.floor(Number(fraction.replace(',', '.')) * 1000);
	return days.map((day) => day.setZone(offset, { keepLocalTime: true }).set({ hour, minute, second, millisecond }));
}

function zoneOf(text: string): Zone | null {
	if (/^[ECMP]/i.test(text))
		return DateTime.fromRFC2822(`1 Jan 2000 00:00 ${text.toUpperCase()}`, { setZone: true }).zone;
	return FixedOffsetZone.parseSpecifier(`UTC${text.replace(/^[a-z]+/i, '').replace(/(\d\d)(\d\d)$/, '$1:$2')}`);
}

/** Each day that a date could mean. With dots, the day comes first. */
function daysOf(date: string): DateTime[] {
	const plain = date.replace(WEEKDAY, '').replace(/(?<=\d)(st|nd|rd|th)\b|\bde\b|[年月日년월일]/gi, ' ');
	const words = plain
		.split(/[\s,./-]+/)
		.filter(Boolean)
		.join(' ');
	if (!/\b\d{4}\b/.test(words)) return [];
	const yearLast = date.includes('.') ? ['d M yyyy'] : ['d M yyyy', 'M d yyyy'];
	const formats = /\p{L}/u.test(words)
		? WITH_MONTH_NAME
		: /^\d{4}/.test(words)
			? ['yyyy M d', 'yyyy M', 'yyyy']
			: yearLast;
	for (const language of formats === WITH_MONTH_NAME ? LANGUAGES : ['en']) {
		const days = formats.map((format) => read(words, format, language)).filter((day) => day.isValid);
		if (days.length > 0) return days.filter((day, index) => index === 0 || !day.equals(days[0]));
	}
	return [];
}

function read(text: string, format: string, locale: string): DateTime {
	const key = `${locale} ${format}`;
	if (!parsers.has(key)) parsers.set(key, DateTime.buildFormatParser(format, { locale }));
	return DateTime.fromFormatParser(text, parsers.get(key)!, { zone: 'utc', locale });
}
