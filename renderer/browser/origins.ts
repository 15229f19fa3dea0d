/** Asks origins directly where that reaches what the browser does, and otherwise through the browser, which costs more. */
import { once } from 'node:events';
import { isIP } from 'node:net';
import { LRUCache } from 'lru-cache';
import { HOUR_MS } from '../../protocol/limits.ts';
import { deviceOf } from '../devices.ts';
import { ask, methodOf, type Answer, type OriginRequest } from '../http.ts';
import { asBinary } from './cbor.ts';
import { bodyOf, headOf, toEntries } from './paused-request.ts';
import type { Tab } from './tab.ts';
import type { TabPool } from './tab-pool.ts';

const MAX_REMEMBERED = 10_000;
const LOOPBACK = /^(?:localhost|127\.[\d.]+|\[::1\])$/;

export class Origins {
	readonly #pool: TabPool;
	readonly #hasProxy: boolean;
	readonly #mapsHosts: boolean;
	readonly #byBrowser = new LRUCache<string, true>({ max: MAX_REMEMBERED, ttl: HOUR_MS });

	constructor(pool: TabPool, chromiumArgs: readonly string[]) {
		this.#pool = pool;
		const namesProxy = Object.entries(process.env).some(
			([name, value]) => value && /^(?:https?|all|auto)_proxy$/i.test(name),
		);
		this.#hasProxy = namesProxy || chromiumArgs.some((arg) => /^--proxy-(?:server|pac-url|auto-detect)/.test(arg));
		this.#mapsHosts = chromiumArgs.some((arg) => /^--host-(?:resolver-)?rules/.test(arg));
	}

	reachByBrowser(origin: string): void {
		this.#byBrowser.set(origin, true);
	}

	async ask(request: OriginRequest, signal: AbortSignal): Promise<Answer> {
		const { origin, hostname } = request.url;
		const isRerouted = (this.#hasProxy && !LOOPBACK.test(hostname)) || (this.#mapsHosts && !isIP(hostname));
		if (isRerouted || this.#byBrowser.has(origin)) return this.#askBrowser(request, signal);
		try {
			return await ask(request, signal);
		} catch (error) {
			if (signal.aborted || error instanceof RangeError) throw error;
			// The browser may trust a certificate that Node does not.
			const answer = await this.#askBrowser(request, signal);
			if (!isPassing(error)) this.reachByBrowser(origin);
			return answer;
		}
	}

	async #askBrowser(request: OriginRequest, signal: AbortSignal): Promise<Answer> {
		signal.throwIfAborted();
		const tab = await this.#pool.take(deviceOf('desktop'));
		const done = new AbortController();
		const stopped = once(signal, 'abort', { signal: done.signal }).then(() => Promise.reject(signal.reason as Error));
		let isOver = false;
		try {
			const answer = await Promise.race([navigate(tab, request), stopped]);
			isOver = true;
			return answer;
		} finally {
			done.abort();
			tab.onRequest = undefined;
			this.#pool.giveBack(tab, isOver && Promise.resolve(true));
		}
	}
}

/** A navigation is bound by no page's policies. It is called off once its answer has been read. */
async function navigate(tab: Tab, request: OriginRequest): Promise<Answer> {
	const { session } = tab;
	let answer: Promise<Answer> | undefined;
	tab.onRequest = (paused) => {
		const { requestId, responseStatusCode, responseErrorReason } = paused;
		const end = (): void => session.post('Fetch.failRequest', { requestId, errorReason: 'Aborted' });
		if (responseErrorReason)
			answer = Promise.reject(new Error(`the browser could not ask for it: ${responseErrorReason}`));
		else if (responseStatusCode !== undefined)
			answer = bodyOf(session, paused).then((body) => ({ ...headOf(paused), body }));
		if (answer) return void answer.then(end, end);
		const { 'accept-encoding': _encoding, ...headers } = request.headers;
		session.post('Fetch.continueRequest', {
			requestId,
			method: methodOf(request),
			headers: toEntries(headers),
			postData: request.body === undefined ? undefined : asBinary(Buffer.from(request.body)),
			interceptResponse: true,
		});
	};
	const { errorText } = await session.send('Page.navigate', {
		url: request.url.href,
		referrer: request.headers.referer,
	});
	if (!answer) throw new Error(errorText);
	return answer;
}

/** A server may close a kept connection just as it is used. */
function isPassing(error: unknown): boolean {
	return (error as NodeJS.ErrnoException).code === 'ECONNRESET';
}
