import type { Explanation } from '../../../protocol/explain.ts';
import type { Insight, QueueStatus } from '../../../protocol/status.ts';
import type { PageCount } from '../../../protocol/pages.ts';
import type { Occurrence } from '../../domain/row-snapshot.ts';
import type { Outcome } from '../../domain/row.ts';
import type { Weighting } from '../../domain/score.ts';
import type { IndexedCount } from '../shm/cells.ts';
import { NONE } from '../shm/layout.ts';
import type { TableCount } from '../shm/shared-memory.ts';
import { latenessOf, sampleReady, worstLateness } from '../stats/backlog.ts';
import type { Sample } from '../stats/history.ts';
import { countBlockedRows, surveyHosts } from '../stats/host-loads.ts';
import { STATUS_CLASSES, type CheckOutcome, type Flow, type MeterReadings } from '../stats/meters.ts';
import { readQueueStatus } from '../stats/node-status.ts';
import { leaseAndBlockOf, placeOf, type QueuePlace } from '../stats/row-position.ts';
import { MemoryApi } from './memory-api.ts';

export interface CountedResult {
	status: 'accepted' | 'duplicate' | 'stale';
	outcome?: Outcome;
	/** The id of the renderer, if its lease was still out. */
	holder?: number;
	renderMs?: number;
	check?: CheckOutcome;
	hadNoise?: boolean;
	isPassed?: boolean;
}

const LISTED_RENDERERS = 100;

type IndexedKind = 'parked' | 'failing';

/** Counters and surveys for `status`, `explain` and the metrics. None of them changes what is granted. */
export class StatsApi extends MemoryApi {
	status(): QueueStatus {
		return this.shm.locked((moment) => readQueueStatus(this.shm, moment));
	}

	flow(): Flow {
		return this.shm.locked(() => this.shm.meters.flow);
	}

	meters(): MeterReadings {
		return this.shm.locked(() => this.shm.meters.read());
	}

	countResults(results: readonly CountedResult[]): void {
		const { meters } = this.shm;
		this.shm.locked(() => {
			for (const { status, outcome, holder = NONE, renderMs, check, hadNoise, isPassed } of results) {
				if (status === 'accepted') meters.countResult(outcome!, holder, renderMs);
				else meters.totals[status]++;
				if (status === 'accepted' && check) meters.checks[check]++;
				if (check === 'unchanged' && hadNoise) meters.checks.savedByNoise++;
				if (check === 'unchanged' && isPassed) meters.checks.savedByCanaries++;
			}
		});
	}

	/** Whether one more check may be verified, so that at most `share` of the `unchanged` verdicts are. */
	takeVerification(share: number): boolean {
		const { meters } = this.shm;
		return this.shm.locked(() => {
			const isAllowed = meters.checks.verificationsAsked + 1 <= share * meters.checkTotals.unchanged;
			if (isAllowed) meters.checks.verificationsAsked++;
			return isAllowed;
		});
	}

	/** `route` is a place in the list of routes. It takes no lock. */
	countRequest(route: number, status: number): void {
		const { requests } = this.shm.meters;
		const place = route * STATUS_CLASSES.length + Math.floor(status / 100) - 2;
		if (place < requests.length) Atomics.add(requests, place, 1);
	}

	/** By class of status, such as `2xx`. */
	requestsTo(route: number): Record<string, number> {
		const counts = this.shm.meters.requests.subarray(route * STATUS_CLASSES.length);
		return Object.fromEntries(STATUS_CLASSES.map((name, index) => [name, counts[index] >>> 0]));
	}

	addTo(total: 'rowsScanned' | 'audits' | 'auditRepairs', count: number): void {
		this.shm.locked(() => (this.shm.state.totals[total] += count));
	}

	setInvalid(count: number): void {
		const { totals } = this.shm.state;
		if (totals.invalid !== count) this.shm.locked(() => (totals.invalid = count));
	}

