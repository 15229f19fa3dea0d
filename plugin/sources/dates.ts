import { MAX_TIME_MS } from '../core/limits.ts';
import { toDueTime } from '../core/row.ts';

const YEAR_FIRST = /^(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?))?)?(?:[T ]\s*(\d.*))?$/i;
const YEAR_LAST = /^(\d\d?)([-/.])(\d\d?)\2(\d{4})(?:[T, ]\s*(\d.*))?$/i;
const TIME_OF_DAY = /^(\d\d?):(\d\d)(?::(\d\d)([.,]\d+)?)?\s*([ap]m)?\s*(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?$/i;
const MONTH_NAME = /\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\b.*\b\d\d/i;
const NAMED_ZONE = /(\b(Z|UTC?|GMT|[ECMP][SD]T)|\s[+-]\d\d:?\d\d|GMT[+-]\d{4}.*)$/i;
/** Shorter runs of digits are years, or a spreadsheet's day numbers. */
const EPOCH = /^(0|\d{10,15})$/;

/**
 * Epoch milliseconds, or undefined if the value is no date or could be two, as 01/02/2030 could. A time of day without a
 * zone is UTC, unless `needsZone` refuses it.
 */
export function parseTime(value: unknown, needsZone: boolean): number | undefined {
	if (typeof value === 'number') return value >= 0 ? toDueTime(value) : undefined;
	if (typeof value !== 'string' || value.length > 100) return undefined;
	if (EPOCH.test(value)) return toDueTime(Number(value));
	const time = parseText(value, needsZone);
	if (!(time <= MAX_TIME_MS)) return undefined;
	// A date before 1973 must not be taken for seconds. It is long ago either way.
	return toDueTime(time) === time ? time : 0;
}

function parseText(text: string, needsZone: boolean): number {
	const yearFirst = YEAR_FIRST.exec(text);
	if (yearFirst) {
		const [, year, month = '1', day = '1', time] = yearFirst;
		return midnightOf(+year, +month, +day) + sinceMidnight(time, needsZone);
	}
	const yearLast = YEAR_LAST.exec(text);
	if (yearLast) {
		const [, first, separator, second, year, time] = yearLast;
		const isDayFirst = separator === '.' || +first > 12 || +first === +second;
		if (!isDayFirst && +second <= 12) return NaN;
		const [day, month] = isDayFirst ? [first, second] : [second, first];
		return midnightOf(+year, +month, +day) + sinceMidnight(time, needsZone);
	}
	if (!MONTH_NAME.test(text)) return NaN;
	if (NAMED_ZONE.test(text)) return Date.parse(text);
	return needsZone && text.includes(':') ? NaN : Date.parse(`${text} UTC`);
}

function midnightOf(year: number, month: number, day: number): number {
	const date = new Date(Date.UTC(year, month - 1, day));
	return date.getUTCMonth() === month - 1 ? date.getTime() : NaN;
}

function sinceMidnight(text: string | undefined, needsZone: boolean): number {
	if (text === undefined) return 0;
	const parts = TIME_OF_DAY.exec(text);
	if (!parts || (needsZone && parts[6] === undefined)) return NaN;
	const [, hourText, minutes, seconds = '0', fraction = '.0', half, zone = 'Z'] = parts;
	if (+hourText > 24 || +minutes > 59 || +seconds > 60) return NaN;
	const hours = half === undefined ? +hourText : (+hourText % 12) + (half.toLowerCase() === 'pm' ? 12 : 0);
	const digits = zone.replace(/\D/g, '').padEnd(4, '0');
	const zoneMinutes = (zone[0] === '-' ? -1 : 1) * (+digits.slice(0, 2) * 60 + +digits.slice(2));
	return Math.round(((hours * 60 + +minutes - zoneMinutes) * 60 + +`${seconds}.${fraction.slice(1)}`) * 1000);
}
