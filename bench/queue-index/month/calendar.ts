/** What happens to the sites, day by day. The first day is a Monday. */
import type { Random } from '../cadence/hits.ts';

export const MONTH_DAYS = 28;
const DAILY_SHARE = 0.02;
const FIELDS = ['price', 'price', 'description', 'stock'];
const SALE = { day: 9, share: 0.6 };

export interface Day {
	deploy?: 'nothing' | 'every-page';
	isSale: boolean;
	/** By the page's place in the list. A page changes at most once a day, so that no change undoes another. */
	changes: Map<number, string>;
}

export function dayOf(number: number, pages: number, random: Random): Day {
	const weekday = number % 7;
	const isSale = number % MONTH_DAYS === SALE.day;
	const changes = new Map<number, string>();
	for (let page = 0; page < pages; page++) {
		if (isSale && random() < SALE.share) changes.set(page, 'price');
		if (random() < DAILY_SHARE) changes.set(page, FIELDS[Math.floor(random() * FIELDS.length)]);
	}
	return { deploy: weekday < 4 ? 'nothing' : weekday === 4 ? 'every-page' : undefined, isSale, changes };
}

export function nameOf({ deploy, isSale }: Day): string {
	if (isSale) return '60% of prices change, and a deploy';
	if (deploy === undefined) return 'No deploy';
	return deploy === 'nothing' ? 'A deploy that changes no page' : 'A deploy that changes every page';
}
