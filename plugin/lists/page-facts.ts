/** What a list of pages says of one row. A scan asks most rows one question, so each answer is worked out on demand. */
import { hostOfKey, splitCacheKey } from '../../protocol/cache-key.ts';
import { isSuspectError } from '../../protocol/checks.ts';
import { PAGE_FLAGS, type ListedPage, type PageFlag, type PageState } from '../../protocol/page-list.ts';
import { maskPasswords } from '../../protocol/secrets.ts';
import type { Standing } from '../../protocol/serving.ts';
import { phaseOf } from '../domain/phase.ts';
import { intervalFieldsOf, toWhole, type StoredRow } from '../domain/row.ts';
import { configuredInterval, ruleForKey } from '../domain/rules.ts';
import { isServed } from '../domain/ruling.ts';
import { answerFor, intervalInForce, pageInForce, standingOf, type Holdings } from '../domain/standing.ts';
import { readHoldings, type StoredHoldings } from '../pages/holdings.ts';
import type { Context } from '../sync/context.ts';
import type { KeyedRow } from '../sync/scan-matching.ts';

const ROW_FLAGS = {
	failing: (row: StoredRow, key: string, { options }: Context): boolean =>
		toWhole(row.failingSince) !== undefined && !ruleForKey(options(), key)?.exclude,
	'never-rendered': (row: StoredRow): boolean => toWhole(row.lastRenderedAt) === undefined,
	discovered: (row: StoredRow): boolean => toWhole(row.crawledAt) !== undefined,
	suspect: (row: StoredRow): boolean => isSuspectError(row.lastError),
};

/** These take a read of the stored page. */
const PAGE_FLAG_TESTS = {
	stale(context: Context, holdings: Holdings): boolean {
		if (ruleForKey(context.options(), holdings.key)?.exclude) return false;
		if (isServed(context.options(), holdings.key)) return answerFor(standingNow(context, holdings)) === 'stale';
		return !['fresh', 'missing'].includes(standingOfLastRender(context, holdings));
	},
	invalidated: (context: Context, holdings: Holdings): boolean =>
		holdings.row?.invalidatedAt !== undefined ||
		['invalidated', 'purged'].includes(standingOfLastRender(context, holdings)),
	diminished: (_context: Context, { page }: StoredHoldings): boolean => page?.acceptedLoss !== undefined,
	partial: (_context: Context, holdings: StoredHoldings): boolean => pageInForce(holdings)?.partial !== undefined,
};

/** The rows that are in this state, or have this flag. */
export async function selectRows(
	context: Context,
	rows: KeyedRow[],
	wanted: PageState | PageFlag,
): Promise<KeyedRow[]> {
	if (isKeyOf(ROW_FLAGS, wanted)) return rows.filter(([key, row]) => ROW_FLAGS[wanted](row, key, context));
	if (!isKeyOf(PAGE_FLAG_TESTS, wanted)) return rows.filter(([key, row]) => stateOf(context, key, row) === wanted);
	const holdings = await Promise.all(rows.map(([key, row]) => readHoldings(context.store, key, row)));
	return rows.filter((_, index) => PAGE_FLAG_TESTS[wanted](context, holdings[index]));
}

export async function describePage(context: Context, cacheKey: string, stored: StoredRow): Promise<ListedPage> {
	const page = splitCacheKey(cacheKey);
	const holdings = await readHoldings(context.store, cacheKey, stored);
	const { row } = holdings;
	const [total] = await context.store.hits.read([cacheKey]);
	return {
		cacheKey,
		...page,
		displayUrl: maskPasswords(page.url),
		state: stateOf(context, cacheKey, stored),
		flags: PAGE_FLAGS.filter((flag) =>
			isKeyOf(ROW_FLAGS, flag) ? ROW_FLAGS[flag](stored, cacheKey, context) : PAGE_FLAG_TESTS[flag](context, holdings),
		),
		nextRenderTime: row?.nextRenderTime ?? null,
		interval: intervalInForce(context.options(), cacheKey, stored),
		intervalSource: configuredInterval(context.options(), { cacheKey, ...intervalFieldsOf(stored) }).source,
		renderedAt: toWhole(stored.lastRenderedAt) ?? null,
		hits: total?.hits ?? 0,
		lastOutcome: row?.lastOutcome ?? null,
		lastError: row?.lastError === undefined ? null : maskPasswords(row.lastError),
	};
}

/** A row's phase, with what the rules and memory add to it. */
export function stateOf({ memory, options, clock }: Context, key: string, stored: StoredRow): PageState {
	if (ruleForKey(options(), key)?.exclude) return 'excluded';
	const host = hostOfKey(key);
	const phase = phaseOf(stored, clock.now());
	if (host === undefined) return 'invalid';
	if (phase === 'dormant') return 'waiting';
	if (phase === 'invalid' || phase === 'waiting' || phase === 'parked') return phase;
	const { lease, blockedBy } = memory.stats.leaseAndBlockOf(key, host);
	if (lease) return 'leased';
	if (phase === 'retrying') return phase;
	return blockedBy ? 'blocked' : 'ready';
}

export function standingNow({ invalidations, options, clock }: Context, holdings: Holdings): Standing {
	return standingOf(holdings, invalidations.current, options(), clock.now());
}

/** A program that uses the queue alone keeps its pages elsewhere, so the row's last render stands in for one. */
function standingOfLastRender(context: Context, holdings: Holdings): Standing {
	const { lastRenderedAt: renderedAt, renderGrantedAt: grantedAt } = holdings.row ?? {};
	const standing = standingNow(context, holdings);
	if (standing !== 'missing' || renderedAt === undefined) return standing;
	return standingNow(context, { ...holdings, page: { renderedAt, grantedAt } });
}

function isKeyOf<Table extends object>(table: Table, name: PropertyKey): name is keyof Table {
	return name in table;
}
