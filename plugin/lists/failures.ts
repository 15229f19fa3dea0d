/** The rows whose last grant failed, longest failing first. */
import { hostOfKey, splitCacheKey } from '../../protocol/cache-key.ts';
import { isSameRow } from '../domain/plan.ts';
import { normalizeRow } from '../domain/row.ts';
import { maskPasswords } from '../../protocol/secrets.ts';
import { readOwnEntries } from '../status/indexed-counts.ts';
import type { IndexPosition } from '../ports/store.ts';
import type { Context } from '../sync/context.ts';
import type { Writer } from '../sync/writer.ts';
import type { Failure, FailurePage } from '../../protocol/failures.ts';
import { requestRender } from '../domain/transitions.ts';

export interface FailingKeys {
	keys: string[];
	next: string | null;
}

/** `limit` bounds the rows looked at, so a page for one host may be short and still have a next. */
export async function findFailing(
	context: Context,
	after: IndexPosition,
	limit: number,
	host?: string,
): Promise<FailingKeys> {
	const entries = await readOwnEntries(context, 'failingSince', after, limit + 1);
	const keys = entries.slice(0, limit).map(({ key }) => key);
	const last = entries.length > limit ? entries[limit - 1] : undefined;
	return {
		keys: host === undefined ? keys : keys.filter((key) => hostOfKey(key) === host),
		next: last ? Buffer.from(`${last.time} ${last.key}`).toString('base64url') : null,
	};
}

export async function describeFailures({ store }: Context, { keys, next }: FailingKeys): Promise<FailurePage> {
	const rows = await store.schedule.read(keys);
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

/** Asks render-now for those of these rows that are still failing and not out. Returns how many there were. */
export async function retryFailing(context: Context, writer: Writer, keys: readonly string[]): Promise<number> {
	const { memory, clock } = context;
	const queued = new Set<string>();
	await writer.write(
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
