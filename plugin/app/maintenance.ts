import { BudgetKeeper } from '../cadence/budget-keeper.ts';
import { restoreConfigured } from '../cadence/move-rows.ts';
import { ChangeApplier } from '../changes/applier.ts';
import { Indexer } from '../changes/indexer.ts';
import { retireChanges } from '../changes/retire.ts';
import { StatusPublisher } from '../status/status-publisher.ts';
import { countTable } from '../status/table-stats.ts';
import { MetricsSampler } from '../status/metrics-sampler.ts';
import { countPages } from '../pages/count-pages.ts';
import { InvalidationWalks } from '../invalidation/walks.ts';
import { expireLeases } from '../jobs/leases.ts';
import { loadPauses } from '../jobs/pauses.ts';
import { RuleEdits } from '../schedule/rule-edits.ts';
import { dropEndedVerdicts, dropOrphanHits } from '../serving/cleanup.ts';
import { forgetDiscovered } from '../serving/discovered.ts';
import { SitemapRefresher } from '../sitemaps/refresher.ts';
import { audit } from '../sweep/audit.ts';
import { Feed } from '../sweep/feed.ts';
import { InvalidRows } from '../sweep/invalid-rows.ts';
import { Refill } from '../sweep/refill.ts';
import { Sweeper } from '../sweep/sweeper.ts';
import type { Context } from '../sync/context.ts';
import { Journal } from '../sync/journal.ts';
import { Judge } from '../accidents/judge.ts';
import { Recall } from '../deploys/recall.ts';
import { HeldPages } from '../history/held-pages.ts';

/** The longest sleep of a service that watches the clock or memory for its cue. */
const TICK_MS = 50;
/** A pause made through this node takes effect at once. This is for those of other nodes. */
const PAUSES_GAP_MS = 500;
const DISK_GAP_MS = 250;
const RESTORE_POLL_MS = 5;
const IDLE_MS = 1000;

/** One pass of a service. It resolves to how long to sleep before the next. */
export type Pass = () => Promise<number>;

/** The list of the leader's services, as passes that a loop, a test or the simulator can run. */
export function maintenancePasses(
	context: Context,
	signal: AbortSignal,
	wake: (service: string) => void,
): Record<string, Pass> {
	const { memory, clock } = context;
	const invalidRows = new InvalidRows(context);
	const sweeper = new Sweeper(context, invalidRows);
	const refill = new Refill(context);
	const feed = new Feed(context, sweeper, invalidRows, () => wake('feed'));
	const journal = new Journal(context);
	const publisher = new StatusPublisher(context);
	const sampler = new MetricsSampler(context);
	const refresher = new SitemapRefresher(context, signal);
	const invalidationWalks = new InvalidationWalks(context);
	const indexer = new Indexer(context);
	const changeApplier = new ChangeApplier(context, indexer);
	const ruleEdits = new RuleEdits(context, () => sweeper.resync());
	const budgetKeeper = new BudgetKeeper(context, signal, () => wake('tableStats'));
	const judge = new Judge(context);
	const heldPages = new HeldPages(context);
	const recall = new Recall(context);
	const onceSwept =
		(pass: Pass): Pass =>
		async () =>
			memory.sweeps.isComplete ? pass() : TICK_MS;
	const whileServing = (pass: Pass): Pass => onceSwept(async () => (context.options().serving ? pass() : IDLE_MS));
	signal.addEventListener('abort', () => feed.close());

	async function follow(): Promise<number> {
		await feed.open();
		if (signal.aborted) feed.close();
		await feed.drain();
		if (sweeper.idleForMs < TICK_MS) wake('sweep');
		return IDLE_MS;
	}

	async function sweep(): Promise<number> {
		// Subscribe first, then sweep: a write between the two would be seen by neither.
		if (!feed.isOpen) return TICK_MS;
		// Nothing can be granted until the leases are back, so a long sweep must not get in their way.
		if (!memory.leases.isReady) return RESTORE_POLL_MS;
		const asked = memory.sweeps.openRequest();
		if (asked) memory.sweeps.answer(asked.request, asked.isFull, await sweeper.sweep(asked.isFull, signal));
		else if (sweeper.idleForMs <= 0) await sweeper.sweep(false, signal);
		if (!memory.sweeps.isComplete || !refill.isWanted) return Math.min(TICK_MS, sweeper.idleForMs);
		await refill.run(signal);
		return 0;
	}

	let auditedAt: number | undefined;
	async function auditWhenDue(): Promise<number> {
		const { auditInterval } = context.options();
		auditedAt ??= clock.monotonic();
		const untilNextMs = auditInterval === 0 ? Infinity : auditedAt + auditInterval - clock.monotonic();
		if (untilNextMs > 0) return Math.min(IDLE_MS, untilNextMs);
		await audit(context, feed, signal);
		auditedAt = clock.monotonic();
		return 0;
	}

	return {
		feed: follow,
		disk: async () => {
			if (await context.disk?.mend()) sweeper.resync();
			return DISK_GAP_MS;
		},
		sweep,
		journal: () => journal.pass(),
		expiry: async () => ((await expireLeases(context)) ? 0 : TICK_MS),
		pauses: () => loadPauses(context).then(() => PAUSES_GAP_MS),
		report: () => publisher.report().then(() => TICK_MS),
		sample: async () => sampler.take(),
		sitemaps: () => refresher.pass(),
		invalidations: async () => (memory.leases.isReady ? invalidationWalks.pass() : TICK_MS),
		inputIndex: () => indexer.pass(),
		changes: async () => (memory.leases.isReady ? changeApplier.pass() : TICK_MS),
		changeCleanup: () => retireChanges(context),
		rules: () => ruleEdits.pass(),
		audit: onceSwept(auditWhenDue),
		tableStats: onceSwept(() =>
			countTable(context, signal, async (page) => {
				await invalidRows.inspectPage(page);
				await restoreConfigured(context, page);
			}),
		),
		cadenceSurvey: onceSwept(() => budgetKeeper.surveyor.pass()),
		budget: () => budgetKeeper.pass(),
		accidents: onceSwept(() => judge.pass()),
		heldPages: onceSwept(() => heldPages.pass()),
		recall: onceSwept(() => recall.pass()),
		pageCount: onceSwept(() => countPages(context, signal)),
		discovered: whileServing(() => forgetDiscovered(context, signal)),
		verdictCleanup: onceSwept(() => dropEndedVerdicts(context, signal)),
		hitCleanup: whileServing(() => dropOrphanHits(context, signal)),
	};
}
