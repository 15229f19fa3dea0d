/** While the last canaries are out, each other job of their kind would be a render that a moment's wait may save. */
import { SECOND_MS } from '../../protocol/limits.ts';
import type { PageHead } from '../domain/page.ts';
import type { Holdings } from '../domain/standing.ts';
import type { Context } from '../sync/context.ts';
import { advanceTrials, canariesOf } from './canaries.ts';
import { factsOf, isOpen, readTrial, routeOf } from './trials.ts';

const [PAUSE_MS, MAX_PAUSES] = [100, 20];
/** A trial that is slower than this holds up no more claims. */
const YOUNG_MS = 30 * SECOND_MS;

/** Holds up a claim with these pages, unless somebody is waiting for one of them. */
export async function awaitCanaries(context: Context, holdings: readonly Holdings<PageHead>[]): Promise<void> {
	if (holdings.some(({ row }) => row?.requestedAt !== undefined)) return;
	const onePerKind = new Map(holdings.flatMap(({ page }) => (page?.kind ? [[page.kind.id, page] as const] : [])));
	let pauses = 0;
	for (const page of onePerKind.values()) {
		const { end, isClosed } = await routeOf(context, page);
		const { trials } = await factsOf(context, end);
		const trial = trials.findLast((one) => isOpen(one) && context.clock.now() - (one.seen?.at ?? 0) < YOUNG_MS);
		if (isClosed || !trial) continue;
		while (pauses < MAX_PAUSES && (await isWorthWaiting(context, trial.id))) {
			pauses++;
			await context.clock.sleep(PAUSE_MS);
		}
	}
}

async function isWorthWaiting(context: Context, id: string): Promise<boolean> {
	const { cluster, leases } = context.memory;
	const { pending } = await canariesOf(context, id);
	// If the last two ended at once on different nodes, neither has passed the trial.
	if (pending.length === 0) await advanceTrials(context, [id]);
	const trial = await readTrial(context, id, true);
	// A canary that is not out yet may need the very worker that would be held up.
	const areOut = cluster.onlyOwned(pending, ({ key }) => key).every(({ key }) => leases.view(key));
	return trial !== undefined && isOpen(trial) && pending.length > 0 && areOut;
}
