import type { DiskStatus } from '../../protocol/disk.ts';
import { messageOf, Unavailable } from '../../protocol/errors.ts';
import type { Disk, TransactionLog, Volume, WriteGuard, WriteKind } from '../ports/disk.ts';
import type { Context } from '../sync/context.ts';

/** Room for RocksDB to flush and compact. A small disk keeps a tenth of its size instead. */
const MAX_RESERVE_BYTES = 2e9;
/** The share of the reserve that each kind of write leaves free. Grants leave all of it, so that their results fit. */
const LEAVES_FREE: Record<WriteKind, number> = { add: 1 / 2, change: 1 / 4, remove: 1 / 8 };
const MEASURE_GAP_MS = 50;
/** Any other mark is one more than the count of failures at which its log was last found whole. */
const [UNCHECKED, BROKEN] = [0, -1];

type Measured = Volume & { reserveBytes: number };

/** Stops writes before the disk is full. If a log write fails anyway, nothing is acknowledged until that log is mended. */
export class DiskGuard implements WriteGuard {
	readonly #disk: Disk;
	readonly #context: Pick<Context, 'clock' | 'options'>;
	#volumes: Measured[] = [];
	#status: DiskStatus | undefined;
	#measuredAt = -Infinity;

	constructor(disk: Disk, context: Pick<Context, 'clock' | 'options'>) {
		this.#disk = disk;
		this.#context = context;
	}

	get status(): DiskStatus {
		const isRecent = this.#context.clock.monotonic() - this.#measuredAt < MEASURE_GAP_MS;
		return isRecent && this.#status?.writesStopped === false ? this.#status : this.#measure();
	}

	async write<Result>(database: string, kind: WriteKind, commit: () => Promise<Result>): Promise<Result> {
		this.#refuseUnlessRoom(kind, this.status);
		const log = this.#disk.logs.get(database);
		const result = await commit().catch((error: unknown) => {
			// RocksDB takes no more writes after an error of its own files, and not every version of it says so.
			if (log && messageOf(error).includes('IO error')) Atomics.store(log.mark, 0, BROKEN);
			this.#refuseUnlessRoom(kind, this.#measure());
			throw /ENOSPC|EDQUOT/.test(messageOf(error)) ? new Unavailable('The disk has no room for this write.') : error;
		});
		// Another thread's write may have failed just before this one, which then lies behind the gap.
		if (log && !isWhole(log)) this.assertDurable();
		return result;
	}

	assertDurable(): void {
		if (this.#brokenLogs().length > 0) this.#refuseUnlessRoom('remove', this.#measure());
	}

	async mend(): Promise<boolean> {
		// A flush that runs out of room would leave the database worse off.
		if (this.status.state === 'ok' || !this.#hasRoom('change')) return false;
		const broken = this.#brokenLogs();
		for (const log of broken) {
			const failures = await log.checkpoint();
			// A thread that stalled meanwhile must not replace the mark of a later mending.
			if (log.isReplayable() && failures === log.countFailures()) Atomics.store(log.mark, 0, failures + 1);
		}
		for (const log of this.#disk.logs.values()) await log.shorten();
		return broken.length > 0;
	}

	#brokenLogs(): TransactionLog[] {
		return [...this.#disk.logs.values()].filter((log) => !isWhole(log));
	}

	#hasRoom(kind: WriteKind): boolean {
		const needed = this.#volumes.filter(({ hasDatabase }) => hasDatabase || kind === 'add');
		return needed.every(({ freeBytes, reserveBytes }) => freeBytes >= reserveBytes * LEAVES_FREE[kind]);
	}

	#refuseUnlessRoom(kind: WriteKind, { state, writesStopped, problem }: DiskStatus): void {
		if (state === 'failed' || (writesStopped && !this.#hasRoom(kind))) throw new Unavailable(problem!);
	}

	#measure(): DiskStatus {
		const { clock, options } = this.#context;
		this.#measuredAt = clock.monotonic();
		const volumes = this.#disk.measure().map((volume) => ({
			...volume,
			reserveBytes: options().diskReserve ?? Math.min(MAX_RESERVE_BYTES, Math.ceil(volume.totalBytes / 10)),
		}));
		this.#volumes = volumes.toSorted((a, b) => a.freeBytes * b.reserveBytes - b.freeBytes * a.reserveBytes);
		const { path, freeBytes, reserveBytes } = this.#volumes.find(isLow) ?? this.#volumes[0];
		let state: DiskStatus['state'] = volumes.some(isLow) ? 'low' : 'ok';
		if (freeBytes < reserveBytes) state = 'full';
		if (this.#brokenLogs().length > 0) state = 'failed';
		const writesStopped = state === 'failed' || !this.#hasRoom('add');
		const problem = state === 'ok' ? null : problemOf(state, writesStopped, roomOf(freeBytes, reserveBytes));
		return (this.#status = { state, writesStopped, path, freeBytes, reserveBytes, problem });
	}
}

function isLow({ freeBytes, totalBytes, reserveBytes }: Measured): boolean {
	return freeBytes < Math.max(2 * reserveBytes, totalBytes / 20);
}

/** A gap outlives a crash, so the first look in a process reads the log. After that the count of failures tells. */
function isWhole(log: TransactionLog): boolean {
	const { mark } = log;
	if (Atomics.load(mark, 0) === UNCHECKED) Atomics.compareExchange(mark, 0, UNCHECKED, log.isReplayable() ? 1 : BROKEN);
	return Atomics.load(mark, 0) === log.countFailures() + 1;
}

function problemOf(state: Exclude<DiskStatus['state'], 'ok'>, writesStopped: boolean, room: string): string {
	return {
		low: `The disk is low: it has ${room}.`,
		full: `The disk is nearly full, so ${writesStopped ? 'writes are' : 'rendering is'} stopped: it has ${room}.`,
		failed: `A write to the disk failed, so writes are stopped: it has ${room}. If this lasts once there is room, restart Harper.`,
	}[state];
}

function roomOf(freeBytes: number, reserveBytes: number): string {
	return `${sayMegabytes(freeBytes)} free, and its reserve is ${sayMegabytes(reserveBytes)}`;
}

function sayMegabytes(bytes: number): string {
	return `${Math.floor(bytes / 1e6).toLocaleString('en-US')} MB`;
}
