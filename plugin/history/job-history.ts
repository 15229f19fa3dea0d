/** What a worker has to know of a page's past, to judge whether its render is whole. */
import { hostOfKey, splitCacheKey, toCacheKey } from '../../protocol/cache-key.ts';
import type { PageHistory } from '../../protocol/jobs.ts';
import { MINUTE_MS, SECOND_MS } from '../../protocol/limits.ts';
import { originOf } from '../../protocol/patterns.ts';
import { deathOf } from '../domain/endpoint.ts';
import { isUnnamed } from '../domain/miss.ts';
import type { PageHead } from '../domain/page.ts';
import { ruleForKey } from '../domain/rules.ts';
import { goodPageOf } from '../domain/ruling.ts';
import type { Holdings } from '../domain/standing.ts';
import { readHoldings } from '../pages/holdings.ts';
import type { Context } from '../sync/context.ts';
import { ROWS_PER_READ, type KeyedRow } from '../sync/scan-matching.ts';
import { BriefCache } from './brief-cache.ts';
import { answeringEndpointsOf, failingEndpointsOf } from './endpoints.ts';

const NAMED_PAGES = 2;
const ROWS_TO_SEARCH = 5000;

/** By the key of the home page. */
const namedPages = new BriefCache(findNamedPages, ({ length }) => (length > 0 ? MINUTE_MS : SECOND_MS));

export async function historyOf(context: Context, holdings: Holdings<PageHead>): Promise<PageHistory> {
	const { key, row, page } = holdings;
	const host = hostOfKey(key)!;
	const good = goodPageOf(holdings, context.invalidations.current);
	const hasWholeCopy = good !== undefined && !good.partial;
	const failing = await failingEndpointsOf(context, host);
	const now = context.clock.now();
	const history: PageHistory = {
		textLength: good?.summary?.textLength,
		drawing: good?.drawing,
		answering: (page?.partial ? page.answeredWhole : page?.answered) ?? (await answeringEndpointsOf(context, host)),
		dead: failing.filter((run) => deathOf(run, hasWholeCopy) <= now).map(({ endpoint }) => endpoint),
	};
	if ((row?.requestedAt !== undefined && !row.isMiss) || row?.invalidatedAt !== undefined) history.isRequested = true;
	if (!row || !isUnnamed(row)) return history;
	const { url, deviceType } = splitCacheKey(key);
	const homeKey = toCacheKey(`${originOf(url)}/`, deviceType);
	// A site that shows its home page for any path keeps its home page.
	const named = key === homeKey ? [] : await namedPages.get(context, homeKey);
	return named.length > 0 ? { ...history, namedPages: named } : history;
}

async function findNamedPages(context: Context, homeKey: string): Promise<string[]> {
	const { store, options, invalidations } = context;
	const { url: home } = splitCacheKey(homeKey);
	const urls = new Set<string>();
	const consider = async ([key, row]: KeyedRow): Promise<void> => {
		const isNamed = (row.crawledAt ?? row.oneOff ?? undefined) === undefined;
		if (!isNamed || (row.failingSince ?? undefined) !== undefined || ruleForKey(options(), key)?.exclude) return;
		if (goodPageOf(await readHoldings(store, key, row), invalidations.current)) urls.add(splitCacheKey(key).url);
	};
	const [homeRow] = await store.schedule.read([homeKey]);
	if (homeRow) await consider([homeKey, homeRow]);
	let searched = 0;
	for await (const rows of store.schedule.scanRows(ROWS_PER_READ, '', home)) {
		for (const [key, row] of rows) {
			if (urls.size === NAMED_PAGES || searched++ === ROWS_TO_SEARCH) return [...urls];
			if ((row.lastRenderedAt ?? undefined) !== undefined) await consider([key, row]);
		}
	}
	return [...urls];
}
