import type { Job, Rendering } from '../../client/index.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { Exchange } from '../checks/exchange.ts';
import type { DeadWaits } from '../dead-waits.ts';
import type { Answer } from '../http.ts';
import type { PageState, Progress } from '../page/api.ts';
import { withStyles } from '../styles/with-styles.ts';
import type { WaitLog } from './account.ts';
import { BrowserGone } from './devtools.ts';
import { findFailures, type Evidence } from './failures.ts';
import { Interceptor, type InterceptorOptions } from './interceptor.ts';
import { resultOf } from './page-result.ts';
import { callPage } from './page-script.ts';
import { Parts } from './parts.ts';
import { Patience } from './patience.ts';
import type { Tab } from './tab.ts';
import { describe, Traffic, type PageRequest } from './traffic.ts';

export interface VisitOptions extends Omit<InterceptorOptions, 'traffic' | 'finish'> {
	waits: WaitLog;
	deadWaits: DeadWaits;
	/** When a request that has not answered has failed, and when the page has. By `performance.now()`. */
	giveUpAt: number;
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

/** How often a page is looked at while nothing happens. */
const LOOK_EVERY_MS = 250;
const LOADING_LOOK_MS = 5;
/** A frame or an image can hold up the `load` event. A page may start only then, so it is waited for this long. */
const LOAD_EVENT_MS = 3000;
const HELD_OPEN_MS = 1500;
/** Requests that are still out when the page is taken get this long, or the tab is not used again. */
const LINGER_MS = 200;

/** One page in one tab: load it, move its clock until it is at rest, and take it. */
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
		for (;;) {
			const { documentCount } = this.#interceptor;
			try {
				await this.#untilAtRest();
				return await this.#take();
			} catch (error) {
				// A reload ends whatever was running in the page.
				if (this.#ended.signal.aborted || this.#interceptor.documentCount === documentCount) throw error;
			}
		}
	}

	async #untilAtRest(): Promise<void> {
		const { waits, deadWaits, giveUpAt } = this.#options;
		const traffic = this.#traffic;
		const patience = new Patience(this.#parts, this.#job.history?.dead ?? [], deadWaits, giveUpAt);
		let progress: Progress | undefined;
		let [versionSeen, loadEventBy] = [-1, Infinity];
		for (;;) {
			await this.#untilAnswered(patience);
			const mayRun = progress !== undefined && versionSeen === traffic.version && !this.#awaited(patience);
			const isLoaded =
				progress?.readyState === 'complete' ||
				(progress?.readyState === 'interactive' && performance.now() > loadEventBy);
			if (mayRun && !isLoaded) {
				loadEventBy = Math.min(loadEventBy, performance.now() + LOAD_EVENT_MS);
				this.#giveUpOnServices();
				waits.turnTo('the end of the document');
				await traffic.untilChange(LOADING_LOOK_MS);
			} else if (!progress?.awaited) waits.turnTo('its scripts and timers');
			versionSeen = traffic.version;
			const afterRequests = mayRun && isLoaded ? progress!.requestCount : undefined;
			progress = await callPage(this.#tab.session, 'advance', { waitFor: this.#job.render?.waitFor, afterRequests });
			this.#ended.signal.throwIfAborted();
			this.#parts.learn(progress.uses);
			patience.isPageReady = progress.prerenderReady === true;
			if (progress.awaited) waits.turnTo(progress.awaited);
			if (!progress.isAtRest || this.#awaited(patience) || this.#hasNewsSince(versionSeen)) continue;
			const signal =
				progress.prerenderReady === false
					? 'window.prerenderReady'
					: progress.hasSelector
						? undefined
						: "the rule's waitFor selector";
			if (signal === undefined) return;
			waits.turnTo(signal);
			if (performance.now() > giveUpAt || this.#hasBrokenRequest())
				throw new Error(`timed out while the page waited for ${signal}`);
			await traffic.untilChange(LOOK_EVERY_MS);
			progress.awaited = signal;
		}
	}

	/** The page is looked at meanwhile, since only it can say that it has no use for an answer. */
	async #untilAnswered(patience: Patience): Promise<void> {
		const latest = performance.now() + LOOK_EVERY_MS;
		for (let awaited; (awaited = this.#awaited(patience)) && performance.now() < latest;) {
			this.#options.waits.turnTo(describe(awaited.request));
			await this.#traffic.untilChange(Math.min(latest, awaited.until) - performance.now());
			this.#ended.signal.throwIfAborted();
		}
	}

	/** A request that is still waited for. It throws if one has been waited for in vain. */
	#awaited(patience: Patience): { request: PageRequest; until: number } | undefined {
		const now = performance.now();
		const waits = this.#traffic.pending.map((request) => ({ request, ...patience.for(request) }));
		const isHeld = (exchange: Exchange): boolean =>
			now - exchange.answer!.arrivedAt > HELD_OPEN_MS && this.#options.mayBeHeldOpen(exchange);
		this.#seen.heldOpen = [...this.#interceptor.beingRead].filter(isHeld);
		if (this.#seen.heldOpen.length > 0) throw new Error('an answer is held open');
		this.#giveUpOn(waits.filter(({ until, thenFails }) => thenFails && until <= now).map(({ request }) => request));
		return waits.find(({ until }) => until > now);
	}

	/** Nothing else is awaited, so a known service's script is what keeps the document from its end. */
	#giveUpOnServices(): void {
		this.#giveUpOn(
			this.#traffic.pending.filter(
				({ type, isKnownService }) => isKnownService && (type === 'Script' || type === 'Stylesheet'),
			),
		);
	}

	#giveUpOn(hung: PageRequest[]): void {
		if (hung.length === 0) return;
		this.#seen.hung = hung;
		throw new Error(`timed out while the page waited for ${describe(hung[0])}`);
	}

	/** A poll or a beacon may come and go for ever. */
	#hasNewsSince(version: number): boolean {
		const isNews = (request: PageRequest): boolean =>
			request.version > version && !request.repeats && this.#parts.of(request) !== 'ignored';
		return this.#traffic.requests.some(isNews);
	}

	#hasBrokenRequest(): boolean {
		const { history } = this.#job;
		const failures = findFailures({ ...this.#seen, requests: this.#traffic.requests, parts: this.#parts, history });
		return failures.some(({ request }) => this.#parts.isNeeded(request) && !history?.dead.includes(request.endpoint));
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
