import { once } from 'node:events';
import { createServer, type AddressInfo, type Server } from 'node:net';

async function listen(host: string, port: number): Promise<Server> {
	const server = createServer().listen(port, host);
	await once(server, 'listening');
	return server;
}

async function close(server: Server): Promise<void> {
	await once(server.close(), 'close');
}

/** Harper shares its ports between threads, and so would silently share them with another Harper too. */
export async function assertPortIsFree(host: string, port: number): Promise<void> {
	try {
		await close(await listen(host, port));
	} catch (error) {
		const { code } = error as NodeJS.ErrnoException;
		const cause = code === 'EADDRINUSE' ? 'something else is listening there' : code;
		throw new Error(`Cannot listen on ${host}:${port}: ${cause}`, { cause: error });
	}
}

/** Each preferred port if it is free, else any free one. 0 prefers none. */
export async function pickPorts(host: string, preferred: readonly number[]): Promise<number[]> {
	const servers = await Promise.all(preferred.map((port) => listen(host, port).catch(() => listen(host, 0))));
	const ports = servers.map((server) => (server.address() as AddressInfo).port);
	await Promise.all(servers.map(close));
	return ports;
}
