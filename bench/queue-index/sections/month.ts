/** The whole job: weeks of changes and deploys on the real-framework sites, against rendering every page each day. */
import type { Bench } from '../bench.ts';
import { seededRandom, zipfHits } from '../cadence/hits.ts';
import { Missing } from '../engines/engine.ts';
import { repeat } from '../inside/measuring.ts';
import { idsFrom } from '../inside/rows.ts';
import { replayAdaptive } from '../month/adaptive.ts';
import { dayOf, MONTH_DAYS, type Day } from '../month/calendar.ts';
import {
	costOf,
	countOf,
	CPU_COLUMNS,
	cpuCells,
	fitCosts,
	staleHitsOf,
	tableByDay,
	tableBySite,
} from '../month/figures.ts';
import { Player, type PlayedDay } from '../month/play.ts';
import { findEarlierRelease, findStockRenderer, requireChromium } from '../rendering/programs.ts';
import { formatCount } from '../report/print.ts';
import { atMost, ratioAtMost, type Measurement } from '../report/report.ts';
import { withOurs, withRelease, withStock } from '../sites/contenders.ts';
import { pagesOf, RealSites, type SitePage } from '../sites/real-sites.ts';
import { cpuOf, sumOf, type Cost, type SitePasses } from '../sites/site-passes.ts';

const QUIET_DAY: Day = { isSale: false, changes: new Map() };

/** A renderer's cost over all the days, and the share of its looks that left a page out of date or without content. */
interface Contender {
	name: string;
	cost: Cost;
	wrongShare: number;
}

export function measureMonth(bench: Bench): Promise<Measurement[]> {
	const { plan, progress, report } = bench;
	requireChromium(bench);
	const [stockFolder, earlierFolder] = [findStockRenderer(bench), findEarlierRelease(bench)];
	if (!stockFolder)
		throw new Missing('it needs its baseline: name a built @harperfast/prerender-browser with --stock-renderer');
	return RealSites.during(plan.sites, Math.max(plan.sitePages, plan.sample + 1), async (sites) => {
		const firstPages = (count: number): SitePage[] =>
			idsFrom(1, count + 1).flatMap((id) => sites.list.flatMap((site) => pagesOf(site, [id])));
		const pages = firstPages(Math.ceil(plan.sitePages / sites.list.length));
		const sample = firstPages(plan.sample).slice(0, pages.length);
		const random = seededRandom(1);
		const calendar = idsFrom(0, plan.days).map((number) => dayOf(number, pages.length, random));
		const scale = pages.length / sample.length;

		progress.begin('a day of the stock renderer');
		const stock = await withStock(bench, sites, stockFolder, async (passes): Promise<Contender> => {
			await passes.look(sites.list.flatMap((site) => pagesOf(site, [plan.sample + 1])));
			const { cost } = await passes.look(sample);
			const wrongShare = (await passes.countWrong(sample)) / sample.length;
			return { name: 'The stock renderer, daily (scaled)', cost: sumOf([cost], [scale * plan.days]), wrongShare };
		});
		if (earlierFolder) progress.begin('two days of the earlier release');
		const earlier = earlierFolder
			? [await withRelease(bench, sites, earlierFolder, (passes) => scaleEarlier(passes, sample, calendar, scale))]
			: [];
		progress.begin(`our first render of ${pages.length} pages`);
		const { days, misjudged } = await withOurs(bench, sites, async (passes) => {
			const player = await Player.start(passes, pages);
			const days = await repeat(plan.days, (number) => {
				progress.begin(`day ${number + 1} of ${plan.days}`);
				return player.play(calendar[number]);
			});
			return { days, misjudged: await player.countMisjudged(sample) };
		});

		const hitsPerDay = zipfHits(pages.length, random);
		const ours = {
			name: 'Ours, daily',
			cost: costOf(days),
			wrongShare: countOf(days, 'staleAfter') / (plan.days * pages.length),
		};
		report.tables.push(
			{
				title: `${plan.days} days of ${formatCount(pages.length)} pages`,
				columns: ['Renderer', 'Full renders', ...CPU_COLUMNS, 'Origin requests', 'Looks that left a wrong page, %'],
				rows: [stock, ...earlier, ours].map(({ name, cost, wrongShare }) => [
					name,
					cost.renders,
					...cpuCells(cost),
					cost.requests,
					100 * wrongShare,
				]),
			},
			tableByDay(days),
			tableBySite(days, pages),
		);
		report.notes.push(
			`The scaled rows were measured on ${sample.length} pages: one day of the stock renderer and, of an earlier release, one day with a deploy and one without.`,
			"The baseline's stale hits are the fewest that a daily render allows: its wrong pages are not counted.",
			...days.flatMap(({ firstMiss }, index) => (firstMiss ? `A miss on day ${index + 1}: ${firstMiss}` : [])),
		);
		const staleHits = {
			ours: staleHitsOf(days, hitsPerDay, (day) => [day.staleBefore, day.staleAfter]),
			baseline: staleHitsOf(days, hitsPerDay, (day) => [day.hasChanged]),
		};
		progress.begin('replaying adaptive cadence');
		return [
			...savings('', ours.cost.renders, cpuOf(ours.cost), stock.cost),
			{
				measure: 'Origin requests, against the stock renderer',
				unit: 'requests',
				ours: ours.cost.requests,
				baseline: stock.cost.requests,
			},
			{ measure: 'Stale hits, against a render a day', unit: 'hits', ...staleHits, bar: ratioAtMost(1) },
			{
				measure: `Pages, of ${sample.length}, that the sites' data and a full render judge differently`,
				unit: 'pages',
				ours: misjudged,
				bar: atMost(0),
			},
			...adaptiveFigures(bench, days, hitsPerDay, sumOf([stock.cost], [MONTH_DAYS / plan.days])),
		];
	});
}

