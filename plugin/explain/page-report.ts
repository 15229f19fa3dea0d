import { hostOfUrl, splitCacheKey, type PageKey } from '../../protocol/cache-key.ts';
import { HttpError, quote } from '../../protocol/errors.ts';
import type { KeptVersion, LastResult, PageReport } from '../../protocol/page-report.ts';
import { keyOfPage, pagesOf, type PageRequest } from '../../protocol/page-request.ts';
import { maskPasswords } from '../../protocol/secrets.ts';
import { loadRecords } from '../checks/input-records.ts';
import { defineCommand } from '../cluster/commands.ts';
import { runOnOwner } from '../cluster/routing.ts';
import { ruleFor } from '../domain/rules.ts';
import { goodPageOf } from '../domain/ruling.ts';
import { isPurged, pageInForce } from '../domain/standing.ts';
import { readHoldings, type StoredHoldings } from '../pages/holdings.ts';
import { readKept } from '../pages/kept-results.ts';
import type { KeptResult } from '../ports/store.ts';
import { resolveSpelling } from '../schedule/find.ts';
import type { Context } from '../sync/context.ts';
import { outlookOf } from './crawler-outlook.ts';
import { explainRow } from './explain.ts';

const REPORT = defineCommand({ name: 'reportOnPage', run: reportOnKey });

const READ_REFUSED = defineCommand({
	name: 'readRefusedPage',
	run: async (context, key: string) => (await readRefused(context, await holdingsOf(context, key))) ?? null,
});

const READ_LAST_WHOLE = defineCommand({
	name: 'readLastWholePage',
	run: async (context, key: string) => (await readLastWhole(context, await holdingsOf(context, key))) ?? null,
});

/** It takes a URL as people type it: in any spelling, and with or without its scheme. */
export async function reportOnPage(context: Context, asked: PageRequest): Promise<PageReport> {
	const { page, hint } = await findTyped(context, asked);
	return { ...(await runOnOwner(context, REPORT, keyOfPage(page), String)), hint };
}

export async function keptPage(
	context: Context,
	asked: PageRequest,
	version: KeptVersion,
): Promise<Required<KeptResult>> {
	const { page } = await findTyped(context, asked);
	const command = version === 'refused' ? READ_REFUSED : READ_LAST_WHOLE;
	const kept = await runOnOwner(context, command, keyOfPage(page), String);
	if (!kept?.content) throw new HttpError(404, `url: no ${version} render is kept for ${quote(page.url)}`);
	return kept as Required<KeptResult>;
}

async function findTyped(
	context: Context,
	{ url, deviceType }: PageRequest,
): Promise<{ page: PageKey; hint?: string }> {
	const urls = hostOfUrl(url) === undefined && !url.includes('://') ? [`https://${url}`, `http://${url}`] : [url];
	const found = await Promise.all(urls.map((one) => resolveSpelling(context, { url: one, deviceType })));
	const [row] = found.flatMap(({ rows }) => rows);
	return row
		? { page: row }
		: { page: pagesOf({ url: urls[0], deviceType }, context.options())[0], hint: found[0].hint };
}

export async function reportOnKey(context: Context, key: string): Promise<PageReport> {
	const { url, deviceType } = splitCacheKey(key);
	const holdings = await holdingsOf(context, key);
	const { row, page } = holdings;
	const rule = ruleFor(context.options(), url);
	const refused = await readRefused(context, holdings);
	const lastWhole = await readLastWhole(context, holdings);
	const once = row ? undefined : await readKept(context.store, 'once', key);
	const [record] = await loadRecords(context, [page?.inputs]);
	const isShown = page && !rule?.exclude && !isPurged(holdings, context.invalidations.current);
	return {
		url,
		deviceType,
		explanation: (await explainRow(context, key)) ?? null,
		excludedBy: rule?.exclude ? rule.match : null,
		crawlers: outlookOf(context, holdings),
		stored: isShown ? { renderedAt: page.renderedAt, isInForce: pageInForce(holdings) !== undefined } : null,
		refused: refused ? { ...toLastResult(refused), isKept: refused.content !== undefined } : null,
		lastWhole: lastWhole?.content ? { renderedAt: lastWhole.at } : null,
		lastResult: once && once.at >= (page?.renderedAt ?? 0) ? toLastResult(once) : null,
		inputs: (record?.inputs ?? []).map((input) => ({
			url: maskPasswords(input.url ?? url),
			kind: input.kind,
			hasFailed: input.hasFailed,
		})),
	};
}

async function holdingsOf({ store, invalidations }: Context, key: string): Promise<StoredHoldings> {
	if (invalidations.isBehind) await invalidations.refresh();
	return readHoldings(store, key, (await store.schedule.read([key]))[0]);
}

/** It counts only while the page goes on failing, and a purge takes it too. */
async function readRefused(context: Context, { key, row }: StoredHoldings): Promise<KeptResult | undefined> {
	if (row?.failingSince === undefined) return undefined;
	const kept = await readKept(context.store, 'refused', key);
	const purgedAt = Math.max(
		row.purgedAt ?? 0,
		context.invalidations.current.latestPurge(splitCacheKey(key).url)?.at ?? 0,
	);
	return kept && kept.at >= row.failingSince && kept.at > purgedAt ? kept : undefined;
}

async function readLastWhole(context: Context, holdings: StoredHoldings): Promise<KeptResult | undefined> {
	const good = goodPageOf(holdings, context.invalidations.current);
	return good?.partial && readKept(context.store, 'whole', holdings.key);
}

function toLastResult({ at, outcome, error, statusCode, redirectedTo }: KeptResult): LastResult {
	return { at, outcome, error, statusCode, redirectedTo };
}
