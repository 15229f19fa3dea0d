import type { Options } from '../../protocol/options.ts';
import type { Occurrence } from './row-snapshot.ts';

/**
 * Rows of one cadence never change places, so memory ranks cadences and not rows. A cadence is packed into one number:
 * the interval (0 follows `defaultInterval`), the track record, then one bit each for a miss, render-now and `fromSitemap`.
 */
export type Cadence = number;

export type Weighting = Pick<Options, 'defaultInterval' | 'sitemapBoost'>;

/** The weight of render-now rows and misses, which come before any score. */
export const URGENT = Infinity;

const HEAD_START_UNITS = 100;
/** It takes two bytes in shared memory. */
export const MAX_HEAD_START = 0xffff;

export function cadenceOf({ intervalMs, trackRecord, isMiss, requestedAt, fromSitemap }: Occurrence): Cadence {
	const rank = requestedAt === undefined ? (intervalMs ?? 0) * 32 : 2 + (isMiss ? 4 : 0);
	return rank + trackRecord * 8 + (fromSitemap ? 1 : 0);
}

export function trackRecordIn(cadence: Cadence): number {
	return (cadence % 32) >> 3;
}

export function isOfMisses(cadence: Cadence): boolean {
	return cadence % 8 >= 4;
}

export function isFromSitemap(cadence: Cadence): boolean {
	return cadence % 2 === 1;
}

/** The score that a row gains in a millisecond. */
export function weightOf(cadence: Cadence, { defaultInterval, sitemapBoost }: Weighting): number {
	if (cadence % 4 >= 2) return URGENT;
	const intervalMs = cadence < 32 ? defaultInterval : Math.floor(cadence / 32);
	return (isFromSitemap(cadence) ? sitemapBoost : 1) / intervalMs;
}

export function scoreOf(weight: number, dueAt: number, now: number, headStart = 0): number {
	return weight === URGENT ? Infinity : (now - dueAt) * weight + headStart / HEAD_START_UNITS;
}

/** Above 0 if the first row comes before the other. A render-now row counts from its request. */
export function leadOf(weight: number, since: number, otherWeight: number, otherSince: number, now: number): number {
	if (weight === otherWeight) return otherSince - since;
	if (weight === URGENT || otherWeight === URGENT) return weight - otherWeight;
	return (now - since) * weight - (now - otherSince) * otherWeight;
}

/**
 * For a page that has changed, and is among the most-hit `share` of all. It equals a whole interval of lateness at a
 * twentieth, so a page that is about to go stale waits for no more than that.
 */
export function headStartFor(share: number): number {
	return Math.min(MAX_HEAD_START, Math.round(HEAD_START_UNITS / (20 * share)));
}

/** The time from which a scheduled row's score counts. */
export function scoredSince(dueAt: number, headStart: number, weight: number): number {
	return dueAt - headStart / HEAD_START_UNITS / weight;
}