/** A release without canaries renders every page after any deploy, so it has only two kinds of day. */
async function scaleEarlier(
	passes: SitePasses,
	sample: readonly SitePage[],
	calendar: readonly Day[],
	scale: number,
): Promise<Contender> {
	const player = await Player.start(passes, sample);
	const changes = new Map(idsFrom(0, Math.round(sample.length / 50)).map((page) => [page, 'price']));
	const days = [await player.play({ ...QUIET_DAY, deploy: 'nothing' }), await player.play({ ...QUIET_DAY, changes })];
	const deploys = calendar.filter(({ deploy }) => deploy).length;
	const cost = sumOf(
		days.map((day) => day.cost),
		[scale * deploys, scale * (calendar.length - deploys)],
	);
	return {
		name: 'The earlier release, daily (scaled)',
		cost,
		wrongShare: countOf(days, 'staleAfter') / (2 * sample.length),
	};
}

function savings(prefix: string, renders: number, cpuMs: number, stock: Cost): Measurement[] {
	const bar = (times: number): Partial<Measurement> => (prefix ? {} : { bar: ratioAtMost(1 / times) });
	return [
		{
			measure: `${prefix}Full renders, against the stock renderer`,
			unit: 'renders',
			ours: renders,
			baseline: stock.renders,
			...bar(4),
		},
		{
			measure: `${prefix}CPU of worker, browser and Harper, against the stock renderer`,
			unit: 's',
			ours: cpuMs / 1000,
			baseline: cpuOf(stock) / 1000,
			...bar(12),
		},
	];
}

function adaptiveFigures(
	{ report }: Bench,
	days: readonly PlayedDay[],
	hitsPerDay: readonly number[],
	stock: Cost,
): Measurement[] {
	const { renderMs, checkMs, looks } = fitCosts(days, hitsPerDay.length);
	const month = renderMs > checkMs ? replayAdaptive(hitsPerDay, looks) : undefined;
	if (!month) {
		report.notes.push(
			'Adaptive cadence has no figures: the days were too alike to price a look, or no budget was enough.',
		);
		return [];
	}
	report.notes.push(
		`Adaptive cadence is a replay of ${MONTH_DAYS} days with the costs of ours: ${renderMs.toFixed(0)} ms a render, ${checkMs.toFixed(1)} ms a check, and a render at ${(100 * looks.extraRenders).toFixed(1)}% of the looks at an unchanged page.`,
	);
	return [
		{
			measure: 'Adaptive: The smallest budget with no more stale hits',
			unit: 'renders an hour',
			ours: month.rendersPerHour,
		},
		...savings('Adaptive: ', month.renders, month.renders * renderMs + month.checks * checkMs, stock),
		{
			measure: 'Adaptive: Stale hits, as a share of those with a render a day',
			unit: '%',
			ours: 100 * month.staleHits,
		},
	];
}
