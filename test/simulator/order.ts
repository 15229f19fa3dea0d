/** The order of the contract, by brute force over the table. It takes from memory only who is leased or blocked. */
import assert from 'node:assert/strict';
import { hashText } from '../../protocol/hash.ts';
import { URGENT } from '../../plugin/domain/score.ts';
import { NONE } from '../../plugin/memory/shm/layout.ts';

const ROUNDING = 1e-9;

const hostNameOf = (key) => key.slice('https://'.length, key.indexOf('/', 'https://'.length));

/** A field of the row's present occurrence. */
export const progressOf = (row, field) => (row.occurrence === row.nextRenderTime ? row[field] : null) ?? undefined;

/** A discovered page that has had no hit since its render. */
export const isDormant = (row) => progressOf(row, 'awaitsHit') && !progressOf(row, 'requestedAt');

function rankOf(row, now, { defaultInterval, sitemapBoost }) {
	const requestedAt = progressOf(row, 'requestedAt');
	const lateness = (now - row.nextRenderTime) / (row.adaptedInterval ?? row.effectiveInterval ?? defaultInterval);
	const isMiss = progressOf(row, 'isMiss') === true && requestedAt !== undefined;
	const isKnown = !row.oneOff && typeof (row.lastRenderedAt ?? row.failingSince) === 'number';
	const score = lateness * (row.fromSitemap ? sitemapBoost : 1) + (progressOf(row, 'headStart') ?? 0) / 100;
	return { key: row.cacheKey, isMiss, isKnown, requestedAt, score };
}

/** Misses have a share of the grants, and so compete only with each other. Those of known pages have a head start. */
function outranks(one, other) {
	if (one.isMiss !== other.isMiss || (one.isMiss && !one.isKnown && other.isKnown)) return false;
	if (one.requestedAt === undefined && other.requestedAt === undefined) return one.score > other.score + ROUNDING;
	return (one.requestedAt ?? Infinity) < (other.requestedAt ?? Infinity);
}

/**
 * Judges a claim that has just been answered. `knows` says which rows memory must have right by now, and `mayBeDown`
 * which hosts have failed enough to be probed out of order. `hasFailures` says that a render-now row may have failed.
 */
export function assertOrder({ memory, options, clock }, rows, { knows, mayBeDown, hasFailures }, grants, limit) {
	const { set, state } = memory.shm;
	const now = clock.now();
	const hostOf = (key) => set.hosts.find(hostNameOf(key));
	const groupOf = (key) => set.entries.group[set.entries.find(key, hashText(key))];
	const hasUrgentRows = (host) => set.tree.nodesOf(host).some((group) => set.groups.weight[group] === URGENT);
	const hadMisses = (host) =>
		set.tree.nodesOf(host).some((group) => set.groups.isMiss[group]) ||
		grants.some(({ key }) => hostOf(key) === host && set.groups.isMiss[groupOf(key)]);
	// Once render-now rows take turns with scheduled ones, a host's best scheduled row may go in the place of its own.
	const isWronged = (rank, earlier) => {
		if (!outranks(rank, earlier)) return false;
		const host = hostOf(earlier.key);
		// A host's best other row may also go in the place of its miss.
		if (!earlier.isMiss && hostOf(rank.key) !== host && hadMisses(host)) return false;
		const mayBeTurn = hasFailures && earlier.requestedAt === undefined;
		const isTurn = mayBeTurn && (rank.requestedAt !== undefined || (hasUrgentRows(host) && hostOf(rank.key) !== host));
		return !isTurn;
	};
	const granted = grants
		.filter((grant) => knows(grant.key) && !mayBeDown(hostNameOf(grant.key)))
		.map(({ key }) => rankOf(rows.get(key), now, options()));
	for (const [index, rank] of granted.entries()) {
		const before = granted.findLast((other, place) => place < index && other.isMiss === rank.isMiss);
		assert.ok(!before || !isWronged(rank, before), `out of order: ${rank.key} came too late`);
	}

	const isRanked = state.sweep.swept === 1 && state.sweep.refilling === 0 && memory.shm.spill.watermark === undefined;
	const hadRoom =
		grants.length < limit && state.grants.paused === 0 && !set.leases.ids.isFull && set.hosts.canCountGrant;
	for (const [key, row] of rows) {
		if (row.nextRenderTime > now || progressOf(row, 'retryAt') > now || isDormant(row) || !knows(key)) continue;
		const entry = set.entries.find(key, hashText(key));
		if (entry === NONE) {
			// A truncated sweep may stop between rows of one due time.
			const { floor, truncated } = memory.shm.lastSweep.read() ?? {};
			const isUnswept = row.nextRenderTime > floor || (truncated && row.nextRenderTime === floor);
			assert.ok(!isRanked || isUnswept, `row forgotten: ${key}`);
			continue;
		}
		if (set.leaseOf(entry) !== NONE) continue;
		const host = hostOf(key);
		const { breaker } = set.hosts;
		assert.ok(mayBeDown(hostNameOf(key)) || breaker.healthOf(host) === 'healthy', `host shut: ${key}`);
		const trialAt = breaker.opensAt(host, set.groups.trackRecord[set.entries.group[entry]]);
		const waitsForBudget = memory.cadence.isBudgetSpent && progressOf(row, 'requestedAt') === undefined;
		if (waitsForBudget) continue;
		const isOpen = Math.max(set.hosts.opensAt(host), trialAt) <= clock.monotonic();
		assert.ok(!(isOpen && hadRoom), `out of order: ${key} could have been granted`);
		const left = rankOf(row, now, options());
		const worse = granted.find((rank) => (isOpen || hostOf(rank.key) === host) && isWronged(left, rank));
		assert.ok(!worse, `out of order: ${worse?.key} came before ${key}`);
	}
}
