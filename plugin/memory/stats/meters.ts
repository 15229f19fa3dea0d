import type { CheckTotals } from '../../../protocol/checks.ts';
import { SECOND_MS } from '../../../protocol/limits.ts';
import type { Outcome } from '../../domain/row.ts';
import { latenessOf } from './backlog.ts';
import { Histogram, type HistogramReading } from './histogram.ts';
import { NONE, Structure, type Layout } from '../shm/layout.ts';
import { REPORTED, RESERVATION, type LeaseWatcher } from '../leases/leases.ts';
import type { ReadySet } from '../ready/ready-set.ts';
import { MAX_RENDERERS, RendererRegistry } from './renderer-registry.ts';

const OUTCOMES = [
	'rendered',
	'unchanged',
	'redirected',
	'moved',
	'non-indexable',
	'failed',
	'expired',
	'released',
] as const;
const TOTALS = ['duplicate', 'stale', 'sweepsTruncated'] as const;
/** What a job's check came to. Only `unchanged` spared a render. */
const CHECK_OUTCOMES = ['unchanged', 'changed', 'verified', 'failedVerification'] as const;

export type CheckOutcome = (typeof CHECK_OUTCOMES)[number];

/** Running totals, from which the difference between two moments gives a rate. */
export interface Flow {
	grants: number;
	/** Results that closed their occurrence. */
	completed: number;
	/** Failed results and expired leases. */
	failed: number;
	timedRenders: number;
	renderSeconds: number;
}

export interface MeterReadings extends Record<(typeof TOTALS)[number], number> {
	grants: number;
	outcomes: Record<string, number>;
	sweepSeconds: HistogramReading;
	claimSeconds: HistogramReading;
	renderSeconds: HistogramReading;
	latenessAtGrant: HistogramReading;
}

const MAX_ROUTES = 64;
export const STATUS_CLASSES = ['2xx', '3xx', '4xx', '5xx'] as const;

/** What has happened since this buffer was made, over all threads. Written under the lock. */
export class Meters extends Structure implements LeaseWatcher {
	readonly renderers = new RendererRegistry(this.layout, MAX_RENDERERS + 1);
	readonly checks = this.layout.cells([...CHECK_OUTCOMES, 'verificationsAsked', 'savedByNoise', 'savedByCanaries']);
	readonly totals = this.layout.cells(TOTALS);
	readonly sweepSeconds = new Histogram(this.layout, [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60]);
	readonly claimSeconds = new Histogram(this.layout, [0.000_05, 0.000_25, 0.001, 0.005, 0.025, 0.1, 0.5, 2.5]);
	readonly renderSeconds = new Histogram(this.layout, [0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300]);
	readonly latenessAtGrant = new Histogram(this.layout, [0.001, 0.01, 0.05, 0.1, 0.25, 0.5, 1, 2, 5, 10]);
	/** When this thread's present step began. */
	monotonic = 0;
	/** By route and class of status. It needs no lock. */
	readonly requests = this.layout.i32(MAX_ROUTES * STATUS_CLASSES.length);
	readonly #ends = this.layout.cells(OUTCOMES);
	readonly #set: ReadySet;
	/** The claim that this thread is serving. A lease that opens at another time is restored or reserved, not granted. */
	#claim: { renderer: number; defaultInterval: number } | undefined;

	constructor(layout: Layout, set: ReadySet) {
		super(layout);
		this.#set = set;
		set.leases.watcher = this;
	}

	get flow(): Flow {
		const failed = this.#ends.failed + this.#ends.expired;
		return {
			grants: this.latenessAtGrant.count,
			completed: Object.values(this.#ends).reduce((sum, count) => sum + count) - failed - this.#ends.released,
			failed,
			timedRenders: this.renderSeconds.count,
			renderSeconds: this.renderSeconds.read().sum,
		};
	}

	read(): MeterReadings {
		return {
			...this.totals,
			grants: this.flow.grants,
			outcomes: { ...this.#ends },
			sweepSeconds: this.sweepSeconds.read(),
			claimSeconds: this.claimSeconds.read(),
			renderSeconds: this.renderSeconds.read(),
			latenessAtGrant: this.latenessAtGrant.read(),
		};
	}

	get checkTotals(): CheckTotals {
		const { unchanged: rendersAvoided, changed, failedVerification: failedVerifications } = this.checks;
		const verified = this.checks.verified + failedVerifications;
		const unchanged = rendersAvoided + verified;
		const saved = {
			rendersAvoided,
			savedByNoise: this.checks.savedByNoise,
			savedByCanaries: this.checks.savedByCanaries,
		};
		return { checked: unchanged + changed, unchanged, changed, ...saved, verified, failedVerifications };
	}

	/** Leases that open before `endClaim` are grants to this renderer. */
	beginClaim(worker: string | undefined, defaultInterval: number): void {
		this.#claim = {
			renderer: worker === undefined ? NONE : this.renderers.register(worker, this.monotonic),
			defaultInterval,
		};
	}

	endClaim(): void {
		this.#claim = undefined;
	}

	onOpened(lease: number): void {
		const { leases } = this.#set;
		const claim = this.#claim;
		this.renderers.leased[(leases.holder[lease] = claim?.renderer ?? NONE)]++;
		if (!claim) return;
		const entry = leases.entry[lease];
		this.latenessAtGrant.observe(latenessOf(this.#set, entry, claim.defaultInterval, leases.grantedAt[lease]));
	}

	/** The lease is now that of the claim's renderer. */
	onHandedOn(lease: number): void {
		this.renderers.leased[this.#set.leases.holder[lease]]--;
		this.onOpened(lease);
	}

	onClosing(lease: number): void {
		const { leases, queues } = this.#set;
		const holder = leases.holder[lease];
		this.renderers.leased[holder]--;
		if (leases.has(lease, REPORTED | RESERVATION)) return;
		const hasExpired = queues.timeOf(leases.entry[lease]) <= this.monotonic;
		this.#ends[hasExpired ? 'expired' : 'released']++;
		if (hasExpired) this.renderers.countEnd(holder, true, this.monotonic);
	}

	countResult(outcome: Outcome, holder: number, renderMs: number | undefined): void {
		this.#ends[outcome]++;
		this.renderers.countEnd(holder, outcome === 'failed', this.monotonic);
		this.renderers.noteSeen(holder, this.monotonic);
		if (renderMs !== undefined) this.renderSeconds.observe(renderMs / SECOND_MS);
	}
}
