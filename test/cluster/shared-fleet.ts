import { after, before } from 'node:test';
import { componentDirectory } from '../../cli/serve/harper-process.ts';
import { stageOptions } from '../../cli/serve/stage.ts';
import { keepOrDestroy } from '../support/kept.ts';
import { Fleet, untilSettled } from './fleet.ts';

const fleet = new Fleet();

/**
 * A fleet for the enclosing suite, on which the plugin has just started with these options and empty tables. With
 * `commit`, the nodes run that past release. Otherwise they may be those that the suite before has left running.
 */
export function useFleet({ options, count, commit }) {
	before(async () => {
		fleet.options = options;
		const running = await Promise.all(fleet.nodes.map((node) => node.isRunning()));
		if (!commit && running.length === count && running.every(Boolean)) return renew();
		await fleet.destroy();
		await fleet.start(count, commit);
	});
	after(() => keepOrDestroy(fleet));
	return fleet;
}

/** No node starts until all are empty, since what one still had would replicate to the others. */
async function renew() {
	const onEveryNode = (step) => Promise.all(fleet.nodes.map((node) => node.renewalStep(step)));
	// A node that stops would wait a minute to hand its last hits to peers that have stopped too.
	for (const step of ['saveHits', 'stop', 'unplace']) await onEveryNode(step);
	await untilSettled('empty tables', async () => (await onEveryNode('empty')).every((removed) => removed === 0));
	for (const node of fleet.nodes) {
		Object.assign(node, { options: fleet.options, optionsInForce: fleet.options });
		stageOptions(componentDirectory(node.root), fleet.options);
	}
	await onEveryNode('start');
	await fleet.untilOwners(fleet.nodes);
}