	addSample(sample: Sample): void {
		this.shm.locked(() => this.shm.history.add(sample));
	}

	/** The samples of the last `durationMs`, oldest first. */
	samples(durationMs: number): Sample[] {
		return this.shm.locked(({ monotonic }) => this.shm.history.since(monotonic - durationMs));
	}

	/** How many cadences late the ready rows are, or about `limit` of them, and the latest of all. */
	lateness(limit: number, defaultInterval: number): { values: number[]; worst: number; isSampled: boolean } {
		const { set, clock } = this.shm;
		const now = clock.now();
		const values: number[] = [];
		const rowsPerValue = sampleReady(set, limit, (entry) => values.push(latenessOf(set, entry, defaultInterval, now)));
		return { values, worst: worstLateness(set, defaultInterval, now), isSampled: rowsPerValue !== 1 };
	}

	hosts(): Pick<Insight, 'hosts' | 'hostCounts'> {
		return surveyHosts(this.shm, this.shm.clock.monotonic());
	}

	/** The ready rows whose host is paused, held or down. */
	blockedRows(): number {
		return countBlockedRows(this.shm, this.shm.clock.monotonic());
	}

	/** The renderer counts as active for this long, and then as gone unless it is heard from again. */
	expectRenderer(name: string, forMs: number): void {
		this.shm.locked(({ monotonic }) => this.shm.meters.renderers.expect(name, forMs, monotonic));
	}

	/** The renderers that were seen last, by name. */
	renderers(): Pick<Insight, 'renderers' | 'rendererCounts'> {
		const { renderers } = this.shm.meters;
		const askedAt = this.shm.clock.monotonic();
		const known = Array.from({ length: renderers.count }, (_, index) => ({
			id: index + 1,
			seenAt: renderers.seenAt(index + 1),
		}));
		const active = known.filter(({ id }) => renderers.isActive(id, askedAt));
		const listed = known.toSorted((one, other) => other.seenAt - one.seenAt).slice(0, LISTED_RENDERERS);
		const latest = this.shm.locked(({ now, monotonic }) => listed.map(({ id }) => renderers.read(id, now, monotonic)));
		return {
			renderers: latest.toSorted((one, other) => (one.id < other.id ? -1 : 1)),
			rendererCounts: { known: known.length, active: active.length },
		};
	}

	leaseAndBlockOf(key: string, host: string): Pick<Explanation, 'lease' | 'blockedBy'> {
		return leaseAndBlockOf(this.shm, key, host);
	}

	placeOf(key: string, occurrence: Occurrence, weighting: Weighting): QueuePlace {
		return placeOf(this.shm, key, occurrence, weighting);
	}

	/** Undefined until the table has been counted. */
	tableCount(): TableCount | undefined {
		return this.shm.locked(() => this.shm.tableCount.read());
	}

	setTableCount(count: TableCount): void {
		this.shm.locked(() => this.shm.tableCount.write(count));
	}

	setPageCount(count: PageCount): void {
		this.shm.locked(() => this.shm.pageCount.write(count));
	}

	/** The last count of an index. `isStale` is true for one caller in each `gapMs`, who is then to count again. */
	indexedCount(kind: IndexedKind, gapMs: (count: number) => number): IndexedCount & { isStale: boolean } {
		const cells = this.shm.state[kind];
		return this.shm.locked(({ monotonic }) => {
			const isStale = monotonic >= cells.recountAt;
			if (isStale) cells.recountAt = monotonic + gapMs(cells.count);
			return { ...cells, isStale };
		});
	}

	/** `countedAt` is monotonic. A slow count does not replace one that began after it. */
	setIndexedCount(kind: IndexedKind, count: number, countedAt: number): void {
		const cells = this.shm.state[kind];
		this.shm.locked(() => {
			if (countedAt >= cells.countedAt) Object.assign(cells, { count, countedAt });
		});
	}
}
