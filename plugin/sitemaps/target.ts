import type { ListedRow } from '../../importer/finding.ts';
import type { Scheduled, SourcePage } from '../../protocol/schedule.ts';
import type { Target } from '../../importer/target.ts';
import { pageProblem } from '../../protocol/cache-key.ts';
import { quote } from '../../protocol/errors.ts';
import { describeIssues } from '../../protocol/fields.ts';
import { sourceIdOf } from '../../protocol/listed-by.ts';
import { rowState } from '../../protocol/row-state.ts';
import { exportRows } from '../schedule/export.ts';
import { remove, schedule, type PagePlan } from '../schedule/schedule.ts';
import type { Context } from '../sync/context.ts';

/** The schedule of this node or its cluster, for the rows of a sitemap or a list. */
export function sitemapTarget(context: Context, signal?: AbortSignal): Target {
	const { memory, options } = context;
	return {
		async schedule(rows: ListedRow[], source: string | undefined): Promise<Scheduled> {
			signal?.throwIfAborted();
			const sourceId = source === undefined ? undefined : sourceIdOf(source);
			const plans: PagePlan[] = [];
			const rejected: Scheduled['rejected'] = [];
			for (const [index, row] of rows.entries()) {
				const state = row.state === undefined ? undefined : rowState.safeParse(row.state);
				for (const deviceType of row.deviceType === undefined ? options().deviceTypes : [row.deviceType]) {
					const reason = state?.error ? `state: ${describeIssues(state.error)}` : pageProblem(row.url, deviceType);
					if (reason === undefined) plans.push({ ...row, state: state?.data, deviceType, sourceId });
					else rejected.push({ index, reason });
				}
			}
			const { failures, ...counts } = await schedule(context, plans);
			if (failures.length === 0) return { ...counts, rejected };
			const [{ index, cause }] = failures;
			// In a cluster the fault may be one node's, and the URL tells which.
			throw new Error(memory.cluster.isClustered ? `the write of ${quote(plans[index].url)} failed: ${cause}` : cause);
		},
		async *listedBy(source: string): AsyncIterable<SourcePage[]> {
			for (let after: string | null = ''; after !== null;) {
				signal?.throwIfAborted();
				const page = await exportRows(context, { after, sourceId: sourceIdOf(source) });
				yield page.rows;
				after = page.next;
			}
		},
		unlist: async (pages, source) => (await remove(context, pages, sourceIdOf(source))).removed,
	};
}
