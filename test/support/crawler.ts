import { gzipSync } from 'node:zlib';
import { exchange } from './exchange.ts';

export const TOKEN = 'a-long-secret';
export const GOOGLEBOT = 'Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)';

export const htmlOf = (text) => `<!doctype html><title>Shop</title><p>${text}</p>`;

/** Asks as a middleware does. Unlike `fetch`, it sends the path as it is spelled, and decodes nothing. */
export async function crawl(harper, url, { headers = {}, method = 'GET', path = `/prerender/${url}`, body } = {}) {
	const all = Object.entries({ 'user-agent': GOOGLEBOT, 'x-prerender-token': TOKEN, ...headers });
	const sent = Object.fromEntries(all.filter(([, value]) => value));
	const answer = await exchange(harper.url, { path, method, headers: sent, body });
	return { ...answer, source: answer.headers['x-render-sweep'] ?? answer.headers['x-prerender-reject-reason'] };
}

/** Posts a result with a gzipped page, as a renderer does. */
export async function postPage(harper, { id }, html, result = {}) {
	const headers = { 'content-type': 'text/html', 'content-encoding': 'gzip', ...result.headers };
	const metadata = Buffer.from(JSON.stringify({ id, outcome: 'rendered', statusCode: 200, ...result, headers }));
	const body = Buffer.concat([metadata, gzipSync(html)]);
	const answer = await harper.exchange('job_result', body, { headers: { 'x-metadata-size': String(metadata.length) } });
	if (answer.status >= 300) throw new Error(`job_result: ${answer.status} ${answer.text}`);
}
