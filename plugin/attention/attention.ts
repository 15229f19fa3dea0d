/** What needs attention on the site. Nothing here scans the pages, so it costs as much for a million as for a hundred. */
import { ruleToPaste } from '../../protocol/account.ts';
import type { Attention, Concern } from '../../protocol/attention.ts';
import { groupBy } from '../../protocol/batches.ts';
import { hostOfKey, splitCacheKey } from '../../protocol/cache-key.ts';
import { DAY_MS } from '../../protocol/limits.ts';
import { keyOfPage } from '../../protocol/page-request.ts';
import type { CrawlerLogFilter, CrawlerRequest } from '../../protocol/serving.ts';
import { defineCommand, runOn } from '../cluster/commands.ts';
import { settledOwners } from '../cluster/routing.ts';
import { normalFormOf } from '../domain/rules.ts';
import { readShelf } from '../pages/kept-results.ts';
import { readCrawlerLog } from '../serving/crawler-log.ts';
import type { Context } from '../sync/context.ts';
import { groupFailing } from './failing-pages.ts';
import { Grouping, matchesOf, mostHitsFirst, type Group, type Groups } from './grouping.ts';
import { findQueryConcerns } from './queries.ts';
import { readSurvey } from './stored-pages.ts';

const LOGGED_FOR_MS = 7 * DAY_MS;
const MAX_READ_REQUESTS = 2000;

const READ_GROUPS = defineCommand({
	name: 'readAttention',
	run: async (context): Promise<Groups[]> => [await groupFailing(context), await readSurvey(context)],
});

export async function readAttention(context: Context): Promise<Attention> {
	const ofNodes = await Promise.all(settledOwners(context).map((owner) => runOn(context, owner, READ_GROUPS, null)));
	const grouping = new Grouping();
	for (const { groups, isWhole } of ofNodes.flat()) {
		for (const group of groups) grouping.merge(group);
		grouping.isWhole &&= isWhole;
	}
	await addSoft404s(context, grouping);
	const { groups, isWhole } = grouping.read();
	const concerns = await Promise.all(groups.map((group) => withRules(context, group)));
	const misses = await readRequests(context, { result: 'any-miss', match: '*?*' });
	if (misses.length > 0) {
		const hits = await readRequests(context, { result: 'any-hit', match: '*?*' });
		concerns.push(...(await findQueryConcerns(context, misses, hits)));
	}
	return { concerns: concerns.toSorted(mostHitsFirst), isWhole };
}

/** They have no row, and so no count of hits but the log. */
async function addSoft404s(context: Context, grouping: Grouping): Promise<void> {
	const { store, options } = context;
	const keys = (await readShelf(store, 'soft-404')).map(({ key }) => key);
	if (keys.length === 0) return;
	const rows = await store.schedule.read(keys);
	const requests = groupBy(await readRequests(context, { status: 404 }), ({ url, deviceType }) =>
		keyOfPage({ url: normalFormOf(options(), url) ?? url, deviceType }),
	);
	for (const [index, key] of keys.entries()) {
		if (rows[index]?.lastOutcome === 'rendered' || rows[index]?.lastOutcome === 'unchanged') continue;
		const page = { ...splitCacheKey(key), hits: requests.get(key)?.length ?? 0 };
		grouping.add({ kind: 'soft-404', cause: `Made-up paths on ${hostOfKey(key)}` }, page, options());
	}
}

/** The worker names the remedy in its account of a render. */
async function withRules({ store }: Context, group: Group): Promise<Concern> {
	const { matches: _matches, start: _start, ...concern } = group;
	const accounts = await store.accounts.read(group.examples.map(keyOfPage));
	const remedy = accounts.find((stored) => stored?.account?.atFault === group.cause)?.account!.remedy;
	return { ...concern, rules: remedy ? matchesOf(group).map((match) => ruleToPaste(match, remedy)) : [] };
}

async function readRequests(context: Context, filter: Partial<CrawlerLogFilter>): Promise<CrawlerRequest[]> {
	if (!context.options().serving) return [];
	const since = context.clock.now() - LOGGED_FOR_MS;
	return (await readCrawlerLog(context, { ...filter, since, limit: MAX_READ_REQUESTS })).requests;
}
