// Next.js patches `fetch` and other globals, so it gets a process of its own.
import { createServer } from 'node:http';
import { join } from 'node:path';
import next from 'next';

const server = createServer().listen(0, '127.0.0.1', async () => {
	const { port } = server.address();
	const app = next({ dir: join(import.meta.dirname, '../sites/next'), hostname: '127.0.0.1', port });
	await app.prepare();
	server.on('request', app.getRequestHandler());
	process.send(port);
});
process.on('disconnect', () => process.exit());
