import { hostOfKey, splitCacheKey, type PageKey } from '../../protocol/cache-key.ts';
import { MAX_TIME_MS } from '../../protocol/limits.ts';
import { isInheritedFrom, isListedBy } from '../../protocol/listed-by.ts';
import { keyOfPage } from '../../protocol/page-request.ts';
import { stateOf } from '../../protocol/row-state.ts';
import type { ExportPage, ParsedRow, SourcePage } from '../../protocol/schedule.ts';
import { defineCommand, runOn } from '../cluster/commands.ts';
import { settledOwners } from '../cluster/routing.ts';
import { inTableOrder } from '../domain/key-ranges.ts';
import { normalizeRow, type SlottedRow } from '../domain/row.ts';
import { configuredInterval, type IntervalOptions } from '../domain/rules.ts';
import { offsetOf } from '../domain/slots.ts';
import { paced } from '../ports/clock.ts';
import type { Context } from '../sync/context.ts';
import { ROWS_PER_READ } from '../sync/scan-matching.ts';

const PAGE_ROWS = 5000;

export interface ExportQuery {
	after: string;
	/** Only the pages that this source lists, if any. */
	sourceId?: string;
	/** Only the rows that this node owns. */
	owned?: boolean;
}

const EXPORT = defineCommand({ name: 'export', run: exportPage });

/** One page of the schedule, in order of key. Where no node stores every row, each owner is asked for its own. */
export async function exportRows(context: Context, query: ExportQuery): Promise<ExportPage> {
	const { view } = context.memory.cluster;
	if (view === undefined || context.options().replicas === null || query.owned) return exportPage(context, query);
	const owners = settledOwners(context);
	const pages = await Promise.all(owners.map((owner) => runOn(context, owner, EXPORT, { ...query, owned: true })));
	// Every owner's page is cut at the key where the shortest ends.
	const [next = null] = pages.flatMap((page) => page.next ?? []).toSorted(inTableOrder);
	const rows = pages
		.flatMap((page) => page.rows.map((row) => ({ row, key: keyOfPage(row) })))
		.filter(({ key }) => next === null || inTableOrder(key, next) <= 0)
		.toSorted((one, other) => inTableOrder(one.key, other.key))
		.map(({ row }) => row);
	return { rows, invalid: pages.reduce((sum, page) => sum + (page.next === next ? page.invalid : 0), 0), next };
}

async function exportPage(context: Context, { after, sourceId, owned }: ExportQuery): Promise<ExportPage> {
	const page: ExportPage = { rows: [], invalid: 0, next: null };
	let scanned = 0;
	for await (const stored of paced(context.clock, context.store.schedule.scanRows(ROWS_PER_READ, after))) {
		for (const [key, fields] of owned ? context.memory.cluster.onlyOwned(stored, ([key]) => key) : stored) {
			const row = hostOfKey(key) === undefined ? undefined : normalizeRow(key, fields);
			if (row === undefined) page.invalid++;
			else if (sourceId === undefined) page.rows.push(toExported(row, context.options()));
			else if (isListedBy(row.listedBy, sourceId)) page.rows.push(toSourcePage(row, sourceId));
		}
		if ((scanned += stored.length) >= PAGE_ROWS) return { ...page, next: stored[stored.length - 1][0] };
	}
	return page;
}

function toSourcePage({ cacheKey, listedBy }: SlottedRow, sourceId: string): SourcePage {
	return { ...splitCacheKey(cacheKey), ...(isInheritedFrom(listedBy, sourceId) && { isInherited: true }) };
}

function toExported(row: SlottedRow, options: IntervalOptions): PageKey & ParsedRow {
	const { slotAnchor, effectiveInterval: interval } = row;
	const isInRange = slotAnchor >= 0 && slotAnchor <= MAX_TIME_MS;
	return {
		...splitCacheKey(row.cacheKey),
		interval,
		// The whole anchor, so that a row with no interval keeps its slots under any default.
		offset: isInRange ? slotAnchor : offsetOf(slotAnchor, configuredInterval(options, row).intervalMs),
		nextRenderTime: row.nextRenderTime,
		fromSitemap: row.fromSitemap,
		state: stateOf(row),
	};
}
