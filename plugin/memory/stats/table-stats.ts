import { UNCHECKABLE_REASONS } from '../../../protocol/inputs.ts';
import type { PageCount } from '../../../protocol/pages.ts';
import type { Layout } from '../shm/layout.ts';

export const HOURS_AHEAD = 24;

export interface TableCount {
	/** A wall time. */
	countedAt: number;
	rows: number;
	/** The hosts on which most pages fail. */
	failingHosts: number;
	demandPerSecond: number;
	/** Renders that come due in each hour from `countedAt`. */
	hours: number[];
}

/** What takes too long to count during a request. Written under the lock. */
export class TableStats {
	readonly #totals: Omit<TableCount, 'hours'>;
	readonly #hours: Float64Array;
	/** `countedAt` is 0 before the first count. */
	readonly #pages: Omit<PageCount, 'uncheckable'>;
	readonly #uncheckable: PageCount['uncheckable'];
	readonly parked: IndexedCount;
	readonly failing: IndexedCount;

	constructor(layout: Layout) {
		this.#totals = layout.cells(['countedAt', 'rows', 'failingHosts', 'demandPerSecond']);
		this.#hours = layout.f64(HOURS_AHEAD);
		this.#pages = layout.cells(['countedAt', 'stored', 'orphaned', 'bytes', 'stale', 'suspect', 'checkable']);
		this.#uncheckable = layout.cells(UNCHECKABLE_REASONS);
		this.parked = layout.cells(COUNT_CELLS);
		this.failing = layout.cells(COUNT_CELLS);
	}

	read(): TableCount | undefined {
		return this.#totals.countedAt === 0 ? undefined : { ...this.#totals, hours: [...this.#hours] };
	}

	write({ hours, ...totals }: TableCount): void {
		Object.assign(this.#totals, totals);
		this.#hours.set(hours);
	}

	readPages(): PageCount | null {
		return this.#pages.countedAt === 0 ? null : { ...this.#pages, uncheckable: { ...this.#uncheckable } };
	}

	writePages({ uncheckable, ...totals }: PageCount): void {
		Object.assign(this.#pages, totals);
		Object.assign(this.#uncheckable, uncheckable);
	}
}

/** The times are monotonic. */
const COUNT_CELLS = ['count', 'countedAt', 'recountAt'] as const;

export type IndexedCount = Record<(typeof COUNT_CELLS)[number], number>;
