import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { pickPorts } from '../../cli/serve/ports.ts';
import { until } from './wait.ts';

/** Just below the ports that `pickPorts` gives. */
const LOCK_PORT = 20_999;

/** Three ports that no other test gets while this process lives. */
export const reservePorts = (host) => pickPorts(host, [0, 0, 0]);

/** Runs `work` while no other test's process runs any. Unlike a lock file, the socket cannot outlive a crash. */
export async function alone(work) {
	const lock = await until('the lock', tryToLock, 300_000);
	return work().finally(() => lock.close());
}

function tryToLock() {
	const socket = createSocket('udp4').bind(LOCK_PORT, '127.0.0.1');
	return once(socket, 'listening').then(
		() => socket,
		() => void socket.close(),
	);
}
