/** The numbers that threads tell each other, grouped by who writes them. All are written under the lock. */
import { Structure } from './layout.ts';

/** The last count of an index. The times are monotonic. */
const COUNT_CELLS = ['count', 'countedAt', 'recountAt'] as const;

export type IndexedCount = Record<(typeof COUNT_CELLS)[number], number>;

export class SharedState extends Structure {
	/** Written by the thread that leads, or takes over. */
	readonly leader = this.layout.cells([
		/** Rises with each change of leader, which fences the one before. */
		'epoch',
		'thread',
		/** The monotonic time at which another thread may take over. */
		'until',
	]);

	/** Written by the journal, the pauses and claims. */
	readonly grants = this.layout.cells([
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
	]);

	/** Written by the sweeper. */
	readonly sweep = this.layout.cells([
		/** 1 once memory has been compared with the whole due range. */
		'swept',
		/** 1 from the change feed's break until it is open again. */
		'feedDown',
		'refilling',
		/** Rows due by this time belong in memory. */
		'horizon',
		/** The first due time past the horizon. */
		'upcomingAt',
		/** Where the next sweep starts. */
		'floor',
	]);

	/** Written by any thread that wants something of the leader. */
	readonly requests = this.layout.cells([
		/** Rises when this node may have gained rows that no event will tell of. */
		'resyncs',
		/** 1 while an operator wants this node's rows moved to its peers. */
		'drain',
		'lastSweep',
		'lastFullSweep',
		'lastAnsweredSweep',
	]);

	/** Written by the leader, for `status`. */
	readonly totals = this.layout.cells(['invalid', 'rowsScanned', 'audits', 'auditRepairs', 'rebuilds']);

	/** Any thread adds to `charges`, and the leader writes the rest. */
	readonly budget = this.layout.cells(['isOverdrawn', 'charges']);

	readonly parked = this.layout.cells(COUNT_CELLS);
	readonly failing = this.layout.cells(COUNT_CELLS);
}
