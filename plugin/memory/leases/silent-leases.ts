/**
 * A renderer that has gone silent may be dead, or only slow. So a job that somebody waits for is handed to another too,
 * under the same lease, and the first result counts. Every function here runs inside `shm.locked`.
 */
import { SECOND_MS } from '../../../protocol/limits.ts';
import { NONE } from '../shm/layout.ts';
import type { SharedMemory } from '../shm/shared-memory.ts';
import { AWAITED, NO_TOKEN, ORPHANED, REPORTED, RESERVATION } from './leases.ts';
import { renewLease } from './leasing.ts';

/** Less than the default `missTimeout`, so that a crawler that waited from the start can still get its page. */
const SILENT_LEASE_MS = 15 * SECOND_MS;
/** A page that kills each renderer must run out of attempts in the end, and a slow one must not take the fleet. */
const MAX_EXTRA_HOLDERS = 2;

/** NONE if there is none. The leases are searched once a second, and a search goes on from the last one that it found. */
export function nextSilentLease(shm: SharedMemory, monotonic: number): number {
	const { ids, search } = shm.set.leases;
	if (monotonic < search.nextAt) return NONE;
	const { highest } = ids;
	for (let lease = Math.max(1, search.found); lease <= highest; lease++) {
		if (isToOffer(shm, lease, monotonic)) return (search.found = lease);
	}
	search.found = NONE;
	search.nextAt = monotonic + SECOND_MS;
	return NONE;
}

export function offerAgain(shm: SharedMemory, lease: number, leaseTimeMs: number, monotonic: number): void {
	shm.set.leases.extraHolders[lease]++;
	shm.meters.onHandedOn(lease);
	renewLease(shm, lease, leaseTimeMs, monotonic);
}

function isToOffer({ set, cluster }: SharedMemory, lease: number, monotonic: number): boolean {
	const { leases, hosts } = set;
	if (leases.token[lease] === NO_TOKEN || monotonic - leases.heardAt[lease] < SILENT_LEASE_MS) return false;
	if (leases.extraHolders[lease] >= MAX_EXTRA_HOLDERS || leases.has(lease, REPORTED | ORPHANED | RESERVATION))
		return false;
	const entry = leases.entry[lease];
	const host = set.hostOf(entry);
	// A dead renderer's leases can also fill their host's limit, and so keep out the pages that somebody waits for.
	const isInTheWay = hosts.urgent[host] > 0 && hosts.isFull(host);
	if (!leases.has(lease, AWAITED) && !set.isUrgent(entry) && !isInTheWay) return false;
	const isLive = set.queues.timeOf(entry) > monotonic && cluster.owns(set.entries.hash[entry]);
	return isLive && hosts.canCountGrant && hosts.restsUntil(host) <= monotonic;
}
