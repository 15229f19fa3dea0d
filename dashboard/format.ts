const SMALL = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });
const WHOLE = new Intl.NumberFormat('en', { maximumFractionDigits: 0 });
const COMPACT = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });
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

export function duration(durationMs: number | null): string {
	if (durationMs === null) return UNKNOWN;
	const [name, unitMs] = UNITS.find(([, unit]) => durationMs >= unit) ?? ['ms', 1];
	const count = durationMs / unitMs;
	return `${number(count < 10 ? Math.round(count * 10) / 10 : Math.round(count))} ${name}`;
}

/** `now` is the server's, for the browser's clock may be wrong. */
export function relative(time: number | null, now: number): string {
	if (time === null) return UNKNOWN;
	if (Math.abs(time - now) < 1000) return 'now';
	return time > now ? `in ${duration(time - now)}` : `${duration(now - time)} ago`;
}

export function timeOfDay(epochSeconds: number, hasSeconds: boolean): string {
	return new Date(epochSeconds * 1000).toTimeString().slice(0, hasSeconds ? 8 : 5);
}
