/** The rows whose last grant failed, longest failing first. */
import { groupBy } from '../../protocol/batches.ts';
import { hostOfKey, splitCacheKey } from '../../protocol/cache-key.ts';
import type { FailingHost, FailingHosts, Failure, FailurePage, Retried } from '../../protocol/failures.ts';
import { MAX_BATCH_ITEMS, MAX_FAILURES_PER_PAGE } from '../../protocol/limits.ts';
import { maskPasswords } from '../../protocol/secrets.ts';
import { defineCommand } from '../cluster/commands.ts';
import { scatter, sumOf } from '../cluster/routing.ts';
import { isSameRow } from '../domain/plan.ts';
import { normalizeRow } from '../domain/row.ts';
import { requestRender } from '../domain/transitions.ts';
import { INDEX_BOTTOM, type IndexPosition } from '../ports/store.ts';
import { readOwnEntries } from '../status/indexed-counts.ts';
import type { Context } from '../sync/context.ts';

/** Among this node's own rows. */
export interface Scope {
	host?: string;
	after?: IndexPosition;
}

const RETRY = defineCommand({ name: 'retry', run: retryFailing });

/** `limit` bounds the rows looked at, so a page for one host may be short and still have a next. */
async function findFailing(
	context: Context,
	{ host, after = INDEX_BOTTOM }: Scope,
	limit: number,
): Promise<{ keys: string[]; next: string | null }> {
	const entries = await readOwnEntries(context, 'failingSince', after, limit + 1);
	const keys = entries.slice(0, limit).map(({ key }) => key);
	const last = entries.length > limit ? entries[limit - 1] : undefined;
	return {
		keys: host === undefined ? keys : keys.filter((key) => hostOfKey(key) === host),
		next: last ? Buffer.from(`${last.time} ${last.key}`).toString('base64url') : null,
	};
}

export async function failures(context: Context, scope: Scope, limit: number): Promise<FailurePage> {
	const { keys, next } = await findFailing(context, scope, limit);
	const rows = await context.store.schedule.read(keys);
	const failures = keys.flatMap((cacheKey, index): Failure | [] => {
		const row = normalizeRow(cacheKey, rows[index]);
		if (row?.failingSince === undefined) return [];
		const page = splitCacheKey(cacheKey);
		return {
			cacheKey,
			...page,
			displayUrl: maskPasswords(page.url),
			failingSince: row.failingSince,
			lastError: row.lastError === undefined ? null : maskPasswords(row.lastError),
			lastEndedAt: row.lastEndedAt ?? null,
			attempts: row.attempts ?? 0,
			nextAttemptAt: row.retryAt ?? row.nextRenderTime,
		};
	});
	return { failures, next };
}

export async function failingHosts(context: Context, after?: IndexPosition): Promise<FailingHosts> {
	const { failures: found, next } = await failures(context, { after }, MAX_FAILURES_PER_PAGE);
	const hosts = [...groupBy(found, ({ cacheKey }) => hostOfKey(cacheKey))].flatMap(
		([host, failed]): FailingHost | [] => {
			if (host === undefined) return [];
			const last = failed.reduce((one, other) => (failedAt(other) < failedAt(one) ? one : other));
			const { blockedBy } = context.memory.stats.leaseAndBlockOf(last.cacheKey, host);
			return { host, failing: failed.length, lastError: last.lastError, lastFailedAt: failedAt(last), blockedBy };
		},
	);
	hosts.sort((one, other) => other.failing - one.failing || one.host.localeCompare(other.host));
	return { hosts, next };
}

function failedAt({ lastEndedAt, failingSince }: Failure): number {
	return lastEndedAt ?? failingSince;
}

/** Renders failing pages now: those of `cacheKeys`, or else a batch of those in the scope. */
export async function retry(context: Context, asked: Scope & { cacheKeys?: string[] }): Promise<Retried> {
	if (asked.cacheKeys) {
		const parts = await scatter(context, RETRY, asked.cacheKeys, String);
		return { queued: sumOf(parts, (queued) => queued), next: null };
	}
	const { keys, next } = await findFailing(context, asked, MAX_BATCH_ITEMS);
	return { queued: await RETRY.run(context, keys), next };
}

/** Asks render-now for those of these rows that are still failing and not out. Returns how many there were. */
export async function retryFailing(context: Context, keys: readonly string[]): Promise<number> {
	const { memory, clock } = context;
	const queued = new Set<string>();
	await context.writer.write(
		keys.map((key) => ({
			key,
			change(stored) {
				const row = normalizeRow(key, stored);
				if (row?.failingSince === undefined || memory.leases.view(key)) return;
				queued.add(key);
				const requested = requestRender(key, row, undefined, clock.now());
				return isSameRow(requested, row) ? undefined : requested;
			},
		})),
	);
	return queued.size;
}
