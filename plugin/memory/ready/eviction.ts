/** Keeps the best rows when memory is full. Every function here runs inside `shm.locked`. */
import { mixBits } from '../../../protocol/hash.ts';
import { URGENT } from '../../domain/score.ts';
import { READY, RETRYING } from './entries.ts';
import { NONE } from '../shm/layout.ts';
import type { SharedMemory, Moment } from '../shm/shared-memory.ts';

/** A group, and how much its last row deserves its place. */
interface GroupRank {
	group: number;
	isOpen: boolean;
	isRequest: boolean;
	/** For a render-now row, its age. */
	score: number;
}

/** Past this many groups, eviction judges a sample of them, so that it holds the lock for a millisecond or so. */
const MAX_JUDGED_GROUPS = 1024;

/**
 * Leaves rows out until memory is within its bounds: first retries, then rows of shut hosts, then the lowest scores.
 * Render-now rows keep no more room than scheduled rows do. Misses stay, because their limit is held by counting them here.
 */
export function evictOverflow(shm: SharedMemory, moment: Moment): void {
	if (!hasTooManyRows(shm) && !hasTooManyGroups(shm)) return;
	const { set } = shm;
	set.catchUp(moment.now, moment.monotonic);
	while (hasTooManyRows(shm) && canEvictLast(shm, set.retryQueue)) evict(shm, set.queues.last[set.retryQueue]);
	if (hasTooManyRows(shm)) evictWorstRows(shm, moment);
	if (hasTooManyGroups(shm)) evictWorstGroups(shm, moment);
}

/** Whether a row with this score would only be left out again. */
export function isFullOfBetterRows(shm: SharedMemory, score: number, moment: Moment): boolean {
	const { set, sizes } = shm;
	if (set.size < sizes.ready || canEvictLast(shm, set.retryQueue) || hasTooManyRequests(shm)) return false;
	return rankGroups(shm, moment).every(
		(rank) => rank.isOpen && (rank.isRequest ? score < URGENT : rank.score >= score),
	);
}

function hasTooManyRows({ set, sizes }: SharedMemory): boolean {
	return set.size > sizes.ready || set.entries.keys.isCrowded;
}

function hasTooManyRequests({ set }: SharedMemory): boolean {
	const [requests, misses] = set.urgentCounts;
	return requests > 0 && 2 * requests >= set.counts[READY] - misses;
}

function hasTooManyGroups({ set, sizes }: SharedMemory): boolean {
	return set.groups.ids.inUse > sizes.groups;
}

function canEvictLast({ set: { queues, entries, groups } }: SharedMemory, queue: number): boolean {
	const entry = queues.last[queue];
	return entry !== NONE && groups.isMiss[entries.group[entry]] === 0;
}

function evictWorstRows(shm: SharedMemory, moment: Moment): void {
	const { queues } = shm.set;
	const worstLast = rankGroups(shm, moment).toSorted(bestFirst);
	while (hasTooManyRows(shm) && worstLast.length > 0) {
		const group = takeWorst(worstLast, hasTooManyRequests(shm));
		const isLastRow = queues.first[group] === queues.last[group];
		evict(shm, queues.last[group]);
		if (isLastRow) continue;
		const rank = rankOf(shm, group, moment);
		worstLast.splice(worstLast.findLastIndex((other) => bestFirst(other, rank) <= 0) + 1, 0, rank);
	}
}

function takeWorst(worstLast: GroupRank[], prefersRequest: boolean): number {
	return worstLast.splice(prefersRequest ? worstLast.findLastIndex(({ isRequest }) => isRequest) : -1, 1)[0].group;
}

/** A group is freed only with all of its rows, so of the scheduled groups only the smaller half are candidates. */
function evictWorstGroups(shm: SharedMemory, moment: Moment): void {
	const { set, sizes } = shm;
	const { groups, queues } = set;
	for (let left = sizes.batch; left > 0 && hasTooManyGroups(shm) && canEvictLast(shm, set.retryQueue); left--) {
		evict(shm, queues.last[set.retryQueue]);
	}
	const sample = sampleIds(groups.ids.highest, moment).filter((group) => canEvictLast(shm, group));
	const medianSize = Int32Array.from(sample, (group) => groups.members[group]).toSorted()[sample.length >> 1];
	const worstLast = sample
		.filter((group) => groups.members[group] <= medianSize || groups.weight[group] === URGENT)
		.map((group) => rankOf(shm, group, moment))
		.toSorted(bestFirst);
	while (hasTooManyGroups(shm) && worstLast.length > 0) {
		const group = takeWorst(worstLast, 2 * worstLast.filter(({ isRequest }) => isRequest).length > worstLast.length);
		while (queues.last[group] !== NONE) evict(shm, queues.last[group]);
	}
}

function evict({ set, spill }: SharedMemory, entry: number): void {
	const { entries } = set;
	const watermark = {
		floor: entries.dueAt[entry],
		maxWeight: set.groups.weight[entries.group[entry]],
		maxHeadStart: entries.headStart[entry],
		retryAt: entries.state[entry] === RETRYING ? set.queues.timeOf(entry) : Infinity,
	};
	set.remove(entry);
	spill.note(watermark, set.size);
}

/** The sample is drawn through the entries, so that a group which fills much of memory is sure to be in it. */
function rankGroups(shm: SharedMemory, moment: Moment): GroupRank[] {
	const { entries, groups } = shm.set;
	const judged =
		groups.ids.inUse <= MAX_JUDGED_GROUPS
			? groups.all()
			: [...new Set(sampleIds(entries.ids.highest, moment).map((entry) => entries.group[entry]))];
	return judged.filter((group) => canEvictLast(shm, group)).map((group) => rankOf(shm, group, moment));
}

/** Ids spread evenly from 1 to `highest`, and others each time. */
function sampleIds(highest: number, { monotonic }: Moment): number[] {
	const stride = Math.ceil(highest / MAX_JUDGED_GROUPS);
	const ids: number[] = [];
	for (let start = 1; start <= highest; start += stride) {
		ids.push(Math.min(highest, start + ((mixBits(start ^ monotonic) >>> 1) % stride)));
	}
	return ids;
}

function rankOf({ set }: SharedMemory, group: number, { now, monotonic }: Moment): GroupRank {
	const { groups, hosts, queues } = set;
	const host = groups.host[group];
	// Urgent rows can keep a host at its limit for good, so each of its groups keeps a row to take its turn.
	const awaitsTurn = hosts.urgent[host] > 0 && hosts.leased[host] > 0 && queues.first[group] === queues.last[group];
	const opensAt = Math.max(
		awaitsTurn ? 0 : hosts.opensAt(host),
		hosts.breaker.opensAt(host, groups.trackRecord[group]),
	);
	const isRequest = groups.weight[group] === URGENT;
	const score = (now - queues.timeOf(queues.last[group])) * (isRequest ? 1 : groups.weight[group]);
	return { group, isOpen: opensAt <= monotonic, isRequest, score };
}

function bestFirst(one: GroupRank, other: GroupRank): number {
	if (one.isOpen !== other.isOpen) return one.isOpen ? -1 : 1;
	if (one.isRequest !== other.isRequest) return one.isRequest ? -1 : 1;
	return other.score - one.score;
}
