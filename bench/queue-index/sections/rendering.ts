import { join } from 'node:path';
import { asHarper, type Bench } from '../bench.ts';
import type { HarperEngine } from '../engines/harper.ts';
import { check, checkCount, repeat } from '../inside/measuring.ts';
import { idsFrom } from '../inside/rows.ts';
import { Passes } from '../rendering/passes.ts';
import { findStockRenderer, requireChromium } from '../rendering/programs.ts';
import { measureRealSites } from '../rendering/real-sites.ts';
import { Shop } from '../rendering/shop.ts';
import { WorkerProcess } from '../rendering/workers.ts';
import { ratioAtLeast, ratioAtMost, type Measurement } from '../report/report.ts';

/** One page in this many changes between two passes. */
const CHANGE_EVERY = 50;
const WARM_UP_PAGES = 12;
const CHECK_PASSES = 10;
const CHANGE_PASSES = 4;

/** CPU milliseconds for a page. */
interface OurCosts {
	render: number;
	check: number;
	pass: number;
}

export async function measureRendering(bench: Bench): Promise<Measurement[]> {
	const { notes } = bench.report;
	notes.push(`The rendering section ran ${requireChromium(bench)}.`);
	if (!findStockRenderer(bench)) {
		notes.push('Rendering has no baseline: name a built @harperfast/prerender-browser with --stock-renderer.');
	}
	return [...(await measureShop(bench)), ...(await measureRealSites(bench))];
}

/** Each round starts both renderers anew, one after the other, on pages that neither has seen. */
async function measureShop(bench: Bench): Promise<Measurement[]> {
	const { plan, progress, scratch } = bench;
	const chromium = requireChromium(bench);
	const stockFolder = findStockRenderer(bench);
	const pageCount = CHANGE_EVERY * (plan.preset === 'tiny' ? 1 : 6);
	const harper = asHarper(await bench.openEngine(join(scratch, 'rendering')));
	const shop = await Shop.open();
	const passes = new Passes(harper, shop);
	const stock: number[] = [];
	try {
		await harper.setOptions({ maxRenderAge: '7d' });
		const ours = await repeat(plan.rounds, async (round) => {
			const ids = idsFrom(round * 10_000, round * 10_000 + pageCount);
			const warmUp = (worker: WorkerProcess): Promise<number> =>
				passes.first(worker, idsFrom(ids[0] + pageCount, ids[0] + pageCount + WARM_UP_PAGES));
			const compared = ids.slice(0, CHANGE_EVERY);
			let stockTexts: string[] | undefined;
			if (stockFolder) {
				progress.begin('the stock renderer');
				await WorkerProcess.stock(harper.process, chromium, stockFolder, join(scratch, 'stock-cache')).during(
					async (worker) => {
						await warmUp(worker);
						stock.push(await passes.first(worker, compared));
						stockTexts = await passes.storedTexts(compared);
					},
				);
			}
			progress.begin('our renderer');
			return WorkerProcess.ours(harper.process, chromium).during(async (worker): Promise<OurCosts> => {
				await warmUp(worker);
				const render = await passes.first(worker, ids);
				const texts = await passes.storedTexts(compared);
				check(stockTexts?.every((text, index) => text === texts[index]) ?? true, "the renderers' pages differ");
				progress.begin('our checks');
				const pass = await measureChanges(shop, passes, worker, ids);
				return { render, pass, check: await measureChecks(harper, passes, worker, ids) };
			});
		});
		return measurementsOf(ours, stock);
	} finally {
		shop.close();
		await bench.closeEngine(harper);
	}
}

/** Verification is off meanwhile, since a few full renders would outweigh all of the checks. */
async function measureChecks(
	harper: HarperEngine,
	passes: Passes,
	worker: WorkerProcess,
	ids: number[],
): Promise<number> {
	await harper.onAll('setVerifying', false);
	const before = await passes.countAvoided();
	const costs = await repeat(CHECK_PASSES, () => passes.again(worker, ids));
	checkCount('renders avoided', (await passes.countAvoided()) - before, CHECK_PASSES * ids.length);
	await harper.onAll('setVerifying', true);
	return mean(costs);
}

/** With the full renders that verify checks. A pass fails unless each stored page has its current price. */
async function measureChanges(shop: Shop, passes: Passes, worker: WorkerProcess, ids: number[]): Promise<number> {
	const costs = await repeat(CHANGE_PASSES, async (pass) => {
		for (const id of ids) if (id % CHANGE_EVERY === pass) shop.changePrice(id);
		const cost = await passes.again(worker, ids);
		await passes.storedTexts(ids);
		return cost;
	});
	return mean(costs);
}

function mean(values: readonly number[]): number {
	return values.reduce((sum, value) => sum + value) / values.length;
}

function measurementsOf(ours: readonly OurCosts[], stock: readonly number[]): Measurement[] {
	const renders = ours.map(({ render }) => render);
	const perCpuSecond = (costMs: number): number => 1000 / costMs;
	return [
		{
			measure: 'Pages rendered for a CPU-second, against the stock renderer',
			unit: 'pages',
			ours: renders.map(perCpuSecond),
			baseline: stock.length > 0 ? stock.map(perCpuSecond) : undefined,
			bar: ratioAtLeast(3.5),
		},
		{
			measure: 'CPU of an unchanged check, against a full render',
			unit: 'ms',
			ours: ours.map((costs) => costs.check),
			baseline: renders,
			bar: ratioAtMost(1 / 50),
		},
		{
			measure: 'CPU a page of a pass in which 2% changed, against rendering all',
			unit: 'ms',
			ours: ours.map(({ pass }) => pass),
			baseline: renders,
			bar: ratioAtMost(1 / 10),
		},
	];
}
