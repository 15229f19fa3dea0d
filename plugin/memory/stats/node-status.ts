import type { QueueStatus } from '../../../protocol/status.ts';
import { minuteOf } from '../../domain/slots.ts';
import { isRestored } from '../leases/granting.ts';
import { LEASED, READY, RETRYING } from '../ready/entries.ts';
import type { Moment, SharedMemory } from '../shm/shared-memory.ts';

/** It runs inside `shm.locked`. */
export function readQueueStatus(shm: SharedMemory, { now, monotonic }: Moment): QueueStatus {
	const { state, set, spill } = shm;
	set.catchUp(now, monotonic);
	const spilled = spill.watermark !== undefined || state.sweep.refilling === 1;
	const spilledRetryAt = spill.watermark?.retryAt ?? Infinity;
	const retryAt = Math.min(set.queues.firstTime(set.retryQueue), spilledRetryAt > now ? spilledRetryAt : Infinity);
	return {
		status: statusOf(shm, spilled),
		earliestUpcomingMinute: minuteOf(Math.min(state.sweep.upcomingAt, retryAt)),
		ranked: state.sweep.swept === 1 && !spilled,
		spilled,
		feed: state.sweep.feedDown === 1 ? 'down' : 'up',
		due: set.counts[READY],
		leased: set.counts[LEASED],
		retrying: set.counts[RETRYING],
		...state.totals,
		pages: shm.pageCount.read() ?? null,
		checks: shm.meters.checkTotals,
		lastSweep: shm.lastSweep.read() ?? null,
		sweeper: { thread: state.leader.thread, epoch: state.leader.epoch },
	};
}

function statusOf(shm: SharedMemory, isSpilled: boolean): QueueStatus['status'] {
	const { state, set } = shm;
	if (!isRestored(shm) || !shm.cluster.isOwner) return 'unready';
	if (state.grants.paused === 1) return 'paused';
	if (set.counts[READY] + set.counts[LEASED] > 0 || isSpilled) return 'queued';
	return state.sweep.swept === 1 && state.sweep.feedDown === 0 ? 'empty' : 'unready';
}
