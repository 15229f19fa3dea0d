import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { money } from '../shared/text.js';
import { Catalog } from './catalog.js';
import { etagOf } from './files.js';
import { startNext } from './next-server.js';
import { Release } from './release.js';
import { cdn, services } from './services.js';
import { staticHost } from './static-host.js';

const MAX_LOGGED = 5000;
const CORS = { 'access-control-allow-origin': '*', 'access-control-expose-headers': 'x-total-count, content-range' };
const NOT_FOUND = { status: 404, json: { error: 'not found' } };
const EDITS = {
	html: '<meta name="edited" content="yes">',
	javascript: '\n;globalThis.edited = true;',
	css: 'body { tab-size: 3 }',
};

const imageOf = (path) => ({
	headers: { 'content-type': 'image/svg+xml' },
	body: `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 3 2"><path d="M0 0h3v2H0z" fill="hsl(${(parseInt(path.slice(8)) * 47) % 360} 40% 70%)"/></svg>`,
});

/** One site, on four origins: its own, its API, a CDN, and its analytics services. */
export class Site {
	release = new Release();
	switches = { analytics: true, animation: true, consent: true };
	origins = {};
	/** The latest requests, as `{ key, role, type, status, fault }`. */
	log = [];
	counts = { site: 0, api: 0, cdn: 0, services: 0 };
	#faults = new Map();
	#servers = [];
	#host;

	constructor(definition, size) {
		this.definition = definition;
		this.name = definition.name;
		this.catalog = new Catalog(size);
	}

	static async start(definition, size = 30) {
		const site = new Site(definition, size);
		await site.#listen();
		return site;
	}

	async #listen() {
		const roles = {
			site: (request) => (request.path.startsWith('/images/') ? imageOf(request.path) : this.#host.answer(request)),
			api: (request) => this.definition.api(request, this.catalog),
			cdn,
			services,
		};
		for (const [role, answer] of Object.entries(roles)) {
			const server = createServer({ keepAliveTimeout: 60_000 }, (incoming, response) =>
				this.#respond(role, answer, incoming, response).catch((error) =>
					response.writeHead(500, CORS).end(String(error)),
				),
			);
			await once(server.listen(0, '127.0.0.1'), 'listening');
			this.#servers.push(server);
			this.origins[role] = `http://127.0.0.1:${server.address().port}`;
		}
		this.#host = this.name === 'next' ? await startNext(this.origins, this.release) : staticHost(this);
	}

	close() {
		this.#host.close?.();
		for (const server of this.#servers) server.close().closeAllConnections();
	}

	/** An item's page or, with no id, the list. */
	urlOf(id) {
		const { listPath, itemsPath } = this.definition;
		return this.origins.site + (id ? `${itemsPath}/${id}` : listPath);
	}

	/** The patterns of the site's `reads` rule. */
	get reads() {
		return this.definition.reads?.map((path) => this.origins.api + path);
	}

	/** The texts that a whole and current copy of that page has. */
	factsOf(id) {
		const { catalog, release, definition } = this;
		const ifShown = (data, facts) => (definition.shows.includes(data) ? facts : []);
		if (!id) {
			const products = catalog.firstPage().flatMap(({ name, price }) => [name, money(price)]);
			return [...products, ...ifShown('tags', catalog.tags()), release.footer];
		}
		const { name, description, price, inStock } = catalog.product(id);
		const reviews = catalog.reviews(id).map(({ text }) => text);
		const soldOut = definition.wordsAreData ? 'Sold out' : release.soldOut;
		return [name, description, inStock ? money(price) : soldOut, ...ifShown('reviews', reviews), release.footer];
	}

	/**
	 * Spoils each request that has this `key` in the log: `{ delayMs }`, `{ status }`, `{ reset: true }`, `{ hang: true }`,
	 * or `{ edit: true }`, which adds a line to a document, script or stylesheet. With no fault, it is mended.
	 */
	setFault(key, fault) {
		this.#faults.set(key, fault);
	}

	/** Names a request by what stays the same between visits and releases. */
	#keyOf(role, { method, path, query, body }) {
		const detail = path === '/graphql' && body ? JSON.parse(body).operationName : query.has('_rsc') && 'prefetch';
		return [role, method, path.replaceAll(this.release.id, 'RELEASE'), detail].filter(Boolean).join(' ');
	}

	async #respond(role, answerOf, incoming, response) {
		const { method, url, headers } = incoming;
		const { pathname: path, searchParams: query } = new URL(url, this.origins[role]);
		// What a site's own server asks of its API is no request of a visitor's.
		if (role === 'api' && path.startsWith('/internal/')) return send(response, answerOf({ path }) || NOT_FOUND);
		this.counts[role]++;
		if (method === 'OPTIONS') {
			const allowed = {
				'access-control-allow-headers': headers['access-control-request-headers'] ?? '',
				'access-control-max-age': 600,
			};
			return response.writeHead(204, { ...CORS, ...allowed }).end();
		}
		const request = { method, url, path, query, headers, body: await text(incoming) };
		const key = this.#keyOf(role, request);
		const fault = this.#faults.get(key);
		const entry = { key, role, fault };
		if (this.log.push(entry) > 2 * MAX_LOGGED) this.log.splice(0, MAX_LOGGED);
		if (fault?.hang) return;
		if (fault?.reset) return response.destroy();
		if (fault?.delayMs) await sleep(fault.delayMs, undefined, { ref: false });
		let answer = fault?.status
			? { status: fault.status, json: { error: 'unavailable' } }
			: (await answerOf(request)) || NOT_FOUND;
		entry.type = /html|javascript|css/.exec(answer.headers?.['content-type'])?.[0];
		if (fault?.edit) {
			const { etag: _old, ...headers } = answer.headers;
			answer = { headers, body: answer.body + EDITS[entry.type] };
		}
		entry.status = send(response, answer, request, role !== 'site' && CORS);
	}
}

function send(response, { status = 200, json, body = JSON.stringify(json), headers: own }, request, cors) {
	const headers = { 'content-type': 'application/json', 'cache-control': 'no-cache', ...cors, ...own };
	if (status === 200 && request?.method === 'GET' && !headers['cache-control'].includes('no-store')) {
		headers.etag ??= etagOf(body);
		if (headers.etag === request.headers['if-none-match']) status = 304;
	}
	response.writeHead(status, headers).end(body);
	return status;
}
