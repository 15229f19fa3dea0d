import assert from 'node:assert/strict';
import type { Clock } from '../../ports/clock.ts';
import type { Options } from '../../../protocol/options.ts';
import type { AdaptiveStatus } from '../../../protocol/cadence.ts';
import type { PageCount } from '../../../protocol/pages.ts';
import type { SweepReport } from '../../../protocol/sweep.ts';
import type { Model } from '../../domain/cadence/policy.ts';
import { Notifier } from './notifier.ts';
import { SharedState } from './cells.ts';
import { History } from '../stats/history.ts';
import { Layout, Structure } from './layout.ts';
import { Lock } from './lock.ts';
import { Meters } from '../stats/meters.ts';
import { ReadStamps } from '../ready/read-stamps.ts';
import { ReadySet } from '../ready/ready-set.ts';
import { SharedClusterView } from './cluster-view.ts';
import { type Sizes } from './sizes.ts';
import { Spill } from '../ready/spill.ts';
import { SharedValue } from './shared-value.ts';
import { Sightings } from '../hosts/sightings.ts';

/** The part of the options that shapes what is in memory. */
export type Policy = Pick<Options, 'defaultInterval' | 'sitemapBoost' | 'hostLimits'> &
	Partial<Pick<Options, 'serving'>>;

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

export interface Moment {
	now: number;
	monotonic: number;
}

/** One thread's view of the SharedArrayBuffer. Apart from the notifiers, everything in it is changed inside `locked`. */
export class SharedMemory extends Structure {
	readonly sizes: Sizes;
	readonly lock = new Lock(this.layout);
	/** Notified when a waiting claim may find work. */
	readonly workNotifier: Notifier;
	/** Notified when the sweeper is wanted. */
	readonly sweeperNotifier: Notifier;
	/** Notified when a sweep that was asked for is done. */
	readonly sweepDoneNotifier: Notifier;
	/** Notified when rows have been written. */
	readonly writeNotifier: Notifier;
	/** Room that is kept for misses whose rows are being written. */
	readonly missReservations = this.layout.cells(['reserved', 'reservedAt']);
	readonly state = new SharedState(this.layout);
	readonly lastSweep = new SharedValue<SweepReport>(this.layout);
	readonly lastAskedSweep = new SharedValue<SweepReport>(this.layout);
	readonly lastAskedFullSweep = new SharedValue<SweepReport>(this.layout);
	readonly stamps: ReadStamps;
	readonly spill = new Spill(this.layout);
	readonly sightings: Sightings;
	readonly set: ReadySet;
	readonly cluster = new SharedClusterView(this.layout);
	readonly meters: Meters;
	readonly history = new History(this.layout);
	readonly tableCount = new SharedValue<TableCount>(this.layout);
	readonly pageCount = new SharedValue<PageCount>(this.layout);
	readonly outlook = new SharedValue<AdaptiveStatus>(this.layout);
	readonly steering = new SharedValue<Model>(this.layout);
	readonly clock: Clock;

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
		return new SharedMemory(new Layout(), sizes, clock).layout;
	}

	private constructor(layout: Layout, sizes: Sizes, clock: Clock) {
		super(layout);
		this.sizes = sizes;
		this.clock = clock;
		this.workNotifier = new Notifier(layout, clock);
		this.sweeperNotifier = new Notifier(layout, clock);
		this.sweepDoneNotifier = new Notifier(layout, clock);
		this.writeNotifier = new Notifier(layout, clock);
		this.stamps = new ReadStamps(layout, sizes.stamps);
		this.sightings = new Sightings(layout, sizes.stamps);
		this.set = new ReadySet(layout, sizes);
		this.meters = new Meters(layout, this.set);
	}

	get buffer(): SharedArrayBuffer {
		return this.layout.buffer as SharedArrayBuffer;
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
