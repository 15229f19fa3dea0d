import type { Clock } from '../core/clock.ts';
import type { Options } from '../core/options.ts';
import { Bell } from './bell.ts';
import { layOutBoard, layOutReport, type Board, type ReportCells } from './board.ts';
import { History } from './history.ts';
import { Layout } from './layout.ts';
import { Lock } from './lock.ts';
import { Meters } from './meters.ts';
import { ReadStamps } from './read-stamps.ts';
import { ReadySet } from './ready-set.ts';
import { SharedView } from './shared-view.ts';
import { LAYOUT_VERSION, type Sizes } from './sizes.ts';
import { Spill } from './spill.ts';
import { TableFacts } from './table-facts.ts';

/** The part of the options that shapes what is in memory. */
export type Policy = Pick<Options, 'defaultInterval' | 'sitemapBoost' | 'hostLimits'>;

export interface Moment {
	now: number;
	steady: number;
}

/** One thread's view of the SharedArrayBuffer. Apart from the bells, everything in it is changed inside `locked`. */
export class Memory {
	readonly buffer: SharedArrayBuffer | undefined;
	readonly sizes: Sizes;
	readonly lock: Lock;
	/** Rings when a waiting claim may find work. */
	readonly workBell: Bell;
	/** Rings when the sweeper is wanted. */
	readonly sweeperBell: Bell;
	/** Rings when a sweep that was asked for is done. */
	readonly answerBell: Bell;
	readonly board: Board;
	readonly lastSweep: ReportCells;
	readonly lastAskedSweep: ReportCells;
	readonly lastAskedFullSweep: ReportCells;
	readonly stamps: ReadStamps;
	readonly spill: Spill;
	readonly set: ReadySet;
	readonly cluster: SharedView;
	readonly meters: Meters;
	readonly history: History;
	readonly facts: TableFacts;
	readonly #version: Int32Array;
	readonly #byteLength: number;
	readonly #clock: Clock;

	/** Reserves the address space, and touches next to none of it. */
	static allocate(sizes: Sizes, clock: Clock): Memory {
		const buffer = new SharedArrayBuffer(new Memory(undefined, sizes, clock).#byteLength);
		const memory = new Memory(buffer, sizes, clock);
		memory.#version[0] = LAYOUT_VERSION;
		memory.board.upcomingAt = Infinity;
		return memory;
	}

	static attach(buffer: SharedArrayBuffer, sizes: Sizes, clock: Clock): Memory {
		const [version] = new Int32Array(buffer, 0, 1);
		if (version !== LAYOUT_VERSION) throw new Error(`shared memory has layout ${version}, not ${LAYOUT_VERSION}`);
		return new Memory(buffer, sizes, clock);
	}

	private constructor(buffer: SharedArrayBuffer | undefined, sizes: Sizes, clock: Clock) {
		const layout = new Layout(buffer);
		this.buffer = buffer;
		this.sizes = sizes;
		this.#clock = clock;
		this.#version = layout.i32(1);
		this.lock = new Lock(layout);
		this.workBell = new Bell(layout);
		this.sweeperBell = new Bell(layout);
		this.answerBell = new Bell(layout);
		this.board = layOutBoard(layout);
		this.lastSweep = layOutReport(layout);
		this.lastAskedSweep = layOutReport(layout);
		this.lastAskedFullSweep = layOutReport(layout);
		this.stamps = new ReadStamps(layout, sizes.stamps);
		this.spill = new Spill(layout);
		this.cluster = new SharedView(layout);
		this.set = new ReadySet(layout, sizes);
		this.meters = new Meters(layout, this.set);
		this.history = new History(layout);
		this.facts = new TableFacts(layout);
		this.#byteLength = layout.byteLength;
	}

	/** Runs one atomic step. The clocks are read inside the lock, so steps see time in the order in which they run. */
	locked<Result>(step: (moment: Moment) => Result): Result {
		this.lock.acquire();
		let result: Result;
		try {
			const moment = { now: this.#clock.now(), steady: this.#clock.steady() };
			this.meters.steady = moment.steady;
			result = step(moment);
		} catch (error) {
			this.lock.abandon();
			throw error;
		}
		this.lock.release();
		return result;
	}
}
