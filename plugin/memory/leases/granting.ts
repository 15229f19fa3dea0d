/** Picks the best rows and leases them. Every function here runs inside `shm.locked`. */
import { drawToken, type GrantRef } from '../../domain/job-id.ts';
import { isFromSitemap } from '../../domain/score.ts';
import { FAILING, NEW, UNLISTED } from '../../domain/track-record.ts';
import { TOP } from '../ready/tree.ts';
import { NONE } from '../shm/layout.ts';
import { TRIAL } from './leases.ts';
import type { SharedMemory, Moment } from '../shm/shared-memory.ts';
import { nextSilentLease, offerAgain } from './silent-leases.ts';

export interface Grant extends GrantRef {
	dueAt: number;
	attempt: number;
	expiresAt: number;
	fromSitemap: boolean;
}

export function isRestored({ state }: SharedMemory): boolean {
	return state.grants.leasesRestored === 1 && state.grants.pausesTicket > 0;
}

export function grantBest(
	shm: SharedMemory,
	limit: number,
	leaseTimeMs: number,
	random: () => number,
	moment: Moment,
): Grant[] {
	const { set } = shm;
	const { entries, groups, hosts, leases } = set;
	const { now, monotonic } = moment;
	const grants: Grant[] = [];
	const granted: number[] = [];
	const mayGrant = isOpenForClaims(shm, moment);
	while (grants.length < limit) {
		const silent = mayGrant ? nextSilentLease(shm, monotonic) : NONE;
		let entry = silent === NONE ? NONE : leases.entry[silent];
		if (entry === NONE && mayGrant) entry = pickEntry(shm, random, moment);
		if (entry === NONE) {
			shm.state.grants.ranDry = 1;
			break;
		}
		const group = entries.group[entry];
		const host = groups.host[group];
		// Read side by side, these cache misses overlap. Among the steps below they would come one after another.
		const grant = {
			token: silent === NONE ? drawToken(random) : leases.token[silent],
			key: '',
			dueAt: entries.dueAt[entry],
			attempt: entries.attempts[entry] + 1,
			expiresAt: now + leaseTimeMs,
			fromSitemap: isFromSitemap(groups.cadence[group]),
		};
		if (silent === NONE) {
			const flags = hosts.breaker.healthOf(host, groups.trackRecord[group]) === 'healthy' ? 0 : TRIAL;
			set.detach(entry);
			set.makeLeased(entry, grant.token, now, monotonic, leaseTimeMs, flags);
		} else {
			offerAgain(shm, silent, leaseTimeMs, monotonic);
		}
		hosts.countGrant(host, monotonic);
		grants.push(grant);
		granted.push(entry);
	}
	for (const [index, key] of entries.keys.readMany(granted).entries()) grants[index].key = key;
	if (grants.length > 0 && set.size <= shm.spill.refillAtSize && shm.spill.watermark) shm.sweeperNotifier.notify();
	return grants;
}

export function canGrant(shm: SharedMemory, moment: Moment): boolean {
	if (canGrantScheduled(shm, moment)) return true;
	if (!isOpenForClaims(shm, moment) || !hasRoomForLease(shm)) return false;
	const { ranking } = shm.set;
	const hasRequest = ranking.oldestRequest(TOP) !== NONE || ranking.oldestMiss(TOP) !== NONE;
	return hasRequest || nextSilentLease(shm, moment.monotonic) !== NONE;
}

export function canGrantScheduled(shm: SharedMemory, moment: Moment): boolean {
	return isOpenForClaims(shm, moment) && hasRoomForLease(shm) && bestScheduled(shm, moment) !== NONE;
}

function isOpenForClaims(shm: SharedMemory, { now, monotonic }: Moment): boolean {
	shm.set.catchUp(now, monotonic);
	return isRestored(shm) && shm.state.grants.paused === 0;
}

function hasRoomForLease({ set }: SharedMemory): boolean {
	return !set.leases.ids.isFull && set.hosts.canCountGrant;
}

function bestScheduled({ set, state }: SharedMemory, { now, monotonic }: Moment): number {
	const group = set.ranking.best(now, monotonic);
	// Somebody is waiting for an urgent row, so an overdrawn render budget holds back only the others.
	return state.budget.isOverdrawn === 1 ? NONE : group;
}

function pickEntry(shm: SharedMemory, random: () => number, moment: Moment): number {
	const { ration, groups, hosts, queues } = shm.set;
	const group = hasRoomForLease(shm) ? ration.takeTurn(bestScheduled(shm, moment), moment.now) : NONE;
	if (group === NONE) return NONE;
	const host = groups.host[group];
	const isDown = hosts.breaker.healthOf(host, groups.trackRecord[group]) === 'down';
	return (isDown ? pickProbe(shm, host, random, moment.now) : undefined) ?? queues.first[group];
}

/**
 * The probe is a page with the best track record, and the outage narrows to that record. The most urgent rows are often
 * the broken ones, so the first probe is the least urgent row, and later ones are drawn at random.
 */
function pickProbe({ set, spill }: SharedMemory, host: number, random: () => number, now: number): number | undefined {
	const { hosts, queues, entries } = set;
	const { breaker } = hosts;
	const { trackRecord } = set.groups;
	const candidates = set.tree
		.nodesOf(host)
		.filter((group) => trackRecord[group] !== UNLISTED && trackRecord[group] >= breaker.scope[host])
		.filter((group) => queues.first[group] !== NONE && entries.dueAt[queues.first[group]] <= now);
	const best = candidates.reduce((least, group) => Math.min(least, trackRecord[group]), Infinity);
	breaker.scope[host] = best === Infinity ? Math.max(NEW, breaker.scope[host]) : best;
	// A draw from memory cannot find a sound page that has spilled, so the failing ones are left to their own attempts.
	if (best === FAILING && spill.watermark) breaker.reset(host);
	hosts.markGroupsStale(host);
	if (best === Infinity || breaker.healthOf(host) === 'healthy') return undefined;
	const groups = candidates.filter((group) => trackRecord[group] === best);
	const group = groups[Math.floor(random() * groups.length)];
	const entry = breaker.failedProbes[host] === 0 ? queues.last[group] : queues.pickAtRandom(group, random);
	return entries.dueAt[entry] <= now ? entry : queues.first[group];
}
