/** Brings memory in line with what was read from the table. Every function here runs inside `shm.locked`. */
import { limitOfHost } from '../../../protocol/options.ts';
import { cadenceOf, weightOf } from '../../domain/score.ts';
import type { Occurrence, RowSnapshot } from '../../domain/row-snapshot.ts';
import { RETRYING } from './entries.ts';
import { evictOverflow } from './eviction.ts';
import { AWAITED } from '../leases/leases.ts';
import { NONE } from '../shm/layout.ts';
import type { SharedMemory, Moment, Policy } from '../shm/shared-memory.ts';

/** For each key, the token of a lease to end although its row does not say that it has ended. */
export type LeaseEnds = ReadonlyMap<string, number>;

/** Takes at most `sizes.batch` snapshots. Returns the keys that a later read overtook: they must be read again. */
export function applySnapshots(
	shm: SharedMemory,
	snapshots: readonly RowSnapshot[],
	ticket: number,
	policy: Policy,
	moment: Moment,
	leaseEnds?: LeaseEnds,
): string[] {
	const { set, stamps } = shm;
	const dueBy = Math.max(moment.now, shm.state.sweep.horizon);
	const overtaken: string[] = [];
	let hasChanged = false;
	for (const snapshot of snapshots) {
		const { key, hash, occurrence } = snapshot;
		if (stamps.isOvertaken(hash, ticket)) {
			overtaken.push(key);
			continue;
		}
		stamps.stamp(hash, ticket);
		const entry = set.entries.find(key, hash);
		const lease = set.leaseOf(entry);
		if (lease !== NONE && occurrence === undefined) set.leases.orphan(lease);
		if (lease !== NONE && occurrence?.requestedAt !== undefined) set.leases.flags[lease] |= AWAITED;
		const mustEnd = lease !== NONE && set.leases.token[lease] === leaseEnds?.get(key);
		if (!mustEnd && agrees(shm, entry, snapshot, dueBy, moment.now)) continue;
		hasChanged = true;
		if (entry !== NONE) set.remove(entry);
		if (belongsInMemory(shm, hash, occurrence, dueBy)) admit(shm, key, hash, occurrence, policy, moment);
	}
	if (hasChanged) {
		evictOverflow(shm, moment);
		shm.workNotifier.notify();
	}
	return overtaken;
}

/** Whether memory is wrong about this row, beyond leaving it out for want of room. It changes nothing. */
export function isMisrepresented(shm: SharedMemory, snapshot: RowSnapshot, now: number): boolean {
	const entry = shm.set.entries.find(snapshot.key, snapshot.hash);
	const { horizon, refilling, floor } = shm.state.sweep;
	if (entry !== NONE) {
		// A clock step may have ended a retry wait that the row still shows.
		const isWaiting = shm.set.entries.state[entry] === RETRYING;
		const occurrence = isWaiting
			? snapshot.occurrence
			: snapshot.occurrence && { ...snapshot.occurrence, retryAt: undefined };
		return !agrees(shm, entry, { ...snapshot, occurrence }, Math.max(now, horizon), now);
	}
	if (!shm.cluster.owns(snapshot.hash)) return false;
	const dueAt = snapshot.occurrence?.dueAt ?? Infinity;
	return refilling === 0 && dueAt <= floor && dueAt < (shm.spill.watermark?.floor ?? Infinity);
}

/** A new entry with no state yet, or NONE if there is no room. */
export function addEntry(
	shm: SharedMemory,
	key: string,
	hash: number,
	occurrence: Occurrence,
	policy: Policy,
	monotonic: number,
): number {
	const { entries, groups } = shm.set;
	const host = ensureHost(shm, occurrence.host, policy, monotonic);
	const group = host === NONE ? NONE : groups.join(host, cadenceOf(occurrence), policy);
	if (group === NONE) return NONE;
	const entry = entries.add(key, hash);
	if (entry === NONE) {
		groups.leave(group);
		return NONE;
	}
	entries.group[entry] = group;
	entries.dueAt[entry] = occurrence.dueAt;
	entries.attempts[entry] = occurrence.attempts;
	entries.headStart[entry] = occurrence.headStart ?? 0;
	if (occurrence.requestedAt !== undefined) entries.requestedAt[entry] = occurrence.requestedAt;
	return entry;
}

/** NONE if there is no room. */
export function ensureHost(
	{ set: { hosts }, state }: SharedMemory,
	name: string,
	policy: Policy,
	monotonic: number,
): number {
	const known = hosts.find(name);
	if (known !== NONE) return known;
	const limit = limitOfHost(policy, name);
	const host = hosts.add(name, limit, monotonic);
	if (host !== NONE && limit.perSecond !== undefined) hosts.hold(host, state.grants.ratesKnownFrom);
	return host;
}

export function belongsInMemory(
	{ cluster }: SharedMemory,
	hash: number,
	row: Occurrence | undefined,
	dueBy: number,
): row is Occurrence {
	return row !== undefined && (row.dueAt <= dueBy || row.requestedAt !== undefined) && cluster.owns(hash);
}

function agrees(shm: SharedMemory, entry: number, snapshot: RowSnapshot, dueBy: number, now: number): boolean {
	const { hash, occurrence } = snapshot;
	const { set } = shm;
	const { entries } = set;
	// Whatever else happens to a leased row waits for the end of the lease, so that it is never out twice.
	const lease = set.leaseOf(entry);
	if (lease !== NONE) return set.leases.token[lease] !== snapshot.lastGrant;
	if (!belongsInMemory(shm, hash, occurrence, dueBy)) return entry === NONE;
	if (entry === NONE) return false;
	const waitsUntil = entries.state[entry] === RETRYING ? set.queues.timeOf(entry) : now;
	const earliest = occurrence.requestedAt === undefined ? Math.max(now, occurrence.dueAt) : now;
	return (
		entries.dueAt[entry] === occurrence.dueAt &&
		entries.attempts[entry] === occurrence.attempts &&
		entries.headStart[entry] === (occurrence.headStart ?? 0) &&
		set.groups.cadence[entries.group[entry]] === cadenceOf(occurrence) &&
		(occurrence.requestedAt === undefined || entries.requestedAt[entry] === occurrence.requestedAt) &&
		Math.max(waitsUntil, earliest) === Math.max(occurrence.retryAt ?? now, earliest)
	);
}

function admit(shm: SharedMemory, key: string, hash: number, row: Occurrence, policy: Policy, moment: Moment): void {
	const retryAt = row.retryAt !== undefined && row.retryAt > moment.now ? row.retryAt : Infinity;
	const entry = addEntry(shm, key, hash, row, policy, moment.monotonic);
	if (entry === NONE) {
		const maxWeight = weightOf(cadenceOf(row), policy);
		shm.spill.note({ floor: row.dueAt, maxWeight, maxHeadStart: row.headStart ?? 0, retryAt }, shm.set.size);
	} else if (retryAt === Infinity) {
		shm.set.makeReady(entry);
	} else {
		shm.set.makeRetrying(entry, retryAt);
	}
}
