import { FAILING } from '../../domain/track-record.ts';
import type { Moment, SharedMemory } from '../shm/shared-memory.ts';
import type { Block, HostLoad } from '../../../protocol/hosts.ts';
import type { Insight } from '../../../protocol/status.ts';
import { sayCount, sayDuration, sayNumber } from '../../../protocol/words.ts';

const LISTED_HOSTS = 100;
/** More than any host's load, so that hosts in trouble are listed first. */
const TROUBLE = 2 ** 32;
const SHARED = "and none of this node's share of it is free";

/** Visits each host without the lock, for there may be 250,000. */
function forEachHost({ set: { hosts, groups } }: SharedMemory, visit: (host: number) => void): void {
	// Host ids follow the ids of the groups without a gap, and each that was ever used has a concurrency.
	for (let host = groups.ids.capacity + 1; hosts.concurrency[host] > 0; host++) visit(host);
}

/** Whether a host is paused, held or down. One that is merely at its limit is still being served. */
export function isInTrouble({ set: { hosts } }: SharedMemory, host: number, monotonic: number): boolean {
	return hosts.paused[host] === 1 || hosts.heldUntil[host] > monotonic || hosts.breaker.healthOf(host) === 'down';
}

export function countBlockedRows(shm: SharedMemory, monotonic: number): number {
	const { ready } = shm.set.hosts;
	let count = 0;
	forEachHost(shm, (host) => {
		if (ready[host] > 0 && isInTrouble(shm, host, monotonic)) count += ready[host];
	});
	return count;
}

/** The hosts in trouble, then the busiest. */
export function surveyHosts(shm: SharedMemory, monotonic: number): Pick<Insight, 'hosts' | 'hostCounts'> {
	const { hosts } = shm.set;
	const hostCounts = { known: 0, paused: 0, held: 0, down: 0, suspect: 0 };
	let top: { host: number; weight: number }[] = [];
	let threshold = -1;
	const trim = (): void => {
		top = top.toSorted((one, other) => other.weight - one.weight).slice(0, LISTED_HOSTS);
		threshold = top[top.length - 1]?.weight ?? -1;
	};
	forEachHost(shm, (host) => {
		let weight = hosts.ready[host] + hosts.leased[host];
		hostCounts.known++;
		if (isInTrouble(shm, host, monotonic)) {
			weight += TROUBLE;
			hostCounts.paused += hosts.paused[host];
			hostCounts.held += Number(heldUntil(shm, host) > monotonic);
			hostCounts.down += Number(hosts.breaker.healthOf(host) === 'down');
		}
		if (weight > threshold && top.push({ host, weight }) === 4 * LISTED_HOSTS) trim();
	});
	trim();
	const loads = shm.locked((moment) => top.map(({ host }) => loadOf(shm, host, moment)));
	return { hosts: loads.filter(({ host }) => host !== ''), hostCounts };
}

function loadOf(shm: SharedMemory, host: number, moment: Moment): HostLoad {
	const { hosts } = shm.set;
	const limitOf = (limit: number): number | null => (limit === Infinity ? null : limit);
	return {
		host: hosts.nameOf(host),
		due: hosts.ready[host],
		leased: hosts.leased[host],
		concurrency: limitOf(hosts.concurrency[host]),
		perSecond: limitOf(hosts.perSecond[host]),
		health: hosts.breaker.healthOf(host),
		paused: hosts.paused[host] === 1,
		heldUntil: wallTimeOf(heldUntil(shm, host), moment),
		blockedBy: blockOfHost(shm, host, moment),
	};
}

function heldUntil({ set: { hosts } }: SharedMemory, host: number, trackRecord: number = FAILING): number {
	const isDown = hosts.breaker.healthOf(host, trackRecord) === 'down';
	return Math.max(hosts.heldUntil[host], isDown ? hosts.breaker.heldUntil[host] : 0);
}

/** Null if the host is open for pages of this track record, or else for all. It runs inside `shm.locked`. */
export function blockOfHost(
	shm: SharedMemory,
	host: number,
	moment: Moment,
	trackRecord: number = FAILING,
): Block | null {
	const { hosts } = shm.set;
	const trialAt = hosts.breaker.opensAt(host, trackRecord);
	const opensAt = Math.max(hosts.opensAt(host), trialAt);
	if (opensAt <= moment.monotonic) return null;
	const block = (cause: Block['cause'], detail: string, until = opensAt): Block => ({
		cause,
		detail: `${hosts.nameOf(host)} ${detail}`,
		until: wallTimeOf(until, moment),
	});
	const health = hosts.breaker.healthOf(host, trackRecord);
	const holdEndsAt = heldUntil(shm, host, trackRecord);
	const heldForMs = holdEndsAt - moment.monotonic;
	if (hosts.paused[host] === 1) return block('host-paused', 'is paused');
	if (heldForMs > 0) {
		const hold = `is held for another ${sayDuration(heldForMs)}`;
		const isDown = health === 'down';
		return block(isDown ? 'outage' : 'hold', isDown ? `is down, and ${hold}` : hold, holdEndsAt);
	}
	if (trialAt === Infinity) return block('outage', `is ${health}, and its trial renders are still out`);
	if (hosts.leased[host] >= hosts.concurrency[host]) {
		return block('concurrency', `is at its limit of ${sayCount(hosts.concurrency[host], 'lease')}`);
	}
	if (hosts.isPastLeaseShare(host)) {
		return block('concurrency', `has a limit of ${sayCount(hosts.concurrency[host], 'lease')}, ${SHARED}`);
	}
	const rate = `limit of ${sayNumber(hosts.perSecond[host])} a second`;
	return block('rate', hosts.isPastRateShare(host) ? `has a ${rate}, ${SHARED}` : `is at its ${rate}`);
}

/** Null unless the monotonic time is still to come. */
function wallTimeOf(until: number, { now, monotonic }: Moment): number | null {
	return until > monotonic && until !== Infinity ? Math.round(now + until - monotonic) : null;
}
