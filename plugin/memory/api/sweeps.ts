import { SECOND_MS } from '../../../protocol/limits.ts';
import type { SweepReport } from '../../../protocol/sweep.ts';
import { scoreOf } from '../../domain/score.ts';
import { canGrantScheduled } from '../leases/granting.ts';
import { isFullOfBetterRows } from '../ready/eviction.ts';
import type { SpillWatermark } from '../ready/spill.ts';
import type { Notifier } from '../shm/notifier.ts';
import { MemoryApi } from './memory-api.ts';

/** How far the table has been read into memory, and the sweeps that other threads ask for. */
export class SweepsApi extends MemoryApi {
	/** Notified when the sweeper is wanted. */
	get wanted(): Notifier {
		return this.shm.sweeperNotifier;
	}

	/** Notified when a requested sweep is done. */
	get answered(): Notifier {
		return this.shm.sweepDoneNotifier;
	}

	/** Whether memory has been compared with the whole due range. */
	get isComplete(): boolean {
		return this.shm.state.sweep.swept === 1;
	}

	/** Rows due by this time belong in memory. */
	get horizon(): number {
		return this.shm.state.sweep.horizon;
	}

	/** Every row due by this time is in memory. */
	get coveredUntil(): number {
		return Math.min(this.shm.state.sweep.floor, this.shm.spill.watermark?.floor ?? Infinity);
	}

	/** Rises when this node may have gained rows that no event will tell of. */
	get resyncRequests(): number {
		return this.shm.state.requests.resyncs;
	}

	/** Returns the sweep's horizon. A full sweep may move it back, and any other only forward from `lastHorizon`. */
	begin(kind: 'incremental' | 'full' | 'resync', lastHorizon: number): number {
		const { state, stamps } = this.shm;
		return this.shm.locked(({ now }) => {
			if (kind === 'resync') state.sweep.swept = 0;
			if (kind === 'incremental') return (state.sweep.horizon = Math.max(now, lastHorizon));
			// A read that is under way may predate a change that went unseen, and reach memory after this sweep has checked it.
			stamps.overtakeAll();
			return (state.sweep.horizon = now);
		});
	}

	/** `upcomingAt` is the first due time past the horizon. It and `isComplete` count only if the sweep was not truncated. */
	finish(report: SweepReport, upcomingAt: number, isComplete: () => boolean): void {
		const { state, lastSweep, meters } = this.shm;
		this.shm.locked(() => {
			state.totals.rowsScanned += report.scanned;
			if (!report.truncated) state.sweep.upcomingAt = upcomingAt;
			if (!report.truncated && isComplete()) state.sweep.swept = 1;
			state.sweep.floor = report.floor;
			lastSweep.write(report);
			meters.sweepSeconds.observe(report.durationMs / SECOND_MS);
			if (report.truncated) meters.totals.sweepsTruncated++;
		});
	}

	/** Asks for a sweep that begins after this call. Returns the number of the request. */
	request(isFull: boolean): number {
		const { requests } = this.shm.state;
		const request = this.shm.locked(() => {
			requests.lastSweep++;
			if (isFull) requests.lastFullSweep = requests.lastSweep;
			return requests.lastSweep;
		});
		this.wanted.notify();
		return request;
	}

	/** Null until the request has been answered. */
	reportFor(request: number, isFull: boolean): SweepReport | null {
		const { state, lastAskedSweep, lastAskedFullSweep } = this.shm;
		const report = isFull ? lastAskedFullSweep : lastAskedSweep;
		return this.shm.locked(() => (state.requests.lastAnsweredSweep >= request ? (report.read() ?? null) : null));
	}

	/** The last request, if any is open. It is full if any open one is. */
	openRequest(): { request: number; isFull: boolean } | undefined {
		const { lastSweep, lastFullSweep, lastAnsweredSweep } = this.shm.locked(() => ({ ...this.shm.state.requests }));
		return lastSweep === lastAnsweredSweep
			? undefined
			: { request: lastSweep, isFull: lastFullSweep > lastAnsweredSweep };
	}

	/** Answers this request and all before it. */
	answer(request: number, isFull: boolean, report: SweepReport): void {
		const { state, lastAskedSweep, lastAskedFullSweep } = this.shm;
		this.shm.locked(() => {
			lastAskedSweep.write(report);
			if (isFull) lastAskedFullSweep.write(report);
			state.requests.lastAnsweredSweep = request;
		});
		this.answered.notify();
	}

	/** Undefined unless due rows were left out of a full memory. `starved` means that no scheduled row in memory can be granted. */
	spillState(): 'drained' | 'starved' | 'full' | undefined {
		const { spill, set, state } = this.shm;
		return this.shm.locked((moment) => {
			if (spill.watermark === undefined) return undefined;
			if (set.size <= spill.refillAtSize) return 'drained';
			return state.grants.paused === 0 && !canGrantScheduled(this.shm, moment) ? 'starved' : 'full';
		});
	}

	/** Takes the watermark, so that rows which are left out during the refill set a new one. */
	beginRefill(): SpillWatermark | undefined {
		const { spill, state } = this.shm;
		return this.shm.locked(() => {
			const { watermark } = spill;
			spill.clear();
			state.sweep.refilling = Number(watermark !== undefined);
			return watermark;
		});
	}

	/** Whether every row behind this watermark would only be left out again. */
	isFullOfBetterRows({ maxWeight, maxHeadStart, floor }: SpillWatermark): boolean {
		return this.shm.locked((moment) =>
			isFullOfBetterRows(this.shm, scoreOf(maxWeight, floor, moment.now, maxHeadStart), moment),
		);
	}

	endRefill(unread: SpillWatermark | undefined): void {
		const { spill, set, state } = this.shm;
		this.shm.locked(() => {
			if (unread) spill.note(unread, set.size);
			state.sweep.refilling = 0;
		});
	}
}
