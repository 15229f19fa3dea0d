/** The corpus as a function of a row's number, so that any thread can make any part of it. */
import { hashText } from '../../../protocol/hash.ts';
import { DAY_MS, MINUTE_MS } from '../../../protocol/limits.ts';
import type { Row } from '../../../plugin/domain/row.ts';

export interface CorpusShape {
	rows: number;
	/** Rows 0 up to this one are overdue. */
	due: number;
	/** How often every row is rewritten. */
	churn: number;
	madeAt: number;
}

export const HOSTS: readonly string[] = Array.from({ length: 50 }, (_, index) => `www.shop-${index}.test`);
/** No row comes due by itself for this long, which keeps every count exact. A row's cadence does not change its cost. */
export const QUIET_MS = 3 * DAY_MS;
const CADENCES_MS = [7, 14, 30, 90].map((days) => days * DAY_MS);

/** From 0 up to 1, and always the same for the same arguments. */
export function fractionOf(id: number, purpose: string): number {
	return (hashText(`${id} ${purpose} ${id * 7919}`) >>> 0) / 2 ** 32;
}

/** Its key takes about 90 bytes, and key order has nothing to do with due order. */
export function urlOf(id: number, host = HOSTS[id % HOSTS.length]): string {
	const category = Math.floor(fractionOf(id, 'category') * 36 ** 4).toString(36);
	return `https://${host}/catalog/${category}/products/a-product-with-a-long-name-${id}`;
}

export function keyOf(id: number, host?: string): string {
	return `${urlOf(id, host)}|desktop`;
}

/** Of a key or a URL. */
export function idOf(page: string): number {
	return Number.parseInt(page.slice(page.lastIndexOf('-') + 1));
}

/** The URL of a page's own data, after this many deploys. */
export function dataOf(id: number, deploy = 0): string {
	return `https://api.shop.test/build-${deploy}/products/${id}`;
}

/** The URL of a script that all pages share. */
export function bundleOf(index: number, deploy = 0): string {
	return `https://cdn.shop.test/build-${deploy}/chunk-${index}.js`;
}

export function rowAt(id: number, nextRenderTime: number): Row {
	return {
		cacheKey: keyOf(id),
		nextRenderTime,
		fromSitemap: fractionOf(id, 'sitemap') < 0.5,
		effectiveInterval: CADENCES_MS[Math.floor(fractionOf(id, 'cadence') * CADENCES_MS.length)],
		slotAnchor: nextRenderTime,
	};
}

/**
 * The row after `pass` rewrites. The first and last passes leave the due rows up to a day late. Those between put every
 * row in the past two days, so that dead index entries lie where rendering leaves them: below and among the overdue.
 */
export function rowOfPass(id: number, pass: number, { due, churn, madeAt }: CorpusShape): Row {
	const offsetMs = Math.floor(fractionOf(id, `pass ${pass}`) * DAY_MS);
	let time = id < due ? madeAt - MINUTE_MS - offsetMs : madeAt + QUIET_MS + 7 * offsetMs;
	if (pass > 0 && pass < churn) time = madeAt - 2 * offsetMs;
	const row = rowAt(id, time);
	if (pass === 0) return row;
	const history = { lastGrant: id + 1, lastEndedAt: madeAt, lastRenderedAt: madeAt };
	return { ...row, ...history, occurrence: time, lastOutcome: 'rendered' };
}

export function idsFrom(start: number, end: number): number[] {
	return Array.from({ length: Math.max(0, end - start) }, (_, index) => start + index);
}
