import { hostOfKey, splitCacheKey, type PageKey } from '../../protocol/cache-key.ts';
import { pacer } from '../ports/clock.ts';
import { MAX_TIME_MS } from '../../protocol/limits.ts';
import { isInheritedFrom, isListedBy } from '../../protocol/listed-by.ts';
import { stateOf } from '../../protocol/row-state.ts';
import type { ExportPage, ParsedRow, SourcePage } from '../../protocol/schedule.ts';
import { normalizeRow, type SlottedRow } from '../domain/row.ts';
import { configuredInterval, type IntervalOptions } from '../domain/rules.ts';
import { offsetOf } from '../domain/slots.ts';
import type { Context } from '../sync/context.ts';

const SCAN_ROWS = 250;
const PAGE_ROWS = 5000;

/** One page of the table in order of key. With `sourceId` it holds only the pages that that source lists, if any. */
export async function exportPage(
	context: Context,
	after: string,
	sourceId?: string,
	isOwnedOnly = false,
): Promise<ExportPage> {
	const page: ExportPage = { rows: [], invalid: 0, next: null };
	const rest = pacer(context.clock);
	let scanned = 0;
	for await (const stored of context.store.schedule.scanRows(SCAN_ROWS, after)) {
		for (const [key, fields] of isOwnedOnly ? context.memory.cluster.onlyOwned(stored, ([key]) => key) : stored) {
			const row = hostOfKey(key) === undefined ? undefined : normalizeRow(key, fields);
			if (row === undefined) page.invalid++;
			else if (sourceId === undefined) page.rows.push(toExported(row, context.options()));
			else if (isListedBy(row.listedBy, sourceId)) page.rows.push(toSourcePage(row, sourceId));
		}
		if ((scanned += stored.length) >= PAGE_ROWS) return { ...page, next: stored[stored.length - 1][0] };
		await rest();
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
