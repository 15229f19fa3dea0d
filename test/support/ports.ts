import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { assertPortIsFree } from '../../cli/serve/ports.ts';
import { until } from './wait.ts';

/** Below the range that systems hand out by themselves, from which any process might take a port during a restart. */
const [FIRST_PORT, LAST_PORT] = [21_000, 31_999];
const LOCK_PORT = FIRST_PORT - 1;

/** Three ports that no other test gets while this process lives. A UDP socket on the same number is the reservation. */
export async function reservePorts(host) {
	const ports = [];
	for (let port = FIRST_PORT; ports.length < 3; port++) {
		if (port > LAST_PORT) throw new Error(`No free port on ${host}`);
		const reservation = createSocket('udp4').bind(port, '127.0.0.1').unref();
		try {
			await once(reservation, 'listening');
			await assertPortIsFree(host, port);
			ports.push(port);
		} catch {
			reservation.close();
		}
	}
	return ports;
}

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
