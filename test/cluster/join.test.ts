import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { pickPorts } from '../../cli/serve/ports.ts';
import { ADMIN, useHarper } from '../support/harper.ts';
import { range, urlOf } from '../support/rig.ts';
import { skip } from './fleet.ts';

describe('a single node, and then a second', () => {
	const first = useHarper({ host: '127.0.0.2' });

	test('alone, it has no fleet, keeps its schedule alone in its database, and cannot be drained', async () => {
		await first.schedule(range(200).map((index) => ({ url: urlOf(index) })));
		assert.equal((await first.call('status')).fleet, undefined);
		const tables = await first.operation({ operation: 'describe_database', database: 'render_schedule' });
		assert.deepEqual(Object.keys(tables), ['RenderSchedule']);
		await first.refuses(409, /no live peer/, 'drain', {});
		await first.refuses(400, /^node: "elsewhere" is not in the fleet/, 'drain', { node: 'elsewhere' });
	});

	test('`serve --join` takes a share of the rows that it had', { skip }, async (context) => {
		const [port, operationsPort, mqttPort] = (await pickPorts('127.0.0.3', [0, 0, 0])).map(String);
		const place = ['--root', join(first.root, 'second'), '--host', '127.0.0.3', '--join', first.process.operationsUrl];
		const ports = ['--port', port, '--operations-port', operationsPort, '--mqtt-port', mqttPort];
		const env = { ...process.env, HDB_ADMIN_USERNAME: ADMIN.username, HDB_ADMIN_PASSWORD: ADMIN.password };
		const second = spawn(process.execPath, ['dist/cli/main.js', 'serve', ...place, ...ports], {
			env,
			stdio: ['ignore', 'pipe', 'ignore'],
		});
		context.after(() => second.kill() && once(second, 'exit'));
		assert.match(String(await Promise.race([once(second.stdout, 'data'), once(second, 'exit')])), /^Serving/);
		const isShared = ({ fleet = [] }) =>
			fleet.length === 2 && fleet[0].due + fleet[1].due === 200 && fleet.every(({ due }) => due > 70);
		await first.untilStatus('two shares', isShared);
	});
});
