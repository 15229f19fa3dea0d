import { harperTable, inTransaction, unguarded } from './api.ts';
import type { SitemapPart, SitemapStore } from '../ports/store.ts';

const TABLE_NAMES: Record<SitemapPart, string> = { outcome: 'SitemapOutcome', files: 'SitemapFiles' };

export const harperSitemaps: SitemapStore = {
	async read(part: SitemapPart, url: string): Promise<unknown> {
		const table = harperTable('render_sweep', TABLE_NAMES[part]);
		const record = await unguarded(table, async (context) => table.get(url, context));
		return typeof record?.json === 'string' ? JSON.parse(record.json) : undefined;
	},
	async write(part: SitemapPart, url: string, value: object): Promise<void> {
		const table = harperTable('render_sweep', TABLE_NAMES[part]);
		await inTransaction(table, async (context) => table.put(url, { url, json: JSON.stringify(value) }, context));
	},
};
