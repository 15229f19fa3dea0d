import { BudgetKeeper } from '../cadence/budget-keeper.ts';
import { restoreConfigured } from '../cadence/move-rows.ts';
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
import { answerSweepRequests } from '../sweep/requests.ts';
import { Sweeper } from '../sweep/sweeper.ts';
import type { Context } from '../sync/context.ts';
import { Journal } from '../sync/journal.ts';
import type { Writer } from '../sync/writer.ts';
import { Judge } from '../accidents/judge.ts';

/** The longest sleep of a service that watches the clock or memory for its cue. */
const TICK_MS = 50;
/** Well inside the second of grants that a crash may forget. */
const JOURNAL_GAP_MS = 200;
/** A pause made through this node takes effect at once. This is for those of other nodes. */
const PAUSES_GAP_MS = 500;
const DISK_GAP_MS = 250;
const RESTORE_POLL_MS = 5;
const IDLE_MS = 1000;
const CLOCK_STEP_MS = 1000;

/** One pass of a service. It resolves to how long to sleep before the next. */
export type Pass = () => Promise<number>;

/** The list of the leader's services, as passes that a loop, a test or the simulator can run. */
export class Maintenance {
	readonly passes: Record<string, Pass>;
	readonly #context: Context;
	readonly #signal: AbortSignal;
	readonly #wake: (service: string) => void;
	readonly #invalidRows: InvalidRows;
	readonly #sweeper: Sweeper;
	readonly #refill: Refill;
	readonly #feed: Feed;
	readonly #journal: Journal;
	#isJournalOpen = false;
	#clockOffset: number | undefined;
	#auditedAt: number | undefined;

	constructor(context: Context, writer: Writer, signal: AbortSignal, wake: (service: string) => void) {
		this.#context = context;
		this.#signal = signal;
		this.#wake = wake;
		this.#invalidRows = new InvalidRows(context, writer);
		this.#sweeper = new Sweeper(context, this.#invalidRows);
		this.#refill = new Refill(context);
		this.#feed = new Feed(context, this.#sweeper, this.#invalidRows, () => wake('feed'));
		this.#journal = new Journal(context);
		const publisher = new StatusPublisher(context);
		const sampler = new MetricsSampler(context);
		const refresher = new SitemapRefresher(context, writer, signal);
		const invalidationWalks = new InvalidationWalks(context, writer);
		const ruleEdits = new RuleEdits(context, writer, () => this.#sweeper.resync());
		const budgetKeeper = new BudgetKeeper(context, writer, signal, () => wake('tableStats'));
		const judge = new Judge({ context, writer });
		const onceSwept =
			(pass: Pass): Pass =>
			async () =>
				context.memory.sweeps.isComplete ? pass() : TICK_MS;
		const whileServing = (pass: Pass): Pass => onceSwept(async () => (context.options().serving ? pass() : IDLE_MS));
		signal.addEventListener('abort', () => this.#feed.close());
		this.passes = {
			feed: () => this.#follow(),
			disk: async () => {
				if (await context.disk?.mend()) this.#sweeper.resync();
				return DISK_GAP_MS;
			},
			sweep: () => this.#sweep(),
			journal: () => this.#saveLeases(),
			expiry: async () => ((await expireLeases(context, writer)) ? 0 : TICK_MS),
			pauses: () => loadPauses(context).then(() => PAUSES_GAP_MS),
			report: () => publisher.report().then(() => TICK_MS),
			sample: async () => sampler.take(),
			sitemaps: () => refresher.pass(),
			invalidations: async () => (context.memory.leases.isReady ? invalidationWalks.pass() : TICK_MS),
			rules: () => ruleEdits.pass(),
			audit: onceSwept(() => this.#audit()),
			tableStats: onceSwept(() =>
				countTable(context, signal, async (page) => {
					await this.#invalidRows.inspectPage(page);
					await restoreConfigured(context, writer, page);
				}),
			),
			cadenceSurvey: onceSwept(() => budgetKeeper.surveyor.pass()),
			budget: () => budgetKeeper.pass(),
			accidents: onceSwept(() => judge.pass()),
			pageCount: onceSwept(() => countPages(context, signal)),
			discovered: whileServing(() => forgetDiscovered(context, writer, signal)),
			verdictCleanup: onceSwept(() => dropEndedVerdicts(context, writer, signal)),
			hitCleanup: whileServing(() => dropOrphanHits(context, signal)),
		};
	}

	async #follow(): Promise<number> {
		await this.#feed.open();
		if (this.#signal.aborted) this.#feed.close();
		await this.#feed.drain();
		if (this.#sweeper.idleForMs < TICK_MS) this.#wake('sweep');
		return IDLE_MS;
	}

	async #sweep(): Promise<number> {
		// Subscribe first, then sweep: a write between the two would be seen by neither.
		if (!this.#feed.isOpen) return TICK_MS;
		// Nothing can be granted until the leases are back, so a long sweep must not get in their way.
		if (!this.#context.memory.leases.isReady) return RESTORE_POLL_MS;
		const sweeper = this.#sweeper;
		const wasAsked = await answerSweepRequests(this.#context, (isFull) => sweeper.sweep(isFull, this.#signal));
		if (!wasAsked && sweeper.idleForMs <= 0) await sweeper.sweep(false, this.#signal);
		if (!this.#context.memory.sweeps.isComplete || !this.#refill.isWanted) return Math.min(TICK_MS, sweeper.idleForMs);
		await this.#refill.run(this.#signal);
		return 0;
	}

	async #saveLeases(): Promise<number> {
		const { clock } = this.#context;
		if (!this.#isJournalOpen) await this.#journal.open();
		this.#isJournalOpen = true;
		const offset = clock.now() - clock.monotonic();
		if (Math.abs(offset - (this.#clockOffset ?? offset)) > CLOCK_STEP_MS) this.#journal.rewriteSoon();
		this.#clockOffset = offset;
		await this.#journal.flush();
		return JOURNAL_GAP_MS;
	}

	async #audit(): Promise<number> {
		const { clock, options } = this.#context;
		const { auditInterval } = options();
		this.#auditedAt ??= clock.monotonic();
		const untilNextMs = auditInterval === 0 ? Infinity : this.#auditedAt + auditInterval - clock.monotonic();
		if (untilNextMs > 0) return Math.min(IDLE_MS, untilNextMs);
		await audit(this.#context, this.#feed, this.#signal);
		this.#auditedAt = clock.monotonic();
		return 0;
	}
}
