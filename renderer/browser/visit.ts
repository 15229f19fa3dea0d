import type { Job, Rendering } from '../../client/index.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { Exchange } from '../checks/exchange.ts';
import type { Answer } from '../http.ts';
import type { PageState } from '../page/api.ts';
import { withStyles } from '../styles/with-styles.ts';
import { BrowserGone } from './devtools.ts';
import type { Evidence } from './failures.ts';
import { Interceptor, type InterceptorOptions } from './interceptor.ts';
import { resultOf } from './page-result.ts';
import { callPage } from './page-script.ts';
import { Parts } from './parts.ts';
import { Rest, Stuck, type Scene } from './rest.ts';
import type { Tab } from './tab.ts';
import { Traffic } from './traffic.ts';

export interface VisitOptions
	extends Omit<InterceptorOptions, 'traffic' | 'finish'>, Pick<Scene, 'waits' | 'deadWaits' | 'giveUpAt'> {
	/** By `performance.now()`. */
	deadline: number;
	/** Whether an answer that is being read may be one that never ends. */
	mayBeHeldOpen(exchange: Exchange): boolean;
}

/** What a visit came to, before it is judged. */
export interface Sighting extends Evidence {
	/** An `error` if the page was not taken. */
	rendering: Rendering;
	/** The page as it was taken, even if the rendering has no content. */
	html?: string;
	document?: Answer;
	exchanges: readonly Exchange[];
	/** The answers that were not over when the visit gave up reading them. */
	heldOpen: Exchange[];
	startedAt: number;
}

/** Requests that are still out when the page is taken get this long, or the tab is not used again. */
const LINGER_MS = 200;

/** One page in one tab: load it, bring it to rest, and take it. */
export class Visit {
	readonly #tab: Tab;
	readonly #job: Job;
	readonly #options: VisitOptions;
	readonly #ended = new AbortController();
	readonly #left = new AbortController();
	readonly #traffic: Traffic;
	readonly #parts: Parts;
	readonly #interceptor: Interceptor;
	readonly #seen: Pick<Sighting, 'hung' | 'heldOpen' | 'html'> & { state?: PageState } = { hung: [], heldOpen: [] };
	#finish: (rendering: Rendering) => void = () => undefined;

	constructor(tab: Tab, job: Job, options: VisitOptions) {
		this.#tab = tab;
		this.#job = job;
		this.#options = options;
		this.#traffic = new Traffic(tab, new URL(job.url), this.#left.signal);
		this.#parts = new Parts(job);
		const finish = (rendering: Rendering): void => {
			this.#parts.isCutShort = true;
			this.#finish(rendering);
		};
		this.#interceptor = new Interceptor(tab, job, { ...options, traffic: this.#traffic, finish });
	}

	/** Rejects only if it is stopped, or the browser dies. */
	async run(signal: AbortSignal): Promise<Sighting> {
		const { session, chromium } = this.#tab;
		const { waits, deadline } = this.#options;
		const until = this.#ended.signal;
		const rendering = await new Promise<Rendering>((resolve, reject) => {
			const fail = (error: string): void => resolve({ outcome: 'error', error });
			for (const stop of [signal, chromium.connection.closed]) {
				stop.throwIfAborted();
				stop.addEventListener('abort', () => reject(stop.reason as Error), { signal: until });
			}
			session.on('Inspector.targetCrashed', () => fail('the page crashed its tab'), until);
			this.#finish = resolve;
			this.#tab.onRequest = (paused) => this.#interceptor.handle(paused);
			if (deadline < Infinity) {
				const giveUp = (): void => fail(`timed out while the page waited for ${waits.awaited}`);
				const timer = setTimeout(giveUp, deadline - performance.now());
				until.addEventListener('abort', () => clearTimeout(timer));
			}
			this.#load().then(resolve, (error: unknown) =>
				error instanceof BrowserGone ? reject(error) : fail(messageOf(error)),
			);
		}).finally(() => {
			this.#tab.onRequest = undefined;
			this.#ended.abort();
		});
		const { requests, exchanges, startedAt } = this.#traffic;
		// What happens to a request from here on is our doing.
		const copies = new Map(requests.map((request) => [request, { ...request }]));
		const hung = this.#seen.hung.map((request) => copies.get(request) ?? request);
		const { document } = this.#interceptor;
		const { history } = this.#job;
		return {
			...this.#seen,
			rendering,
			document,
			requests: [...copies.values()],
			hung,
			exchanges,
			parts: this.#parts,
			history,
			startedAt,
		};
	}

	/** Resolves to whether the tab may be used again. A request that is still out could set a cookie after it is cleared. */
	async leave(): Promise<boolean> {
		const isQuiet = (): boolean => this.#traffic.pending.every(({ statusCode }) => statusCode !== undefined);
		const latest = performance.now() + LINGER_MS;
		while (!isQuiet() && performance.now() < latest) await this.#traffic.untilChange(latest - performance.now());
		this.#left.abort();
		return isQuiet();
	}

	async #load(): Promise<Rendering> {
		const { errorText } = await this.#tab.session.send('Page.navigate', { url: this.#job.url });
		if (errorText) throw new Error(errorText);
		this.#options.waits.turnTo('its scripts and timers');
		const scene: Scene = {
			...this.#options,
			job: this.#job,
			session: this.#tab.session,
			traffic: this.#traffic,
			parts: this.#parts,
			endlessReads: () => [...this.#interceptor.beingRead].filter(this.#options.mayBeHeldOpen),
			signal: this.#ended.signal,
		};
		for (;;) {
			const { documentCount } = this.#interceptor;
			try {
				await new Rest(scene).reach();
				return await this.#take();
			} catch (error) {
				if (error instanceof Stuck) Object.assign(this.#seen, { hung: error.hung, heldOpen: error.heldOpen });
				// A reload ends whatever was running in the page.
				if (error instanceof Stuck || this.#ended.signal.aborted || this.#interceptor.documentCount === documentCount)
					throw error;
			}
		}
	}

	async #take(): Promise<Rendering> {
		const { session } = this.#tab;
		this.#options.waits.turnTo('writing the page');
		const { remove = [], forCrawlers = false, keepScripts = false } = this.#job.render ?? {};
		const removeScripts = forCrawlers && !keepScripts;
		const [state, snapshot] = await Promise.all([
			callPage(session, 'readState'),
			callPage(session, 'snapshot', { remove, removeScripts }),
		]);
		const { document, styleSheets } = this.#interceptor;
		if (!document || !snapshot.url.startsWith('http')) throw new Error(`the page went on to ${snapshot.url}`);
		const html = withStyles(snapshot, styleSheets, { replacesLinks: removeScripts });
		Object.assign(this.#seen, { state, html });
		return resultOf(this.#job, document, snapshot, html);
	}
}
