import { createHash } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { after, before } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { build } from 'esbuild';
import { PACKAGE_DIRECTORY } from '../../cli/package-directory.ts';
import { openRenderer } from '../../renderer/open-renderer.ts';
import { OFFLINE, serve } from '../rendering/support.ts';

export { NEEDS_CHROMIUM } from '../rendering/support.ts';

export const BROWSER = { browser: true, sandbox: false, chromiumArg: [OFFLINE], timeoutMs: 60_000 };
export const FOR_CRAWLERS = { render: { forCrawlers: true } };
const TYPES = { js: 'text/javascript', css: 'text/css', json: 'application/json' };

/** A failed attempt is thrown, with its `rendering`. */
export async function renderWith(renderer, url, fields = {}) {
	const job = { url, deviceType: 'desktop', dueAt: Date.now(), ...fields };
	const rendering = await renderer.render(job, AbortSignal.timeout(90_000));
	if (rendering.outcome === 'error') throw Object.assign(new Error(rendering.error), { rendering });
	return rendering;
}

/** A renderer that lasts as long as the test. */
export async function open(context, options) {
	const renderer = await openRenderer(options);
	context.after(() => renderer.close?.());
	return (url, fields) => renderWith(renderer, url, fields);
}

/** One renderer for a suite. Returns `render(url, jobFields)`. */
export function useRenderer(options = BROWSER) {
	let renderer;
	before(async () => (renderer = await openRenderer(options)));
	after(() => renderer.close?.());
	return (url, fields) => renderWith(renderer, url, fields);
}

/**
 * Serves `pages`, which a test may change. Each is a body, `{ status, headers, body, delayMs, etag }`, or a function of
 * the request that returns either. `log` has each request, with the status that it got.
 */
export async function serveFiles(context, pages) {
	const log = [];
	const origin = await serve(context, async (incoming, response) => {
		const { pathname: path, search } = new URL(incoming.url, origin);
		const request = { path, search, method: incoming.method, headers: incoming.headers, body: await text(incoming) };
		log.push(request);
		const found = (typeof pages[path] === 'function' ? await pages[path](request) : pages[path]) ?? { status: 404 };
		const { status = 200, headers, body = '', delayMs, etag } = typeof found === 'string' ? { body: found } : found;
		if (delayMs) await sleep(delayMs, undefined, { ref: false });
		const tag = etag && `"${createHash('sha1').update(body).digest('hex')}"`;
		request.status = tag && tag === incoming.headers['if-none-match'] ? 304 : status;
		const type = TYPES[path.split('.').at(-1)] ?? 'text/html';
		response.writeHead(request.status, { 'content-type': type, ...(tag && { etag: tag }), ...headers });
		response.end(Buffer.from(body));
	});
	return { origin, pages, log, requestsFor: (path) => log.filter((request) => request.path === path) };
}

export const NEVER = () => new Promise(() => {});

/** A shell whose script may call `fill(text)`. */
export const shell = (script, head = '') =>
	`<!doctype html><title>Shop</title>${head}<nav>Home</nav><div id="app">Loading…</div>
	<script>var app = document.getElementById('app'), fill = (text) => void (app.textContent = text);</script>
	<script>${script}</script>`;

export const filledText = ({ content }) => /<div id="app">(.*?)<\/div>/s.exec(content)?.[1];

export async function bundle(contents) {
	const { outputFiles } = await build({
		stdin: { contents, loader: 'jsx', resolveDir: PACKAGE_DIRECTORY },
		bundle: true,
		minify: true,
		write: false,
		jsx: 'automatic',
		tsconfigRaw: {},
	});
	return outputFiles[0].text;
}
