/** What happens to a lease between its grant and its end. Every function here runs inside `shm.locked`. */
import { hostOfKey } from '../../../protocol/cache-key.ts';
import { hashText } from '../../../protocol/hash.ts';
import type { GrantRef, LeaseView, SavedLease } from '../../domain/job-id.ts';
import type { JobOutcome } from '../../domain/result.ts';
import { FAILING, GOOD, NEW, UNLISTED } from '../../domain/track-record.ts';
import { addEntry } from '../ready/admission.ts';
import { NONE } from '../shm/layout.ts';
import { NO_TOKEN, ORPHANED, REPORTED, RESERVATION, TRIAL } from './leases.ts';
import type { SharedMemory, Moment, Policy } from '../shm/shared-memory.ts';

/** The lease that is out on a row, if any. */
export function viewLease(shm: SharedMemory, key: string, monotonic: number): LeaseView | undefined {
	const { set } = shm;
	const { entries, leases } = set;
	const entry = entries.find(key, hashText(key));
	const lease = set.leaseOf(entry);
	if (lease === NONE) return undefined;
	const isUnlisted = set.groups.trackRecord[entries.group[entry]] === UNLISTED;
	return {
		token: leases.token[lease],
		dueAt: entries.dueAt[entry],
		attempts: entries.attempts[entry],
		grantedAt: leases.grantedAt[lease],
		remainingMs: set.queues.timeOf(entry) - monotonic,
		isOrphaned: leases.has(lease, ORPHANED),
		isReservation: leases.has(lease, RESERVATION),
		isHostDown: set.hosts.breaker.healthOf(set.hostOf(entry), isUnlisted ? UNLISTED : FAILING) === 'down',
	};
}

/** Counts a result towards its host's health, once for each lease, and holds the host if that is called for. */
export function reportToHost(
	shm: SharedMemory,
	lease: number,
	ending: JobOutcome,
	firstHoldMs: number,
	monotonic: number,
): void {
	const { set } = shm;
	const { hosts, leases } = set;
	if (leases.has(lease, REPORTED)) return;
	leases.flags[lease] |= REPORTED;
	const entry = leases.entry[lease];
	const host = set.hostOf(entry);
	const { breaker } = hosts;
	const group = set.entries.group[entry];
	const trackRecord = set.groups.trackRecord[group];
	const attempt = { keyHash: set.entries.hash[entry], trackRecord, isTrial: leases.has(lease, TRIAL) };
	const wasHealthy = breaker.healthOf(host) === 'healthy';
	if (ending.outcome !== 'failed' || ending.isPageFault) {
		breaker.recordSuccess(host, attempt, monotonic);
	} else {
		if (set.isUrgent(entry) && set.groups.isMiss[group] === 0) set.ration.endRun(host);
		// With rows spilled, the probes might never find a sound page among the failing ones.
		if (trackRecord !== FAILING || !shm.spill.watermark) breaker.recordFailure(host, attempt, firstHoldMs, monotonic);
		// As a hold of the whole host, an outage of good pages reaches the node's peers too.
		hosts.hold(host, breaker.healthOf(host, GOOD) === 'down' ? breaker.heldUntil[host] : 0);
		const speaksForHost = ending.isThrottled || trackRecord === GOOD || trackRecord === NEW;
		if (speaksForHost) hosts.hold(host, monotonic + (ending.retryAfterMs ?? 0));
	}
	if (!wasHealthy || breaker.healthOf(host) !== 'healthy') hosts.markGroupsStale(host);
}

export function renewLease({ set }: SharedMemory, lease: number, leaseTimeMs: number, monotonic: number): void {
	const { leases, queues, leaseQueue } = set;
	queues.remove(leaseQueue, leases.entry[lease]);
	queues.add(leaseQueue, leases.entry[lease], monotonic + leaseTimeMs);
	leases.heardAt[lease] = monotonic;
	leases.unsaved[lease] = 1;
}

/** Puts a row under a lease that this memory did not grant. False if it is leased already, or there is no room. */
export function imposeLease(
	shm: SharedMemory,
	saved: SavedLease,
	flags: number,
	policy: Policy,
	moment: Moment,
): boolean {
	const { set } = shm;
	const { key, dueAt, attempts } = saved;
	const hash = hashText(key);
	const host = hostOfKey(key);
	let entry = set.entries.find(key, hash);
	if (host === undefined || set.leaseOf(entry) !== NONE || set.leases.ids.isFull) return false;
	if (entry === NONE) {
		// The cadence of a leased entry does not matter: its row is read again when the lease ends.
		const unranked = { intervalMs: undefined, fromSitemap: false, retryAt: undefined, requestedAt: undefined };
		entry = addEntry(
			shm,
			key,
			hash,
			{ host, dueAt, attempts, trackRecord: NEW, ...unranked },
			policy,
			moment.monotonic,
		);
		if (entry === NONE) return false;
	} else {
		set.detach(entry);
		set.entries.dueAt[entry] = dueAt;
		set.entries.attempts[entry] = attempts;
	}
	const remainingMs = Math.min(saved.remainingMs, saved.expiresAt - moment.now);
	set.makeLeased(entry, saved.token, saved.grantedAt, moment.monotonic, remainingMs, flags);
	return true;
}

/** Undefined for a free lease or a reservation. It also reads an abandoned buffer, without the lock. */
export function saveLease({ set }: SharedMemory, lease: number, { now, monotonic }: Moment): SavedLease | undefined {
	const { entries, leases } = set;
	const token = leases.token[lease];
	if (token === NO_TOKEN || leases.has(lease, RESERVATION)) return undefined;
	const entry = leases.entry[lease];
	const remainingMs = Math.ceil(set.queues.timeOf(entry) - monotonic);
	return {
		token,
		key: entries.keys.read(entry),
		// No row is due at a negative time, so an orphan's result stays stale after a restart.
		dueAt: leases.has(lease, ORPHANED) ? -1 : entries.dueAt[entry],
		attempts: entries.attempts[entry],
		grantedAt: leases.grantedAt[lease],
		expiresAt: now + remainingMs,
		remainingMs,
	};
}

export function findLease({ set }: SharedMemory, { key, token }: GrantRef): number {
	const lease = set.leaseOf(set.entries.find(key, hashText(key)));
	return lease !== NONE && set.leases.token[lease] === token ? lease : NONE;
}
