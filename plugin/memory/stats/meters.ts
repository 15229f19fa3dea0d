import { SECOND_MS } from '../../../protocol/limits.ts';
import type { Outcome } from '../../domain/row.ts';
import { latenessOf } from './backlog.ts';
import { CheckMeters } from './check-meters.ts';
import { Histogram, type HistogramReading } from './histogram.ts';
import { NONE, type Layout } from '../shm/layout.ts';
import { REPORTED, RESERVATION, type LeaseWatcher } from '../leases/leases.ts';
import type { ReadySet } from '../ready/ready-set.ts';
import { RendererRegistry } from './renderer-registry.ts';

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
export class Meters implements LeaseWatcher {
	readonly renderers: RendererRegistry;
	readonly checks: CheckMeters;
	readonly totals: Record<(typeof TOTALS)[number], number>;
	readonly sweepSeconds: Histogram;
	readonly claimSeconds: Histogram;
	readonly renderSeconds: Histogram;
	readonly latenessAtGrant: Histogram;
	/** When this thread's present step began. */
	monotonic = 0;
	/** By route and class of status. It needs no lock. */
	readonly requests: Int32Array;
	readonly #ends: Float64Array;
	readonly #set: ReadySet;
	/** The claim that this thread is serving. A lease that opens at another time is restored or reserved, not granted. */
	#claim: { renderer: number; defaultInterval: number } | undefined;

	constructor(layout: Layout, set: ReadySet) {
		this.renderers = new RendererRegistry(layout);
		this.checks = new CheckMeters(layout);
		this.totals = layout.cells(TOTALS);
		this.sweepSeconds = new Histogram(layout, [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60]);
		this.claimSeconds = new Histogram(layout, [0.000_05, 0.000_25, 0.001, 0.005, 0.025, 0.1, 0.5, 2.5]);
		this.renderSeconds = new Histogram(layout, [0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300]);
		this.latenessAtGrant = new Histogram(layout, [0.001, 0.01, 0.05, 0.1, 0.25, 0.5, 1, 2, 5, 10]);
		this.#ends = layout.f64(OUTCOMES.length);
		this.requests = layout.i32(MAX_ROUTES * STATUS_CLASSES.length);
		this.#set = set;
		set.leases.watcher = this;
	}

	get flow(): Flow {
		const failed = this.endsWith('failed') + this.endsWith('expired');
		return {
			grants: this.latenessAtGrant.count,
			completed: this.#ends.reduce((sum, count) => sum + count) - failed - this.endsWith('released'),
			failed,
			timedRenders: this.renderSeconds.count,
			renderSeconds: this.renderSeconds.read().sum,
		};
	}

	read(): MeterReadings {
		return {
			...this.totals,
			grants: this.flow.grants,
			outcomes: Object.fromEntries(OUTCOMES.map((outcome) => [outcome, this.endsWith(outcome)])),
			sweepSeconds: this.sweepSeconds.read(),
			claimSeconds: this.claimSeconds.read(),
			renderSeconds: this.renderSeconds.read(),
			latenessAtGrant: this.latenessAtGrant.read(),
		};
	}

	endsWith(outcome: Outcome): number {
		return this.#ends[OUTCOMES.indexOf(outcome)];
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
		this.#ends[OUTCOMES.indexOf(hasExpired ? 'expired' : 'released')]++;
		if (hasExpired) this.renderers.countEnd(holder, true, this.monotonic);
	}

	countResult(outcome: Outcome, holder: number, renderMs: number | undefined): void {
		this.#ends[OUTCOMES.indexOf(outcome)]++;
		this.renderers.countEnd(holder, outcome === 'failed', this.monotonic);
		this.renderers.noteSeen(holder, this.monotonic);
		if (renderMs !== undefined) this.renderSeconds.observe(renderMs / SECOND_MS);
	}
}
