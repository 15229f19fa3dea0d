/** What a list of pages says of one row. A scan asks most rows one question, so each answer is worked out on demand. */
import { splitCacheKey } from '../../protocol/cache-key.ts';
import { isSuspectError } from '../../protocol/checks.ts';
import { PAGE_FLAGS, type ListedPage, type PageFlag, type PageState } from '../../protocol/page-list.ts';
import { maskPasswords } from '../../protocol/secrets.ts';
import { toDueTime } from '../../protocol/time.ts';
import { isWaitingForHit, snapshotOf } from '../domain/row-snapshot.ts';
import { intervalFieldsOf, normalizeRow, toInterval, toWhole, type StoredRow } from '../domain/row.ts';
import { configuredInterval, ruleForKey } from '../domain/rules.ts';
import type { Context } from '../sync/context.ts';
import { isInvalidated } from '../invalidation/in-force.ts';

type RowTest = (context: Context, key: string, stored: StoredRow, now: number) => boolean;

const FLAG_TESTS: Record<PageFlag, RowTest> = {
	failing: (_context, _key, stored) => toWhole(stored.failingSince) !== undefined,
	stale: (context, key, stored, now) =>
		renderedAtOf(stored) !== undefined &&
		(isOverdue(context, key, stored, now) || hasInvalidation(context, key, stored)),
	invalidated: hasInvalidation,
	'never-rendered': (_context, _key, stored) => renderedAtOf(stored) === undefined,
	discovered: (_context, _key, stored) => toWhole(stored.crawledAt) !== undefined,
	suspect: (_context, _key, stored) => isSuspectError(stored.lastError),
};

export function testOf(wanted: PageState | PageFlag): RowTest {
	return wanted in FLAG_TESTS ? FLAG_TESTS[wanted as PageFlag] : (...row): boolean => stateOf(...row) === wanted;
}

export function renderedAtOf(stored: StoredRow): number | undefined {
	return toWhole(stored.lastRenderedAt);
}

/** The cadence in force. */
export function intervalOf({ options }: Context, cacheKey: string, stored: StoredRow): number {
	const configured = configuredInterval(options(), { cacheKey, ...intervalFieldsOf(stored) });
	return toInterval(stored.adaptedInterval) ?? configured.intervalMs;
}

export function describePage(context: Context, cacheKey: string, stored: StoredRow, hits: number): ListedPage {
	const now = context.clock.now();
	const page = splitCacheKey(cacheKey);
	const row = normalizeRow(cacheKey, stored);
	return {
		cacheKey,
		...page,
		displayUrl: maskPasswords(page.url),
		state: stateOf(context, cacheKey, stored, now),
		flags: PAGE_FLAGS.filter((flag) => FLAG_TESTS[flag](context, cacheKey, stored, now)),
		nextRenderTime: row?.nextRenderTime ?? null,
		interval: intervalOf(context, cacheKey, stored),
		intervalSource: configuredInterval(context.options(), { cacheKey, ...intervalFieldsOf(stored) }).source,
		renderedAt: renderedAtOf(stored) ?? null,
		hits,
		lastOutcome: row?.lastOutcome ?? null,
		lastError: row?.lastError === undefined ? null : maskPasswords(row.lastError),
	};
}

/** As `explain` has it, except that a row which was moved to a later time during its lease counts as waiting. */
function stateOf({ memory, options }: Context, key: string, stored: StoredRow, now: number): PageState {
	const { occurrence } = snapshotOf(key, stored, now, options());
	if (ruleForKey(options(), key)?.exclude) return 'excluded';
	if (!occurrence) return isWaitingForHit(stored) ? 'waiting' : 'invalid';
	const { host, dueAt, requestedAt, retryAt = now } = occurrence;
	if (dueAt > now && requestedAt === undefined) return toWhole(stored.parkedUntil) === dueAt ? 'parked' : 'waiting';
	const { lease, blockedBy } = memory.stats.leaseAndBlockOf(key, host);
	if (lease) return 'leased';
	if (retryAt > now) return 'retrying';
	return blockedBy ? 'blocked' : 'ready';
}

function isOverdue(context: Context, key: string, stored: StoredRow, now: number): boolean {
	const lateMs = now - (toDueTime(stored.nextRenderTime) ?? now);
	return lateMs > 0 && lateMs > intervalOf(context, key, stored) && !ruleForKey(context.options(), key)?.exclude;
}

function hasInvalidation(context: Context, cacheKey: string, stored: StoredRow): boolean {
	return isInvalidated(context, {
		cacheKey,
		invalidatedAt: toWhole(stored.invalidatedAt),
		renderGrantedAt: toWhole(stored.renderGrantedAt),
		lastRenderedAt: renderedAtOf(stored),
	});
}
