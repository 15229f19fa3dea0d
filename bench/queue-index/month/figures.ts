/** Sums up the days that were played. */
import { groupBy } from '../../../protocol/batches.ts';
import type { Table } from '../report/report.ts';
import type { SitePage } from '../sites/real-sites.ts';
import { cpuOf, sumOf, type Cost } from '../sites/site-passes.ts';
import type { LookCosts } from './adaptive.ts';
import { nameOf } from './calendar.ts';
import type { PlayedDay } from './play.ts';

export const costOf = (days: readonly PlayedDay[]): Cost => sumOf(days.map(({ cost }) => cost));
export const countOf = (days: readonly PlayedDay[], field: 'hasChanged' | 'staleAfter'): number =>
	days.flatMap((day) => day[field]).filter(Boolean).length;

export const CPU_COLUMNS = ['CPU seconds', 'Worker', 'Browser', 'Harper'];
export const cpuCells = (cost: Cost): number[] =>
	[cpuOf(cost), cost.worker, cost.browser, cost.harper].map((ms) => ms / 1000);

/** Slots are spread over the day, so half of a page's hits come before its look. */
export function staleHitsOf(
	days: readonly PlayedDay[],
	hitsPerDay: readonly number[],
	isStale: (day: PlayedDay) => boolean[][],
): number {
	const halves = days.flatMap(isStale);
	return halves.flatMap((half) => hitsPerDay.filter((_, page) => half[page])).reduce((sum, hits) => sum + hits / 2, 0);
}

/** The CPU milliseconds of a full render and of a check, as the line that fits the days best. */
export function fitCosts(
	days: readonly PlayedDay[],
	pages: number,
): { renderMs: number; checkMs: number; looks: LookCosts } {
	const total = costOf(days);
	const [meanRenders, meanMs] = [total.renders / days.length, cpuOf(total) / days.length];
	const moment = (value: (cost: Cost) => number): number =>
		days.reduce((sum, { cost }) => sum + (cost.renders - meanRenders) * value(cost), 0);
	const slope = moment(cpuOf) / moment(({ renders }) => renders);
	const checkMs = Math.max(0, (meanMs - slope * meanRenders) / pages);
	const renderMs = slope + checkMs;
	const changed = countOf(days, 'hasChanged');
	const extraRenders = Math.max(0, total.renders - changed) / (days.length * pages - changed);
	return { renderMs, checkMs, looks: { check: checkMs / renderMs, extraRenders } };
}

export function tableByDay(days: readonly PlayedDay[]): Table {
	return {
		title: 'Where our CPU goes, by kind of day',
		columns: ['Day', 'Days', 'Pages that changed', 'Full renders', ...CPU_COLUMNS],
		rows: [...groupBy(days, ({ day }) => nameOf(day))].map(([name, some]) => [
			name,
			some.length,
			countOf(some, 'hasChanged'),
			costOf(some).renders,
			...cpuCells(costOf(some)),
		]),
	};
}

export function tableBySite(days: readonly PlayedDay[], pages: readonly SitePage[]): Table {
	const rows = [...groupBy(pages, ({ site }) => site)].map(([site, some]) => {
		const urls = new Set(some.map(({ url }) => url));
		const jobs = days.flatMap((day) => day.jobs).filter(({ url, outcome }) => urls.has(url) && outcome !== 'unchanged');
		const count = (field: 'hasChanged' | 'staleAfter'): number =>
			days.flatMap((day) => day[field].filter((is, page) => is && pages[page].site === site)).length;
		const troubles = jobs.filter(({ outcome, detail }) => outcome !== 'rendered' || detail?.startsWith('cannot'));
		return [
			site,
			count('hasChanged'),
			jobs.length,
			count('staleAfter'),
			troubles.length,
			troubles[0]?.detail?.slice(0, 100) ?? '',
		];
	});
	return {
		title: 'Our looks, by site',
		columns: ['Site', 'Pages that changed', 'Full renders', 'Missed', 'Failed or uncheckable', 'The first cause'],
		rows,
	};
}
