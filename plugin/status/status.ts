import type { NodeStatus } from '../../protocol/status.ts';
import type { Context } from '../sync/context.ts';

export function readStatus({ memory, node, options }: Context): NodeStatus {
	return { hostname: node, ...memory.stats.status(), fleet: memory.cluster.view?.fleet, options: options() };
}
