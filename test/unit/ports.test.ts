import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { describe, it } from 'node:test';
import { pickPorts } from '../../cli/serve/ports.ts';

const HOST = '127.0.0.1';
/** Linux hands out ports from here up, and other systems from higher still. */
const FIRST_EPHEMERAL_PORT = 32_768;

describe('picking ports', () => {
	it('takes none that the system could give to another process before they are used', async () => {
		const ports = await pickPorts(HOST, [0, 0, 0]);
		assert.equal(new Set(ports).size, 3);
		assert.ok(Math.max(...ports) < FIRST_EPHEMERAL_PORT, String(ports));
	});

	it('gives a preferred port once, even if nothing listens there yet', async () => {
		const preferred = 20_998;
		assert.deepEqual(await pickPorts(HOST, [preferred]), [preferred]);
		assert.notDeepEqual(await pickPorts(HOST, [preferred]), [preferred]);
	});

	it('passes over a preferred port where something listens', async (t) => {
		const server = createServer().listen(0, HOST);
		t.after(() => server.close());
		await once(server, 'listening');
		const { port } = server.address();
		assert.notDeepEqual(await pickPorts(HOST, [port]), [port]);
	});
});
