import { HttpError, quote } from '../../protocol/errors.ts';
import type { Draining } from '../../protocol/cluster.ts';
import type { Context } from '../sync/context.ts';
import { defineCommand, runOn } from './commands.ts';

const DRAIN = defineCommand({
	name: 'drain',
	run({ memory, node }, undo: boolean): Draining {
		const { fleet = [], state = 'live' } = memory.cluster.view ?? {};
		if (!undo && !fleet.some((peer) => peer.hostname !== node && peer.state === 'live')) {
			throw new HttpError(409, 'there is no live peer to take the rows; use pause to stop granting');
		}
		memory.cluster.requestDrain(!undo);
		return { hostname: node, state };
	},
});

/** Asks a node, by default this one, to move its rows and leases to its peers, or to take them back. */
export async function drain(context: Context, asked: { node?: string; undo?: boolean }): Promise<Draining> {
	const { memory, node: self } = context;
	const { node = self, undo = false } = asked;
	if (node !== self && !memory.cluster.view?.fleet.some(({ hostname }) => hostname === node)) {
		throw new HttpError(400, `node: ${quote(node)} is not in the fleet`);
	}
	return runOn(context, node, DRAIN, undo);
}
