import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { PACKAGE_DIRECTORY } from '../../cli/package-directory.ts';
import { findChromium } from '../../renderer/browser/find-chromium.ts';
import { runWorker } from '../../client/index.ts';
import { ADMIN } from '../support/harper.ts';

export const CHROMIUM = findChromium();
export const NEEDS_CHROMIUM = { skip: CHROMIUM ? false : 'there is no Chromium or Chrome on PATH' };
/** No name resolves, so the browser can reach nothing but loopback. */
export const OFFLINE = '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1';
/** Harper unlinks a blob half a second after it is replaced. */
export const UNLINK_DELAY_MS = 1000;

/** A loopback server that lasts as long as the test. Resolves to its origin. */
export async function serve(context, listener) {
	const server = createServer(listener).listen(0, '127.0.0.1');
	await once(server, 'listening');
	context.after(() => server.close().closeAllConnections());
	return `http://127.0.0.1:${server.address().port}`;
}

/** Serves `{ path: [status, headers, body] }`. A path that is not listed is never answered. */
export function serveSite(context, pages) {
	return serve(context, ({ url, headers: asked }, response) => {
		if (!pages[url]) return;
		const [status, headers, body] = pages[url];
		response.writeHead(status, { 'content-type': 'text/html', ...headers });
		response.end(typeof body === 'function' ? body(asked) : body);
	});
}

/** A reverse proxy that notes the routes it passes on. Like nginx, by default it replaces the Host header. */
export async function serveProxy(context, target, { keepsHost = false } = {}) {
	const routes = [];
	const sockets = new Set();
	let isCut = false;
	const origin = await serve(context, (incoming, response) => {
		if (isCut) return response.destroy();
		sockets.add(incoming.socket);
		routes.push(incoming.url.split('/').at(-1));
		const headers = { ...incoming.headers, ...(!keepsHost && { host: new URL(target).host }) };
		const outgoing = request(target + incoming.url, { method: incoming.method, headers }, (answer) =>
			answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
		);
		response.on('close', () => outgoing.destroy());
		incoming.pipe(outgoing.on('error', () => response.destroy()));
	});
	function cut() {
		isCut = true;
		for (const socket of sockets) socket.destroy();
	}
	return { origin, routes, cut, mend: () => (isCut = false) };
}

/** A node whose routes are the given functions of the body. One that returns a number answers with that status. */
export async function serveMockNode(context, routes) {
	const calls = [];
	const origin = await serve(context, async (incoming, response) => {
		const { pathname, searchParams } = new URL(incoming.url, origin);
		const route = pathname.split('/').at(-1);
		const bytes = await buffer(incoming);
		const body = incoming.method === 'GET' ? Object.fromEntries(searchParams) : JSON.parse(bytes);
		calls.push({ route, body });
		const answer = (await routes[route]?.(body)) ?? 404;
		if (typeof answer === 'number') response.writeHead(answer).end('{"error":"as told"}');
		else response.end(JSON.stringify(answer));
	});
	return { origin, bodiesOf: (name) => calls.filter(({ route }) => route === name).map(({ body }) => body) };
}

export function startWorker(context, options) {
	const stopper = new AbortController();
	const events = [];
	const done = runWorker({ signal: stopper.signal, onEvent: (event) => events.push(event), graceMs: 0, ...options });
	const stop = () => (stopper.abort(), done);
	context.after(() => stop().catch(() => {}));
	return { done, stop, eventsOf: (type) => events.filter((event) => event.type === type) };
}

/** Runs the built command. The promise also carries the child, for signals. */
export function cli(args, { user = ADMIN, input = '' } = {}) {
	const env = { ...process.env, HDB_ADMIN_USERNAME: user.username, HDB_ADMIN_PASSWORD: user.password };
	const child = spawn(process.execPath, [join(PACKAGE_DIRECTORY, 'dist/cli/main.js'), ...args], { env });
	child.stdin.end(input);
	const ended = Promise.all([once(child, 'close'), buffer(child.stdout), buffer(child.stderr)]);
	const run = ended.then(([[code], stdout, stderr]) => ({ code, stdout: String(stdout), stderr: String(stderr) }));
	return Object.assign(run, { child });
}
