import { MAX_BATCH_ITEMS, MAX_FAILURES_PER_PAGE } from '../../protocol/limits.ts';
import type { FailingHosts, FailurePage, Retried } from '../../protocol/failures.ts';
import { defineCommand, type LocalNode } from '../cluster/commands.ts';
import { scatter, sumOf } from '../cluster/routing.ts';
import { INDEX_BOTTOM, type IndexPosition } from '../ports/store.ts';
import { countByHost } from './failing-hosts.ts';
import { describeFailures, findFailing, retryFailing } from './failures.ts';

/** Among this node's own rows. */
export interface Scope {
	host?: string;
	after?: IndexPosition;
}

const RETRY = defineCommand({
	name: 'retry',
	run: ({ context, writer }, keys: readonly string[]) => retryFailing(context, writer, keys),
});

export async function failures(
	{ context }: LocalNode,
	{ host, after = INDEX_BOTTOM }: Scope,
	limit: number,
): Promise<FailurePage> {
	return describeFailures(context, await findFailing(context, after, limit, host));
}

export async function failingHosts({ context }: LocalNode, after = INDEX_BOTTOM): Promise<FailingHosts> {
	const { keys, next } = await findFailing(context, after, MAX_FAILURES_PER_PAGE);
	return { hosts: await countByHost(context, keys), next };
}

/** Renders failing pages now: those of `cacheKeys`, or else a batch of those in the scope. */
export async function retry(
	local: LocalNode,
	{ cacheKeys, host, after = INDEX_BOTTOM }: Scope & { cacheKeys?: string[] },
): Promise<Retried> {
	if (cacheKeys) {
		const parts = await scatter(
			local,
			RETRY,
			cacheKeys,
			(key) => key,
			(keys) => keys,
		);
		return { queued: sumOf(parts, (queued) => queued), next: null };
	}
	const { keys, next } = await findFailing(local.context, after, MAX_BATCH_ITEMS, host);
	return { queued: await RETRY.run(local, keys), next };
}
