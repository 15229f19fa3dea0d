const SMALL = new Intl.NumberFormat('en', { maximumSignificantDigits: 2 });
const WHOLE = new Intl.NumberFormat('en', { maximumFractionDigits: 0 });
const COMPACT = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });
const PERCENT = new Intl.NumberFormat('en', { style: 'percent', maximumFractionDigits: 1 });
const LIST = new Intl.ListFormat('en-GB');
const BYTE_UNITS = ['bytes', 'kB', 'MB', 'GB', 'TB'];
const MAX_NAMED = 3;
const UNITS: [name: string, durationMs: number][] = [
	['d', 86_400_000],
	['h', 3_600_000],
	['min', 60_000],
	['s', 1000],
];

export const UNKNOWN = '–';

export function number(value: number | null): string {
	return value === null ? UNKNOWN : (value < 100 ? SMALL : WHOLE).format(value);
}

export function compact(value: number): string {
	return COMPACT.format(value);
}

export function count(value: number, noun: string): string {
	return `${number(value)} ${noun}${value === 1 ? '' : 's'}`;
}

/** A share of nothing, which is NaN, is unknown too. */
export function percent(share: number | null): string {
	return share === null || Number.isNaN(share) ? UNKNOWN : PERCENT.format(share);
}

export function bytes(total: number): string {
	const power = Math.min(BYTE_UNITS.length - 1, Math.floor(Math.log10(Math.max(1, total)) / 3));
	return `${number(total / 1000 ** power)} ${BYTE_UNITS[power]}`;
}

/** Names the first few, and counts the rest. */
export function list(names: readonly string[]): string {
	const rest = names.length - MAX_NAMED;
	return LIST.format(rest > 1 ? [...names.slice(0, MAX_NAMED), `${number(rest)} more`] : names);
}

export function duration(durationMs: number | null): string {
	if (durationMs === null) return UNKNOWN;
	const [name, unitMs] = UNITS.find(([, unit]) => durationMs >= unit) ?? ['ms', 1];
	const units = durationMs / unitMs;
	return `${number(units < 10 ? Math.round(units * 10) / 10 : Math.round(units))} ${name}`;
}

/** `now` is the server's, for the browser's clock may be wrong. */
export function relative(time: number, now: number): string {
	if (Math.abs(time - now) < 1000) return 'just now';
	return time > now ? `in ${duration(time - now)}` : `${duration(now - time)} ago`;
}

export function timeOfDay(epochSeconds: number, hasSeconds: boolean): string {
	return new Date(epochSeconds * 1000).toTimeString().slice(0, hasSeconds ? 8 : 5);
}

export function dayOf(epochSeconds: number): string {
	return new Date(epochSeconds * 1000).toLocaleDateString('en', { month: 'short', day: 'numeric' });
}

export function sum<Item>(items: readonly Item[], valueOf: (item: Item) => number): number {
	return items.reduce((total, item) => total + valueOf(item), 0);
}
