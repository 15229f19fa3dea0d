import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { TIMEOUT_MS } from '../../plugin/cluster/peer-rpc.ts';
import { scratchFolder } from '../support/harper.ts';
import { HOUR, keyOf, range, urlOf } from '../support/samples.ts';
import { Fleet, skip } from './fleet.ts';
import { assertShareComesAndGoes } from './shares.ts';

async function envelopesOf(node) {
	const everything = { search_attribute: 'id', search_value: '*', get_attributes: ['envelope'] };
	const search = { operation: 'search_by_value', database: 'render_relay', table: 'Letter', ...everything };
	return (await node.operation(search)).map(({ envelope }) => JSON.parse(envelope));
}

describe('a single node, and then a second', () => {
	const fleet = new Fleet({});
	const names = range(200);
	let first, leased;
	before(async () => (first = await fleet.startAlone()));
	after(() => fleet.destroy());

	test('alone, it has no fleet, keeps its schedule alone in its database, and cannot be drained', async () => {
		const removed = range(20).map((name) => `removed-${name}`);
		await first.schedule(
			[...names, ...removed].map((name) => ({ url: urlOf(name), nextRenderTime: Date.now() - HOUR })),
		);
		await first.call('remove', { rows: removed.map((name) => ({ url: urlOf(name) })) });
		assert.equal((await first.call('status')).fleet, undefined);
		const tables = await first.operation({ operation: 'describe_database', database: 'render_schedule' });
		assert.deepEqual(Object.keys(tables), ['RenderSchedule']);
		await first.refuses(409, /no live peer/, 'drain', {});
		await first.refuses(400, /^node: "elsewhere" is not in the fleet/, 'drain', { node: 'elsewhere' });
	});

	test('`serve --join` takes a share of its rows, also when calls are the last to connect', { skip }, async () => {
		const root = scratchFolder();
		fleet.blockedDatabases = () => (existsSync(join(root, 'joined')) ? ['render_relay'] : []);
		await fleet.serveAndJoin(root);

		// By its third heartbeat the first node has called the second, and that letter will come in a base copy.
		const heard = new Set();
		await first.untilStatus('three heartbeats', ({ fleet: all }) => {
			if (all?.[1]?.heardAt) heard.add(Math.floor(all[1].heardAt / 1000));
			return heard.size > 2;
		});
		assert.equal((await first.call('status')).due, names.length);
		leased = await first.claimAll(20);
		fleet.blockedDatabases = () => [];
		const unblockedAt = Date.now();

		const isShared = ({ fleet: all }) => all[0].due + all[1].due === 180 && all.every(({ due }) => due > 70);
		await first.untilStatus('two shares', isShared);
		const [here, there] = await Promise.all(fleet.nodes.map(envelopesOf));
		const answered = new Set(here.map(({ id }) => id));
		const earlyCalls = there.filter(({ isAnswer, expiresAt }) => !isAnswer && expiresAt - TIMEOUT_MS < unblockedAt);
		assert.ok(
			earlyCalls.some(({ id }) => answered.has(id)),
			JSON.stringify({ unblockedAt, here, there }),
		);
	});

	test('it has only its share, with its due times and leases, and can be drained', { skip }, () => {
		const keys = names.map((name) => keyOf(name));
		return assertShareComesAndGoes(fleet, keys, leased);
	});
});
