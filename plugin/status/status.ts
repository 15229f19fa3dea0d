import type { NodeStatus } from '../../protocol/status.ts';
import type { Context } from '../sync/context.ts';

export function readStatus({ memory, node, disk: guard, options }: Context): NodeStatus {
	const disk = guard?.status;
	const queue = memory.stats.status();
	// The feed reads the transaction log, so it is no better than that log.
	if (disk?.state === 'failed')
		Object.assign(queue, { feed: 'down' }, queue.status === 'empty' && { status: 'unready' });
	return { hostname: node, ...queue, disk, fleet: memory.cluster.view?.fleet, options: options() };
}
