import { invalidate } from '../../plugin/invalidation/invalidate.ts';
import { explainRow } from '../../plugin/explain/explain.ts';
import { listPages } from '../../plugin/lists/list-pages.ts';
import { ServingMemory } from '../../plugin/memory/index.ts';
import { PageServer } from '../../plugin/serving/page-server.ts';
import { splitCacheKey } from '../../protocol/cache-key.ts';
import { Rig } from './rig.ts';
import { keyOf, SECOND, urlOf } from './samples.ts';

export const SERVING = { hosts: ['a.test'], tokens: ['secret'], missTimeout: 0 };
export const pageOf = (text, title = 'Shop') => ({ content: Buffer.from(`<title>${title}</title><p>${text}`) });
export const goodPage = (name) => pageOf(`${name} boils a litre of water in a minute. `.repeat(5), name);
export const redirect = (statusCode, redirectedTo) => ({ outcome: 'redirected', statusCode, redirectedTo });
export const refusal = (statusCode) => ({ outcome: 'non-indexable', statusCode });

/** A node with an origin, a renderer and a crawler, on the rig's clock. `origin` gives the result for a page's name. */
export class Site {
	origin = goodPage;
	renders = 0;

	/** Every page has been rendered, and waits for its slot. */
	static async start(names, options = {}, planOf = (_name, _index) => ({})) {
		const site = new Site(await Rig.start({ defaultInterval: '1h', serving: SERVING, ...options }));
		for (const [index, name] of names.entries()) {
			await site.rig.schedule(name, { nextRenderTime: site.rig.clock.now(), ...planOf(name, index) });
		}
		await site.render();
		return site;
	}

	constructor(rig) {
		this.#attach(rig);
	}

	async restart() {
		this.#attach(await this.rig.restart());
	}

	#attach(rig) {
		this.rig = rig;
		// No timeout passes while a miss is being queued.
		rig.clock.sleep = (durationMs) => new Promise((resolve) => durationMs < SECOND && setImmediate(resolve));
		rig.context.servingMemory = ServingMemory.open((byteLength) => new SharedArrayBuffer(byteLength), 1);
		this.server = new PageServer(rig.context, async () => rig.context);
	}

	/** Renders all that is due. */
	async render() {
		const jobs = this.rig.claim();
		this.renders += jobs.length;
		const nameOf = ({ key }) => splitCacheKey(key).url.slice(urlOf('').length);
		await Promise.all(jobs.map((job) => this.rig.report(job, this.origin(nameOf(job)))));
	}

	async run(durationMs, stepMs = 10 * SECOND) {
		for (let leftMs = durationMs; leftMs > 0; leftMs -= stepMs) {
			await this.rig.advance(Math.min(leftMs, stepMs));
			await this.render();
			await this.rig.passes.accidents();
		}
	}

	/** What a crawler gets, such as `200 hit` or `failed`, with the page. */
	async get(name) {
		const { result, servable } = await this.server.serve(urlOf(name), 'desktop');
		const answer = servable ? `${servable.statusCode} ${result}` : result;
		return { answer, headers: servable?.headers, text: servable?.content.toString() };
	}

	async invalidate(match, purge = false) {
		this.rig.clock.advance(1);
		await invalidate(this.rig.context, this.rig.clock, match, purge);
		this.rig.clock.advance(1);
	}

	explain(name) {
		return explainRow(this.rig.context, keyOf(name));
	}

	async list(state) {
		const { pages } = await listPages(this.rig.context, { state, sort: 'url', order: 'asc', limit: 10_000 });
		return pages.map(({ url }) => url.slice(urlOf('').length));
	}
}
