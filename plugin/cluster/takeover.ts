/** What memory does when rows change owner. */
import { batchesOf } from '../../protocol/batches.ts';
import type { SavedLease } from '../domain/job-id.ts';
import { rankNodes } from '../domain/ownership.ts';
import { normalizeRow, type StoredRow } from '../domain/row.ts';
import type { Context } from '../sync/context.ts';
import { replayJournal } from '../sync/journal.ts';
import { reconcile } from '../sync/reconcile.ts';
import type { Peer } from './peer-list.ts';

/**
 * Takes on the leases that peers have out on the rows that are about to be ours, with their tokens, so that those rows
 * are not granted again and their results count here. A journal can say that a lease has ended before its result has
 * reached us. That row is only reserved for a while, since the result may have died with its node.
 */
export async function adoptLeases(context: Context, peers: readonly Peer[], owners: readonly string[]): Promise<void> {
	const { memory, store, clock, node, options } = context;
	const latest = new Map<string, SavedLease>();
	const live = new Set<number>();
	for (const { name } of peers) {
		const records = await store.journal.read(name);
		for (const { token } of replayJournal(records)) live.add(token);
		for (const lease of records.flatMap(({ opened }) => opened)) {
			const isWanted = lease.expiresAt > clock.now() && rankNodes(lease.key, owners)[0] === node;
			if (isWanted && lease.grantedAt >= (latest.get(lease.key)?.grantedAt ?? 0)) latest.set(lease.key, lease);
		}
	}
	for (const leases of batchesOf([...latest.values()], memory.batchSize)) {
		const rows = await store.schedule.read(leases.map(({ key }) => key));
		const out = leases.filter((lease, index) => isStillOut(lease, rows[index]));
		for (const lease of out) {
			if (live.has(lease.token)) memory.leases.adopt(lease, options());
			else memory.leases.reserve({ ...lease, remainingMs: options().nodeTimeout }, options());
		}
		await reconcile(
			context,
			out.map(({ key }) => key),
		);
	}
}

/** Ends the leases that this node restored from before an absence, and whose rows its peers have dealt with since. */
export async function endOvertakenLeases(context: Context): Promise<void> {
	const leases = replayJournal(await context.store.journal.read(context.node));
	const rows = await context.store.schedule.read(leases.map(({ key }) => key));
	const overtaken = leases.filter((lease, index) => !isStillOut(lease, rows[index]));
	const ends = new Map(overtaken.map(({ key, token }) => [key, token]));
	await reconcile(context, [...ends.keys()], ends);
}

function isStillOut({ key, token, dueAt, grantedAt }: SavedLease, stored: StoredRow | undefined): boolean {
	const row = normalizeRow(key, stored);
	return row?.nextRenderTime === dueAt && row.lastGrant !== token && (row.lastEndedAt ?? 0) <= grantedAt;
}
