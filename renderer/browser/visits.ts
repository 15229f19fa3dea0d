/** Visits a page, and again if need be: a request that the browser has sent can be neither failed nor left unread. */
import { LRUCache } from 'lru-cache';
import type { Job } from '../../client/index.ts';
import { endpointOf } from '../../protocol/endpoints.ts';
import type { HostHeader } from '../../protocol/host-headers.ts';
import { HOUR_MS } from '../../protocol/limits.ts';
import type { Exchange } from '../checks/exchange.ts';
import type { Liars } from '../checks/liars.ts';
import { DeadWaits } from '../dead-waits.ts';
import { deviceOf } from '../devices.ts';
import { graphqlOf } from '../graphql.ts';
import type { Freshness } from '../renderer.ts';
import type { WaitLog } from './account.ts';
import { AssetCache } from './asset-cache.ts';
import { BrowserGone } from './devtools.ts';
import { Gate } from './gate.ts';
import type { ImageSizes } from './image-sizes.ts';
import type { BrowserOptions } from './options.ts';
import type { Tab } from './tab.ts';
import type { TabPool } from './tab-pool.ts';
import type { PageRequest } from './traffic.ts';
import { Visit, type Sighting } from './visit.ts';

/** One render, over all its visits. */
export interface Errand {
	job: Job;
	signal: AbortSignal;
	freshness: Freshness;
	waits: WaitLog;
	/** By `performance.now()`. */
	deadline: number;
	/** Called with the tab of the last visit, which is then not used again. */
	beforeLeaving?(tab: Tab, sighting: Sighting): Promise<void>;
}

const MAX_VISITS = 5;
/** A request has failed after this share of the time that is left. The rest is for a visit without it. */
const PATIENCE = 0.8;
const MAX_REMEMBERED = 5000;

export class Visits {
	readonly #pool: TabPool;
	readonly #options: BrowserOptions;
	readonly #imageSizes: ImageSizes;
	readonly #shared: { hostHeaders: readonly HostHeader[]; assets: AssetCache; liars: Liars; deadWaits: DeadWaits };
	/** By endpoint, for those whose answers were slow to end: whether they end at all. */
	readonly #isHeldOpen = new LRUCache<string, boolean>({ max: MAX_REMEMBERED, ttl: HOUR_MS });

	constructor(pool: TabPool, options: BrowserOptions, liars: Liars, imageSizes: ImageSizes) {
		this.#pool = pool;
		this.#options = options;
		this.#imageSizes = imageSizes;
		this.#shared = {
			hostHeaders: options.hostHeaders ?? [],
			assets: new AssetCache(),
			liars,
			deadWaits: new DeadWaits(),
		};
	}

	async see(errand: Errand): Promise<Sighting> {
		const hung: PageRequest[] = [];
		let hasLostBrowser = false;
		for (let count = 1; ; count++) {
			try {
				const sighting = await this.#visit(
					errand,
					hung,
					(seen) => count >= MAX_VISITS || !this.#learnFrom(errand.job, seen, hung),
				);
				if (sighting) return sighting;
			} catch (error) {
				// The death of a browser costs the pages that were in it no attempt, unless it happens to them twice.
				if (!(error instanceof BrowserGone) || errand.signal.aborted || hasLostBrowser) throw error;
				hasLostBrowser = true;
			}
		}
	}

	/** Undefined unless it is the last. */
	async #visit(
		errand: Errand,
		hung: readonly PageRequest[],
		isLast: (sighting: Sighting) => boolean,
	): Promise<Sighting | undefined> {
		const { job, signal, freshness, waits, deadline, beforeLeaving } = errand;
		const { load = [], freshContext, cpuSlowdown } = this.#options;
		const tab = await this.#pool.take(deviceOf(job.deviceType));
		const gate = new Gate(job, load);
		const now = performance.now();
		const visit = new Visit(tab, job, {
			...this.#shared,
			gate,
			freshness,
			waits,
			deadline,
			giveUpAt: now + PATIENCE * (deadline - now),
			hasHung: (method, url, body) =>
				hung.some(({ endpoint }) => endpoint === endpointOfExchange(job, { method, url: url.href, body })),
			isHeldOpen: (exchange) =>
				hasNoLength(exchange) && this.#isHeldOpen.get(endpointOfExchange(job, exchange)) === true,
			mayBeHeldOpen: (exchange) =>
				hasNoLength(exchange) && this.#isHeldOpen.get(endpointOfExchange(job, exchange)) !== false,
		});
		tab.sizeOfImage = this.#imageSizes.forPage(job, gate);
		let mayReuse = false;
		try {
			if (cpuSlowdown) await tab.session.send('Emulation.setCPUThrottlingRate', { rate: cpuSlowdown });
			const sighting = await visit.run(signal);
			mayReuse = !freshContext && !beforeLeaving && sighting.rendering.outcome !== 'error';
			if (!isLast(sighting)) return undefined;
			await beforeLeaving?.(tab, sighting);
			return sighting;
		} finally {
			const isQuiet = visit.leave();
			this.#pool.giveBack(tab, mayReuse && isQuiet);
		}
	}

	/** True if another visit would get further. It adds to `hung`. */
	#learnFrom(job: Job, { heldOpen, hung: stuck, requests, parts }: Sighting, hung: PageRequest[]): boolean {
		for (const exchange of heldOpen) this.#isHeldOpen.set(endpointOfExchange(job, exchange), true);
		// One that was passed on unread has ended after all, so it can be read.
		const ended = requests.filter(({ endedAt, error, hops, endpoint }) => {
			const isUnread = hops.at(-1)?.answer !== undefined && hops.at(-1)!.answer!.body === undefined;
			return endedAt !== undefined && !error && isUnread && this.#isHeldOpen.get(endpoint) === true;
		});
		for (const { endpoint } of ended) this.#isHeldOpen.set(endpoint, false);
		for (const { endpoint } of stuck) this.#isHeldOpen.delete(endpoint);
		const isExcused = (request: PageRequest): boolean =>
			!parts.isNeeded(request) || !!job.history?.dead.includes(request.endpoint);
		hung.push(...stuck);
		return stuck.length > 0 ? stuck.every(isExcused) : heldOpen.length + ended.length > 0;
	}
}

export function endpointOfExchange(job: Job, { method, url, body }: Pick<Exchange, 'method' | 'url' | 'body'>): string {
	const target = new URL(url);
	return endpointOf(method, target, new URL(job.url), graphqlOf(target, body)?.operation);
}

function hasNoLength({ answer }: Exchange): boolean {
	return answer?.headers['content-length'] === undefined;
}
