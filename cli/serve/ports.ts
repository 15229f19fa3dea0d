import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { createServer } from 'node:net';

/** Below the range that systems hand out by themselves, from which any process might take a port while Harper starts. */
const [FIRST_PORT, LAST_PORT] = [21_000, 31_999];

/** Harper shares its ports between threads, and so would silently share them with another Harper too. */
export async function assertPortIsFree(host: string, port: number): Promise<void> {
	try {
		const server = createServer().listen(port, host);
		await once(server, 'listening');
		await once(server.close(), 'close');
	} catch (error) {
		const { code } = error as NodeJS.ErrnoException;
		const cause = code === 'EADDRINUSE' ? 'something else is listening there' : code;
		throw new Error(`Cannot listen on ${host}:${port}: ${cause}`, { cause: error });
	}
}

/** Each preferred port if it is free, else another. 0 prefers none. While this process lives, no other pick gets them. */
export async function pickPorts(host: string, preferred: readonly number[]): Promise<number[]> {
	const ports: number[] = [];
	for (const port of preferred) ports.push(port !== 0 && (await reserve(host, port)) ? port : await reserveAny(host));
	return ports;
}

async function reserveAny(host: string): Promise<number> {
	for (let port = FIRST_PORT; port <= LAST_PORT; port++) if (await reserve(host, port)) return port;
	throw new Error(`No port from ${FIRST_PORT} to ${LAST_PORT} is free on ${host}`);
}

/** A UDP socket on the same number is the reservation, since it leaves the TCP port free and cannot outlive a crash. */
async function reserve(host: string, port: number): Promise<boolean> {
	const reservation = createSocket('udp4').bind(port, '127.0.0.1').unref();
	try {
		await once(reservation, 'listening');
		await assertPortIsFree(host, port);
		return true;
	} catch {
		reservation.close();
		return false;
	}
}
