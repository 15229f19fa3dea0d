import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../../protocol/limits.ts';
import type { Row } from '../../../plugin/domain/row.ts';
import { slotAfter } from '../../../plugin/domain/slots.ts';
import type { Bench } from '../bench.ts';
import { percentile } from '../inside/measuring.ts';
import { render } from '../inside/queue-tasks.ts';
import { fractionOf, idsFrom, keyOf } from '../inside/rows.ts';
import { scaled } from '../plan.ts';
import type { Measurement } from '../report/report.ts';
import { Simulation } from '../simulation/simulation.ts';

/** Each cadence, and its share of the pages. */
const MIX = [
	{ name: '1 hour', intervalMs: HOUR_MS, share: 0.02 },
	{ name: '6 hours', intervalMs: 6 * HOUR_MS, share: 0.08 },
	{ name: '1 day', intervalMs: DAY_MS, share: 0.5 },
	{ name: '7 days', intervalMs: 7 * DAY_MS, share: 0.4 },
];
const STEP_MS = 10 * MINUTE_MS;
const STEPS = (28 * DAY_MS) / STEP_MS;
/** Staleness is sampled over the second half. An odd stride keeps the samples out of step with every cadence. */
const SAMPLE_STRIDE = 25;

/** Moves time on by a step, renders up to `limit` due pages, and returns their keys. */
type Policy = (limit: number) => Promise<string[]>;

export async function measureFreshness({ plan, report }: Bench): Promise<Measurement[]> {
	const pages = Math.max(200, scaled(2000, plan));
	const rows: (string | number)[][] = [];
	for (const [capacity, share] of [
		['full', 1],
		['half', 0.5],
	] as const) {
		const ours = await simulate(pages, share, byScore);
		const theirs = await simulate(pages, share, oldestFirst);
		const summarize = (ages: number[]): number[] => [
			ages.reduce((sum, age) => sum + age) / ages.length,
			percentile(ages, 95),
		];
		rows.push(
			...MIX.map(({ name }, index) => [capacity, name, ...summarize(ours[index]), ...summarize(theirs[index])]),
		);
	}
	report.tables.push({
		title: `Freshness of ${pages} pages over 28 simulated days: a page's age in its own intervals, where 0.5 is the best mean`,
		columns: ['Render capacity', 'Cadence', 'Ours, mean', 'Ours, p95', 'Oldest first, mean', 'Oldest first, p95'],
		rows,
	});
	return [];
}

/** The sampled ages of each cadence's pages. `capacityShare` is of the renders that keeping up would take. */
async function simulate(
	pages: number,
	capacityShare: number,
	policyFor: (rows: Row[], start: number) => Promise<Policy>,
): Promise<number[][]> {
	const start = Date.now();
	let nextId = 0;
	const groups = MIX.map(({ intervalMs, share }) =>
		idsFrom(nextId, (nextId += Math.ceil(pages * share))).map((id) => {
			const time = start + Math.ceil(fractionOf(id, 'slot') * intervalMs);
			return { cacheKey: keyOf(id), nextRenderTime: time, slotAnchor: time, effectiveInterval: intervalMs };
		}),
	);
	const rows = groups.flat();
	const renderedAt = new Map(rows.map((row) => [row.cacheKey, row.nextRenderTime - row.effectiveInterval]));
	const rendersPerStep = capacityShare * rows.reduce((sum, row) => sum + STEP_MS / row.effectiveInterval, 0);
	const policy = await policyFor(structuredClone(rows), start);
	const ages = MIX.map((): number[] => []);
	for (let step = 1; step <= STEPS; step++) {
		const now = start + step * STEP_MS;
		const limit = Math.floor(step * rendersPerStep) - Math.floor((step - 1) * rendersPerStep);
		for (const key of await policy(limit)) renderedAt.set(key, now);
		if (step < STEPS / 2 || step % SAMPLE_STRIDE !== 0) continue;
		for (const [index, group] of groups.entries()) {
			for (const row of group) ages[index].push((now - renderedAt.get(row.cacheKey)!) / row.effectiveInterval);
		}
	}
	return ages;
}

async function byScore(rows: Row[]): Promise<Policy> {
	const simulation = await Simulation.start();
	await simulation.add(rows);
	return async (limit) => {
		await simulation.skip(STEP_MS);
		const grants = await simulation.scheduler.context.claims.claim({ limit });
		await render(simulation.scheduler, grants);
		return grants.map(({ key }) => key);
	};
}

async function oldestFirst(rows: Row[], start: number): Promise<Policy> {
	let now = start;
	return async (limit) => {
		now += STEP_MS;
		const due = rows.filter(({ nextRenderTime }) => nextRenderTime <= now);
		const chosen = due.toSorted((one, other) => one.nextRenderTime - other.nextRenderTime).slice(0, limit);
		for (const row of chosen) row.nextRenderTime = slotAfter(row.slotAnchor!, row.effectiveInterval!, now);
		return chosen.map(({ cacheKey }) => cacheKey);
	};
}
