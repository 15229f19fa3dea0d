import assert from 'node:assert/strict';
import { rankNodes } from '../../plugin/domain/ownership.ts';
import { HOUR } from '../support/samples.ts';
import { untilSettled } from './fleet.ts';

/** Waits until each of these nodes has just its own of the keys, due or leased. */
async function untilShared(keys, nodes) {
	const hosts = nodes.map(({ host }) => host);
	const shareOf = ({ host }) => keys.filter((key) => rankNodes(key, hosts)[0] === host).length;
	const hasShare = (node) => node.call('status').then(({ due, leased }) => due + leased === shareOf(node));
	const areShared = async () => (await Promise.all(nodes.map(hasShare))).every(Boolean);
	await untilSettled(`the shares of ${hosts}`, areShared).catch(async () => {
		const describe = async (node) => {
			const { due, leased } = await node.call('status');
			return `${node.host}: ${due} due, ${leased} leased, share ${shareOf(node)}, ${(await node.rows()).length} stored`;
		};
		assert.fail((await Promise.all(nodes.map(describe))).join('; '));
	});
}

/**
 * The fleet's last node has just joined. It must take its share of `keys`, which came due an hour ago, and give it back
 * when it is drained. The others granted `leased` while it joined.
 */
export async function assertShareComesAndGoes(fleet, keys, leased) {
	const { nodes } = fleet;
	const [newcomer, others] = [nodes.at(-1), nodes.slice(0, -1)];
	await fleet.untilOwners(nodes);
	await untilShared(keys, nodes);
	assert.equal((await newcomer.rows()).length, (await others[0].rows()).length, 'a removed row came back');
	const held = [...leased, ...(await newcomer.claim(20))];

	await others[0].call('drain', { node: newcomer.host });
	await newcomer.untilStatus('the drain', ({ fleet: all }) => all.at(-1).state === 'drained');
	await untilShared(keys, others);
	await nodes.pop().destroy();
	assert.deepEqual(new Set(await others.at(-1).report(held)), new Set(['accepted']));
	const rest = (await Promise.all(others.map((node) => node.claim()))).flat();
	assert.deepEqual([...held, ...rest].map(({ cacheKey }) => cacheKey).toSorted(), keys.toSorted());
	assert.ok(rest.every(({ dueAt }) => dueAt <= Date.now() - HOUR));
	await others[0].report(rest);
}
