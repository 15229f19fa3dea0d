/** Keeps the best rows when memory is full. Every function here runs inside `memory.locked`. */
import { scoreOf } from '../core/score.ts';
import { RETRYING } from './entries.ts';
import { NONE } from './layout.ts';
import type { Memory, Moment } from './memory.ts';

/** A group, and how much its last row deserves its place. */
interface Standing {
	group: number;
	isOpen: boolean;
	score: number;
}

/** Leaves rows out until memory is within its bounds: first retries, then rows of shut hosts, then the lowest scores. */
export function evictOverflow(memory: Memory, moment: Moment): void {
	if (!isOverfull(memory)) return;
	const { set } = memory;
	set.catchUp(moment.now, moment.steady);
	while (isOverfull(memory) && set.counts[RETRYING] > 0) evict(memory, set.queues.last[set.retryQueue]);

	const worstLast = standings(memory, moment).toSorted(bestFirst);
	while (isOverfull(memory)) {
		const group = worstLast.pop()?.group;
		if (group === undefined) return;
		const isLastRow = set.queues.first[group] === set.queues.last[group];
		evict(memory, set.queues.last[group]);
		if (isLastRow) continue;
		const standing = standingOf(memory, group, moment);
		worstLast.splice(worstLast.findLastIndex((other) => bestFirst(other, standing) <= 0) + 1, 0, standing);
	}
}

/** Whether a row with this score would only be left out again. */
export function isFullOfBetterRows(memory: Memory, score: number, moment: Moment): boolean {
	const { set, sizes } = memory;
	if (set.size < sizes.ready || set.counts[RETRYING] > 0) return false;
	return standings(memory, moment).every((standing) => standing.isOpen && standing.score >= score);
}

function isOverfull({ set, sizes }: Memory): boolean {
	return set.size > sizes.ready || set.groups.ids.inUse > sizes.groups || set.entries.keys.isCrowded;
}

function evict({ set, spill }: Memory, entry: number): void {
	const { entries } = set;
	const mark = {
		floor: entries.dueAt[entry],
		maxWeight: set.groups.weight[entries.group[entry]],
		retryAt: entries.state[entry] === RETRYING ? set.queues.timeOf(entry) : Infinity,
	};
	set.remove(entry);
	spill.note(mark, set.size);
}

function standings(memory: Memory, moment: Moment): Standing[] {
	const { groups, queues } = memory.set;
	return groups
		.all()
		.filter((group) => queues.last[group] !== NONE)
		.map((group) => standingOf(memory, group, moment));
}

function standingOf({ set }: Memory, group: number, { now, steady }: Moment): Standing {
	return {
		group,
		isOpen: set.hosts.opensAt(set.groups.host[group]) <= steady,
		score: scoreOf(set.groups.weight[group], set.queues.timeOf(set.queues.last[group]), now),
	};
}

function bestFirst(one: Standing, other: Standing): number {
	if (one.isOpen !== other.isOpen) return one.isOpen ? -1 : 1;
	return one.score === other.score ? 0 : other.score - one.score;
}
