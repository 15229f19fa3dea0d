/** The numbers that threads tell each other, grouped by who writes them. All are written under the lock. */
import type { SweepReport } from '../../../protocol/sweep.ts';
import type { Layout } from './layout.ts';

/** Written by the thread that leads, or takes over. */
const LEADER_CELLS = [
	/** Rises with each change of leader, which fences the one before. */
	'epoch',
	'thread',
	/** The monotonic time at which another thread may take over. */
	'until',
] as const;

/** Written by the journal, the pauses and claims. */
const GRANT_CELLS = [
	/** 1 once the leases of an earlier run are back. Nothing is granted before. */
	'leasesRestored',
	/** The read ticket of the pauses in force, and 0 until they have been read. Nothing is granted before. */
	'pausesTicket',
	'paused',
	/** Hosts with a rate get nothing before this monotonic time, because their last second's grants are forgotten. */
	'ratesKnownFrom',
	/** 1 if a claim has found nothing more to grant since the renderers were last woken. */
	'ranDry',
	'journalFlushes',
] as const;

/** Written by the sweeper. */
const SWEEP_CELLS = [
	/** 1 once memory has been compared with the whole due range. */
	'swept',
	/** 1 from the change feed's break until it is open again. */
	'feedDown',
	'refilling',
	/** Rows due by this time belong in memory. */
	'horizon',
	/** The first due time past the horizon. */
	'upcomingAt',
] as const;

/** Written by any thread that wants something of the leader. */
const REQUEST_CELLS = [
	/** Rises when this node may have gained rows that no event will tell of. */
	'resyncs',
	/** 1 while an operator wants this node's rows moved to its peers. */
	'drain',
	'lastSweep',
	'lastFullSweep',
	'lastAnsweredSweep',
] as const;

/** Written by the leader, for `status`. */
const TOTAL_CELLS = ['invalid', 'rowsScanned', 'audits', 'auditRepairs', 'rebuilds'] as const;

const REPORT_CELLS = ['finishedAt', 'scanned', 'due', 'truncated', 'floor', 'upcomingMinute', 'durationMs'] as const;

type Cells<Names extends readonly string[]> = Record<Names[number], number>;

export class SharedState {
	readonly leader: Cells<typeof LEADER_CELLS>;
	readonly grants: Cells<typeof GRANT_CELLS>;
	readonly sweep: Cells<typeof SWEEP_CELLS>;
	readonly requests: Cells<typeof REQUEST_CELLS>;
	readonly totals: Cells<typeof TOTAL_CELLS>;

	constructor(layout: Layout) {
		this.leader = layout.cells(LEADER_CELLS);
		this.grants = layout.cells(GRANT_CELLS);
		this.sweep = layout.cells(SWEEP_CELLS);
		this.requests = layout.cells(REQUEST_CELLS);
		this.totals = layout.cells(TOTAL_CELLS);
	}
}

export class SharedSweepReport {
	readonly #cells: Cells<typeof REPORT_CELLS>;

	constructor(layout: Layout) {
		this.#cells = layout.cells(REPORT_CELLS);
	}

	get floor(): number {
		return this.#cells.floor;
	}

	/** Null if none has been written. */
	read(): SweepReport | null {
		const { truncated, upcomingMinute, ...numbers } = this.#cells;
		if (numbers.finishedAt === 0) return null;
		const earliestUpcomingMinute = Number.isNaN(upcomingMinute) ? null : upcomingMinute;
		return { ...numbers, truncated: truncated === 1, earliestUpcomingMinute };
	}

	write({ truncated, earliestUpcomingMinute, ...numbers }: SweepReport): void {
		Object.assign(this.#cells, numbers, {
			truncated: Number(truncated),
			upcomingMinute: earliestUpcomingMinute ?? NaN,
		});
	}
}
