import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { runOperation } from '../../cli/serve/harper-process.ts';
import { TIMEOUT_MS } from '../../plugin/cluster/peer-rpc.ts';
import { ADMIN } from '../support/harper.ts';
import { reservePorts } from '../support/ports.ts';
import { range, urlOf } from '../support/samples.ts';
import { Fleet, skip } from './fleet.ts';

async function envelopesAt(operationsUrl) {
	const everything = { search_attribute: 'id', search_value: '*', get_attributes: ['envelope'] };
	const search = { operation: 'search_by_value', database: 'render_relay', table: 'Letter', ...everything };
	return (await runOperation(operationsUrl, ADMIN, search)).map(({ envelope }) => JSON.parse(envelope));
}

describe('a single node, and then a second', () => {
	const fleet = new Fleet({});
	let first;
	before(async () => (first = await fleet.startAlone()));
	after(() => fleet.destroy());

	test('alone, it has no fleet, keeps its schedule alone in its database, and cannot be drained', async () => {
		await first.schedule(range(200).map((index) => ({ url: urlOf(index) })));
		assert.equal((await first.call('status')).fleet, undefined);
		const tables = await first.operation({ operation: 'describe_database', database: 'render_schedule' });
		assert.deepEqual(Object.keys(tables), ['RenderSchedule']);
		await first.refuses(409, /no live peer/, 'drain', {});
		await first.refuses(400, /^node: "elsewhere" is not in the fleet/, 'drain', { node: 'elsewhere' });
	});

	test(
		'`serve --join` takes a share of its rows, also when calls are the last to connect',
		{ skip },
		async (context) => {
			const root = join(first.root, 'second');
			const [port, operationsPort, mqttPort] = (await reservePorts('127.0.0.3')).map(String);
			const place = ['--root', root, '--host', '127.0.0.3', '--join', first.process.operationsUrl];
			const ports = ['--port', port, '--operations-port', operationsPort, '--mqtt-port', mqttPort];
			const env = { ...process.env, HDB_ADMIN_USERNAME: ADMIN.username, HDB_ADMIN_PASSWORD: ADMIN.password };
			fleet.blockedDatabases = () => (existsSync(join(root, 'joined')) ? ['render_relay'] : []);
			const second = spawn(process.execPath, ['dist/cli/main.js', 'serve', ...place, ...ports], { env });
			let complaints = '';
			second.stderr.on('data', (text) => (complaints += text));
			context.after(() => second.kill() && once(second, 'close'));
			const said = String(await Promise.race([once(second.stdout, 'data'), once(second, 'close')]));
			assert.match(said, /^Serving/, complaints);

			// By its third heartbeat the first node has called the second, and that letter will come in a base copy.
			const heard = new Set();
			await first.untilStatus('three heartbeats', ({ fleet: all }) => {
				if (all?.[1]?.heardAt) heard.add(Math.floor(all[1].heardAt / 1000));
				return heard.size > 2;
			});
			assert.equal((await first.call('status')).due, 200);
			fleet.blockedDatabases = () => [];
			const unblockedAt = Date.now();

			const isShared = ({ fleet: all }) => all[0].due + all[1].due === 200 && all.every(({ due }) => due > 70);
			await first.untilStatus('two shares', isShared);
			const [here, there] = await Promise.all(
				[first.process.operationsUrl, `http://127.0.0.3:${operationsPort}`].map(envelopesAt),
			);
			const answered = new Set(here.map(({ id }) => id));
			const earlyCalls = there.filter(({ isAnswer, expiresAt }) => !isAnswer && expiresAt - TIMEOUT_MS < unblockedAt);
			assert.ok(
				earlyCalls.some(({ id }) => answered.has(id)),
				JSON.stringify({ unblockedAt, here, there }),
			);
		},
	);
});
