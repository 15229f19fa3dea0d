import { CRAWLERS } from '../../protocol/crawlers.ts';
import { compilePattern } from '../../protocol/patterns.ts';
import { maskPasswords } from '../../protocol/secrets.ts';
import type { CrawlerLog, CrawlerLogFilter, CrawlerRequest } from '../../protocol/serving.ts';
import { defineCommand, runOn } from '../cluster/commands.ts';
import type { Context } from '../sync/context.ts';

const READ_LOG = defineCommand({
	name: 'readCrawlerLog',
	run({ node, servingMemory }, { crawler, result, match, limit }: CrawlerLogFilter): CrawlerRequest[] {
		const matches = compilePattern(match ?? '*');
		const requests = (crawler ? [crawler] : CRAWLERS)
			.flatMap((family) => servingMemory!.log.read(family))
			.filter((request) => request.result === (result ?? request.result) && matches(request.url));
		return latest(requests, limit).map((request) => ({ ...request, url: maskPasswords(request.url), node }));
	},
});

/** The latest requests to any node. */
export async function readCrawlerLog(context: Context, filter: CrawlerLogFilter): Promise<CrawlerLog> {
	const { memory, node: self } = context;
	const nodes = [...new Set([self, ...(memory.cluster.view?.fleet.map(({ hostname }) => hostname) ?? [])])];
	const logs = await Promise.all(nodes.map((node) => runOn(context, node, READ_LOG, filter).catch(() => undefined)));
	return {
		requests: latest(
			logs.flatMap((log) => log ?? []),
			filter.limit,
		),
		unreachable: nodes.filter((_, index) => logs[index] === undefined),
	};
}

function latest<Request extends { at: number }>(requests: readonly Request[], limit: number): Request[] {
	return requests.toSorted((one, other) => other.at - one.at).slice(0, limit);
}
