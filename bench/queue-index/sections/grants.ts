import { DAY_MS, HOUR_MS, SECOND_MS } from '../../../protocol/limits.ts';
import type { Row } from '../../../plugin/domain/row.ts';
import type { Grant } from '../../../plugin/memory/index.ts';
import type { Bench } from '../bench.ts';
import { byTurns, checkCount, perSecond, timeMs } from '../inside/measuring.ts';
import { idsFrom, keyOf, rowAt, rowOfPass } from '../inside/rows.ts';
import { scaled } from '../plan.ts';
import { formatCount } from '../report/print.ts';
import { atLeast, ratioAtLeast, type Measurement } from '../report/report.ts';
import { collectGarbage } from '../simulation/garbage.ts';
import { Simulation } from '../simulation/simulation.ts';

const JOBS_PER_CLAIM = 100;
const CADENCES = 3000;
const BLOCKED_HOST = 'blocked.test';

export async function measureGrants(bench: Bench): Promise<Measurement[]> {
	const { due, rounds } = bench.plan;
	const shape = { rows: due, due, churn: 0, madeAt: Date.now() };
	const scattered = idsFrom(0, due).map((id) => rowOfPass(id, 0, shape));
	const plain = asSwept(scattered);
	// They are the latest rows of all, so each claim has to get past them.
	const blocked = idsFrom(0, scaled(100_000, shape)).map((id) => ({
		...rowAt(id, shape.madeAt - 10 * DAY_MS - id),
		cacheKey: keyOf(id, BLOCKED_HOST),
		effectiveInterval: HOUR_MS,
	}));
	const varied = scattered.map((row, id) => ({
		...row,
		fromSitemap: false,
		effectiveInterval: HOUR_MS + (id % CADENCES) * 60 * SECOND_MS,
	}));
	const loadOf = (name: string, rows: Row[]) => (): Promise<number> =>
		grantRate(bench, name, rows, Math.floor(due / 2));
	const [baseline, whenScattered, whenBlocked, whenVaried] = await byTurns(
		// Each round loads all its rows anew, which takes far longer than the claims.
		Math.ceil(rounds / 2),
		loadOf('grants', plain),
		loadOf('grants-scattered', scattered),
		loadOf('grants-blocked', asSwept([...blocked, ...plain])),
		loadOf('grants-cadences', asSwept(varied)),
	);
	const unit = '/s';
	const bar = ratioAtLeast(0.5);
	const cadences = formatCount(Math.min(due, CADENCES));
	return [
		{ measure: 'Grants from memory, one thread', unit, ours: baseline, bar: atLeast(500_000) },
		{ measure: 'The same with the rows scattered over memory', unit, ours: whenScattered, bar: atLeast(500_000) },
		{ measure: `The same with ${formatCount(blocked.length)} blocked rows`, unit, ours: whenBlocked, baseline, bar },
		{ measure: `The same with ${cadences} cadences`, unit, ours: whenVaried, baseline, bar },
	];
}

/** The order in which a sweep admits them. */
function asSwept(rows: Row[]): Row[] {
	return rows.toSorted((one, other) => one.nextRenderTime - other.nextRenderTime);
}

async function grantRate(bench: Bench, name: string, rows: Row[], count: number): Promise<number> {
	const simulation = await Simulation.start({ hostLimits: { [BLOCKED_HOST]: { concurrency: 1 } } });
	await simulation.add(rows);
	const { claims } = simulation.scheduler.context;
	// The first claim ranks every group for the first time, and fills the blocked host.
	await claims.claim({ limit: 1 });
	// What loading the rows left behind would otherwise be collected on the claims' time.
	collectGarbage();
	let granted = 0;
	const durationMs = await bench.profiled(name, undefined, () =>
		timeMs(() => {
			for (let left = count; left > 0; left -= JOBS_PER_CLAIM) {
				granted += (claims.claim({ limit: Math.min(left, JOBS_PER_CLAIM) }) as Grant[]).length;
			}
		}),
	);
	checkCount('grants', granted, count);
	return perSecond(count, durationMs);
}
