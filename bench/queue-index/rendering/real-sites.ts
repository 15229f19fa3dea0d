/** What a page of the real-framework sites costs, and what analytics and animations add to its wall time. */
import type { Bench } from '../bench.ts';
import { byTurns, check, checkCount, repeat } from '../inside/measuring.ts';
import { idsFrom } from '../inside/rows.ts';
import { ratioAtMost, type Measurement } from '../report/report.ts';
import { withOurs, withStock } from '../sites/contenders.ts';
import { pagesOf, RealSites, type RealSite } from '../sites/real-sites.ts';
import { sumOf, type Cost, type SitePasses } from '../sites/site-passes.ts';
import { findStockRenderer } from './programs.ts';

const WARM_UP_PAGES = 2;

interface SiteCost {
	/** Of one page. */
	cost: Cost;
	wrong: number;
}

const rendererMs = ({ worker, browser }: Cost): number => worker + browser;

export function measureRealSites(bench: Bench): Promise<Measurement[]> {
	const { plan, progress, report } = bench;
	const stockFolder = findStockRenderer(bench);
	return RealSites.during(plan.sites, WARM_UP_PAGES + plan.sample, async (sites) => {
		progress.begin('the stock renderer on the real-framework sites');
		const stock = stockFolder
			? await withStock(bench, sites, stockFolder, (passes) => costsBySite(passes, plan.sample))
			: undefined;
		progress.begin('our renderer on the real-framework sites');
		return withOurs(bench, sites, async (passes) => {
			const ours = await costsBySite(passes, plan.sample);
			for (const [index, { name }] of sites.list.entries())
				checkCount(`pages of ${name} that lack content`, ours[index].wrong, 0);
			report.tables.push({
				title: `CPU milliseconds for a page, over ${plan.sample} of each real-framework site`,
				columns: [
					'Site',
					'Our worker',
					'Our browser',
					...(stock ? ['Stock', 'Ratio', 'Stock pages that lack content'] : []),
				],
				rows: ours.map(({ cost }, index) => {
					const theirs = stock
						? [rendererMs(stock[index].cost), rendererMs(stock[index].cost) / rendererMs(cost), stock[index].wrong]
						: [];
					return [sites.list[index].name, cost.worker, cost.browser, ...theirs];
				}),
			});
			const perCpuSecond = (costs: SiteCost[]): number =>
				(1000 * costs.length) / rendererMs(sumOf(costs.map(({ cost }) => cost)));
			const measure = 'Pages of the real-framework sites for a CPU-second, against the stock renderer';
			const speed = { measure, unit: 'pages', ours: perCpuSecond(ours), baseline: stock && perCpuSecond(stock) };
			return [speed, ...(await measureWallTimes(passes, plan.rounds))];
		});
	});
}

async function costsBySite(passes: SitePasses, count: number): Promise<SiteCost[]> {
	const { list } = passes.sites;
	await passes.look(list.flatMap((site) => pagesOf(site, idsFrom(count + 1, count + 1 + WARM_UP_PAGES))));
	return repeat(list.length, async (index) => {
		const pages = pagesOf(list[index], idsFrom(1, count + 1));
		const { cost } = await passes.look(pages);
		return { cost: sumOf([cost], [1 / count]), wrong: await passes.countWrong(pages) };
	});
}

async function measureWallTimes(passes: SitePasses, rounds: number): Promise<Measurement[]> {
	const measurements: Measurement[] = [];
	async function compare(site: RealSite, feature: 'analytics' | 'animation'): Promise<void> {
		const turn = (isOn: boolean): Promise<unknown> =>
			passes.sites.call('switch', { site: site.name, switches: { [feature]: isOn } });
		const wallMs = (isOn: boolean) => async (): Promise<number> => {
			await turn(isOn);
			const [{ outcome, renderTime, detail }] = (await passes.renderInFull(pagesOf(site, [1]))).jobs;
			check(outcome === 'rendered' && renderTime !== undefined, `a page of ${site.name} was ${outcome}: ${detail}`);
			return renderTime;
		};
		const [ours, baseline] = await byTurns(rounds, wallMs(true), wallMs(false));
		await turn(true);
		const measure = `Wall time of a page of ${site.name} with its ${feature}, against without`;
		measurements.push({ measure, unit: 'ms', ours, baseline, bar: ratioAtMost(1.3) });
	}
	for (const site of passes.sites.list) {
		if (site.hasAnalytics) await compare(site, 'analytics');
		if (site.animated) await compare(site, 'animation');
	}
	return measurements;
}
