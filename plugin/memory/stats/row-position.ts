/** Where one row stands in memory: its lease, what blocks it, and how many rows go before it. */
import { hashText } from '../../../protocol/hash.ts';
import { SECOND_MS } from '../../../protocol/limits.ts';
import type { Block } from '../../../protocol/hosts.ts';
import type { Explanation } from '../../../protocol/explain.ts';
import type { Occurrence } from '../../domain/row-snapshot.ts';
import { cadenceOf, leadOf, scoredSince, weightOf, type Weighting } from '../../domain/score.ts';
import { RESERVATION } from '../leases/leases.ts';
import { NONE } from '../shm/layout.ts';
import type { Moment, SharedMemory } from '../shm/shared-memory.ts';
import { sampleReady } from './backlog.ts';
import { blockOfHost, isInTrouble } from './host-loads.ts';

/** A rank is counted over this many ready rows in well under a millisecond. Past it, they are sampled. */
const RANKED_EXACTLY = 50_000;

export interface QueuePlace {
	rank: number;
	isRankExact: boolean;
	/** How long the host's rate takes to get through its rows that go first. */
	hostWaitMs: number;
}

export function leaseAndBlockOf(
	shm: SharedMemory,
	key: string,
	hostName: string,
): Pick<Explanation, 'lease' | 'blockedBy'> {
	const { set } = shm;
	return shm.locked((moment) => {
		set.catchUp(moment.now, moment.monotonic);
		const entry = set.entries.find(key, hashText(key));
		const trackRecord = entry === NONE ? undefined : set.groups.trackRecord[set.entries.group[entry]];
		return {
			lease: leaseOf(shm, entry, moment),
			blockedBy: blockOf(shm, set.hosts.find(hostName), moment, trackRecord),
		};
	});
}

function leaseOf({ set, meters }: SharedMemory, entry: number, { now, monotonic }: Moment): Explanation['lease'] {
	const lease = set.leaseOf(entry);
	if (lease === NONE || set.leases.has(lease, RESERVATION)) return null;
	const holder = set.leases.holder[lease];
	return {
		holder: holder === NONE ? null : meters.renderers.nameOf(holder),
		grantedAt: set.leases.grantedAt[lease],
		expiresAt: Math.round(now + set.queues.timeOf(entry) - monotonic),
	};
}

function blockOf(shm: SharedMemory, host: number, moment: Moment, trackRecord?: number): Block | null {
	if (shm.state.grants.paused === 1) return { cause: 'node-paused', detail: 'this node is paused', until: null };
	const hostBlock = host === NONE ? null : blockOfHost(shm, host, moment, trackRecord);
	if (hostBlock || shm.state.budget.isOverdrawn === 0) return hostBlock;
	return { cause: 'budget', detail: 'the render budget is overdrawn', until: null };
}

/** The place of a due row among the ready ones. Those of other hosts that are paused, held or down are not in its way. */
export function placeOf(shm: SharedMemory, key: string, occurrence: Occurrence, weighting: Weighting): QueuePlace {
	const { entries, groups, hosts, queues } = shm.set;
	const { entry, host, now, monotonic } = shm.locked((moment) => ({
		entry: entries.find(key, hashText(key)),
		host: hosts.find(occurrence.host),
		...moment,
	}));
	const weight = weightOf(cadenceOf(occurrence), weighting);
	const since = occurrence.requestedAt ?? scoredSince(occurrence.dueAt, occurrence.headStart ?? 0, weight);
	let ahead = 0;
	let aheadInHost = 0;
	let isTied = false;
	const rowsPerVisit = sampleReady(shm.set, RANKED_EXACTLY, (other) => {
		const group = entries.group[other];
		const otherHost = groups.host[group];
		if (other === entry || (otherHost !== host && isInTrouble(shm, otherHost, monotonic))) return;
		const lead = leadOf(groups.weight[group], queues.timeOf(other), weight, since, now);
		isTied ||= lead === 0;
		// Ties go in order of arrival, which ids follow only roughly.
		if (lead < 0 || (lead === 0 && entry !== NONE && other > entry)) return;
		ahead++;
		if (otherHost === host) aheadInHost++;
	});
	return {
		rank: Math.round(ahead * rowsPerVisit) + 1,
		isRankExact: rowsPerVisit === 1 && !isTied && entry !== NONE && shm.spill.watermark === undefined,
		hostWaitMs: host === NONE ? 0 : (aheadInHost * rowsPerVisit * SECOND_MS) / hosts.perSecond[host],
	};
}
