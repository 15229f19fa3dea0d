import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';

export interface SamplePage {
	path: string;
	interval: string;
	fromSitemap?: boolean;
}

/** Cadences of seconds, where a real site has hours, so that there is something to watch. */
export const SAMPLE_PAGES: readonly SamplePage[] = [
	{ path: '/', interval: '5s', fromSitemap: true },
	{ path: '/news', interval: '10s', fromSitemap: true },
	{ path: '/offers', interval: '15s' },
	{ path: '/products/kettle', interval: '30s', fromSitemap: true },
	{ path: '/products/teapot', interval: '30s' },
	{ path: '/products/mug', interval: '45s' },
	{ path: '/about', interval: '2m' },
	{ path: '/terms', interval: '5m' },
];

const RENDER_MS = 120;

export async function serveSampleSite(): Promise<{ origin: string; server: Server }> {
	const server = createServer((request, response) => {
		const page = SAMPLE_PAGES.find(({ path }) => path === request.url);
		response.writeHead(page ? 200 : 404, { 'content-type': 'text/html; charset=utf-8' });
		const html = `<!doctype html><title>Sample shop</title><h1>${page?.path ?? 'Not found'}</h1>${new Date().toISOString()}`;
		setTimeout(() => response.end(html), RENDER_MS);
	}).listen(0, '127.0.0.1');
	await once(server, 'listening');
	return { origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, server };
}
