import assert from 'node:assert/strict';
import type { Clock } from '../../ports/clock.ts';
import type { Options } from '../../../protocol/options.ts';
import { Notifier } from './notifier.ts';
import { SharedCadence } from './cadence.ts';
import { SharedState, SharedSweepReport } from './cells.ts';
import { History } from '../stats/history.ts';
import { Layout } from './layout.ts';
import { Lock } from './lock.ts';
import { Meters } from '../stats/meters.ts';
import { ReadStamps } from '../ready/read-stamps.ts';
import { ReadySet } from '../ready/ready-set.ts';
import { SharedClusterView } from './cluster-view.ts';
import { type Sizes } from './sizes.ts';
import { Spill } from '../ready/spill.ts';
import { TableStats } from '../stats/table-stats.ts';
import { Sightings } from '../hosts/sightings.ts';

/** The part of the options that shapes what is in memory. */
export type Policy = Pick<Options, 'defaultInterval' | 'sitemapBoost' | 'hostLimits'> &
	Partial<Pick<Options, 'serving'>>;

export interface Moment {
	now: number;
	monotonic: number;
}

/** One thread's view of the SharedArrayBuffer. Apart from the notifiers, everything in it is changed inside `locked`. */
export class SharedMemory {
	readonly sizes: Sizes;
	readonly lock: Lock;
	/** Notified when a waiting claim may find work. */
	readonly workNotifier: Notifier;
	/** Notified when the sweeper is wanted. */
	readonly sweeperNotifier: Notifier;
	/** Notified when a sweep that was asked for is done. */
	readonly sweepDoneNotifier: Notifier;
	/** Notified when rows have been written. */
	readonly writeNotifier: Notifier;
	/** Room that is kept for misses whose rows are being written. */
	readonly missReservations: Record<'reserved' | 'reservedAt', number>;
	readonly state: SharedState;
	readonly lastSweep: SharedSweepReport;
	readonly lastAskedSweep: SharedSweepReport;
	readonly lastAskedFullSweep: SharedSweepReport;
	readonly stamps: ReadStamps;
	readonly spill: Spill;
	readonly sightings: Sightings;
	readonly set: ReadySet;
	readonly cluster: SharedClusterView;
	readonly meters: Meters;
	readonly history: History;
	readonly table: TableStats;
	readonly cadence: SharedCadence;
	readonly clock: Clock;
	readonly #layout: Layout;

	/** Reserves the address space, and touches next to none of it. */
	static allocate(sizes: Sizes, clock: Clock): SharedMemory {
		const shm = SharedMemory.attach(new SharedArrayBuffer(SharedMemory.measure(sizes, clock).byteLength), sizes, clock);
		shm.state.sweep.upcomingAt = Infinity;
		return shm;
	}

	static attach(buffer: SharedArrayBuffer, sizes: Sizes, clock: Clock): SharedMemory {
		const layout = new Layout(buffer);
		const shm = new SharedMemory(layout, sizes, clock);
		assert.equal(layout.byteLength, buffer.byteLength, 'the buffer has another layout');
		return shm;
	}

	/** The layout of a buffer of these sizes, without the buffer. */
	static measure(sizes: Sizes, clock: Clock): Layout {
		return new SharedMemory(new Layout(), sizes, clock).#layout;
	}

	private constructor(layout: Layout, sizes: Sizes, clock: Clock) {
		this.#layout = layout;
		this.sizes = sizes;
		this.clock = clock;
		this.lock = new Lock(layout);
		this.workNotifier = new Notifier(layout, clock);
		this.sweeperNotifier = new Notifier(layout, clock);
		this.sweepDoneNotifier = new Notifier(layout, clock);
		this.writeNotifier = new Notifier(layout, clock);
		this.missReservations = layout.cells(['reserved', 'reservedAt']);
		this.state = new SharedState(layout);
		this.lastSweep = new SharedSweepReport(layout);
		this.lastAskedSweep = new SharedSweepReport(layout);
		this.lastAskedFullSweep = new SharedSweepReport(layout);
		this.stamps = new ReadStamps(layout, sizes.stamps);
		this.spill = new Spill(layout);
		this.sightings = new Sightings(layout, sizes.stamps);
		this.cluster = new SharedClusterView(layout);
		this.set = new ReadySet(layout, sizes);
		this.meters = new Meters(layout, this.set);
		this.history = new History(layout);
		this.table = new TableStats(layout);
		this.cadence = new SharedCadence(layout);
	}

	get buffer(): SharedArrayBuffer {
		return this.#layout.buffer as SharedArrayBuffer;
	}

	/** Runs one atomic step. The clocks are read inside the lock, so steps see time in the order in which they run. */
	locked<Result>(step: (moment: Moment) => Result): Result {
		this.lock.acquire();
		let result: Result;
		try {
			const moment = { now: this.clock.now(), monotonic: this.clock.monotonic() };
			this.meters.monotonic = moment.monotonic;
			result = step(moment);
		} catch (error) {
			this.lock.abandon();
			throw error;
		}
		this.lock.release();
		return result;
	}
}
