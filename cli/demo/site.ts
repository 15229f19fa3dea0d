import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';

const NEWS_GAP_SECONDS = 15;
const ANSWER_MS = 50;

/** Only the news changes. */
const PAGES: Readonly<Record<string, () => string>> = {
	'/': () => 'Welcome',
	'/news': () => `Headline number ${Math.floor(process.uptime() / NEWS_GAP_SECONDS) + 1}`,
	'/products/kettle': () => 'A kettle',
	'/products/teapot': () => 'A teapot',
	'/products/mug': () => 'A mug',
	'/about': () => 'About us',
	'/cart': () => 'Your cart',
};

const HEAD = '<!doctype html><title>Sample shop</title>';
const SHELL = `${HEAD}<main>Loading…</main><script type="module" src="/app.js"></script>\n`;
const APP = `const { heading } = await (await fetch('/api' + location.pathname)).json();
document.title = heading + ' · Sample shop';
document.querySelector('main').replaceChildren(Object.assign(document.createElement('h1'), { textContent: heading }));
`;

/** With `isScripted`, a page is empty until its script has asked the API. /offers is a page that the sitemap does not list. */
export async function serveSampleSite(isScripted: boolean): Promise<{ origin: string; server: Server }> {
	const server = createServer(({ url = '/' }, response) => {
		const send = (status: number, type: string, body: string): void => {
			response.writeHead(status, { 'content-type': `${type}; charset=utf-8` });
			setTimeout(() => response.end(body), ANSWER_MS);
		};
		if (url === '/sitemap.xml') return send(200, 'application/xml', sitemapOf(origin));
		if (url === '/app.js') return send(200, 'text/javascript', APP);
		const path = url.replace(/^\/api(?=\/)/, '');
		const heading = path === '/offers' ? 'Offers' : PAGES[path]?.();
		if (!heading) return send(404, 'text/html', `${HEAD}<h1>Not found</h1>\n`);
		if (path !== url) return send(200, 'application/json', JSON.stringify({ heading }));
		send(200, 'text/html', isScripted ? SHELL : `${HEAD}<h1>${heading}</h1>\n`);
	}).listen(0, '127.0.0.1');
	await once(server, 'listening');
	const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
	return { origin, server };
}

function sitemapOf(origin: string): string {
	const entries = Object.keys(PAGES).map((path) => `<url><loc>${origin}${path}</loc></url>`);
	return `<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">${entries.join('')}</urlset>`;
}
