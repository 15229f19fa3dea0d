import { keyOfPage } from '../../protocol/page-request.ts';
import { defineCommand, runOn, type LocalNode } from '../cluster/commands.ts';
import { settledOwners } from '../cluster/routing.ts';
import { inTableOrder } from '../domain/key-ranges.ts';
import { exportPage } from './export-page.ts';
import type { ExportPage } from '../../protocol/schedule.ts';

export interface ExportQuery {
	after: string;
	sourceId?: string;
	/** Only the rows that this node owns. */
	owned?: boolean;
}

const EXPORT = defineCommand({
	name: 'export',
	run: ({ context }, { after, sourceId, owned }: ExportQuery) => exportPage(context, after, sourceId, owned),
});

/** One page of the schedule, in order of key. Where no node stores every row, each owner is asked for its own. */
export async function exportRows(local: LocalNode, query: ExportQuery): Promise<ExportPage> {
	const { view } = local.context.memory.cluster;
	if (view === undefined || local.context.options().replicas === null || query.owned) return EXPORT.run(local, query);
	const owners = settledOwners(local);
	return mergePages(await Promise.all(owners.map((owner) => runOn(local, owner, EXPORT, { ...query, owned: true }))));
}

/** Cuts every owner's page at the key where the shortest ends. */
function mergePages(pages: ExportPage[]): ExportPage {
	const [next = null] = pages.flatMap((page) => page.next ?? []).toSorted(inTableOrder);
	const rows = pages
		.flatMap((page) => page.rows.map((row) => ({ row, key: keyOfPage(row) })))
		.filter(({ key }) => next === null || inTableOrder(key, next) <= 0)
		.toSorted((one, other) => inTableOrder(one.key, other.key))
		.map(({ row }) => row);
	return { rows, invalid: pages.reduce((sum, page) => sum + (page.next === next ? page.invalid : 0), 0), next };
}
