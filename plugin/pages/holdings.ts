import { normalizeRow, type SlottedRow, type StoredRow } from '../domain/row.ts';
import { pageInForce, type Holdings } from '../domain/standing.ts';
import type { StoredPage } from '../ports/page-store.ts';
import type { Store } from '../ports/store.ts';

export interface StoredHoldings extends Holdings<StoredPage> {
	row: SlottedRow | undefined;
}

/** All that a page's standing depends on. The verdict is read only if no page is in force. */
export async function readHoldings(store: Store, key: string, stored: StoredRow | undefined): Promise<StoredHoldings> {
	const holdings: StoredHoldings = { key, row: normalizeRow(key, stored), page: await store.pages.read(key) };
	if (!pageInForce(holdings)) [holdings.verdict] = await store.verdicts.read([key]);
	return holdings;
}
