import type { Job, Rendering } from '../../client/index.ts';
import { isUnchanged } from '../checks/ask-again.ts';
import { recordInputs, type Exchange } from '../checks/record-inputs.ts';
import type { PageState } from '../page/api.ts';
import type { RecordedRendering } from '../renderer.ts';
import { withStyles } from '../styles/with-styles.ts';
import { accountOfRequests, WaitLog, type Account } from './account.ts';
import { findFailure, findFatalError, isInput } from './essential.ts';
import { Interceptor, type InterceptorOptions } from './interceptor.ts';
import { resultOf } from './page-result.ts';
import { callPage } from './page-script.ts';
import { describe, waitingFor, type Observation } from './readiness.ts';
import type { Tab } from './tab.ts';
import { causeOf, Traffic } from './traffic.ts';

/** How often the page is observed while one of its requests is out. */
const OBSERVE_EVERY_MS = 250;

/** One page in one tab: load it, wait until it is ready, and take it. */
export class Visit {
	readonly #waits = new WaitLog();
	readonly #tab: Tab;
	readonly #job: Job;
	readonly #options: InterceptorOptions;
	readonly #ended = new AbortController();
	readonly #traffic: Traffic;
	#state: PageState | undefined;
	#interceptor: Interceptor | undefined;
	#atFault: string | undefined;

	constructor(tab: Tab, job: Job, options: InterceptorOptions) {
		this.#tab = tab;
		this.#job = job;
		this.#options = options;
		this.#traffic = new Traffic(tab, this.#ended.signal);
	}

	/** A request that is still out could set a cookie after the tab has been cleared. */
	get leftRequestsOut(): boolean {
		return this.#traffic.pending.some(({ statusCode }) => statusCode === undefined);
	}

	get hasDocument(): boolean {
		return this.#interceptor?.document !== undefined;
	}

	/** To be read once `run` has ended. */
	get account(): Account {
		const requests = accountOfRequests(this.#traffic.requests, this.#usedExchanges(), this.#waits.startedAt);
		return { ...this.#waits.read(), requests, errors: this.#state?.errors ?? [], atFault: this.#atFault };
	}

	/** The deadline is by `performance.now()`. */
	async run(signal: AbortSignal, deadline: number): Promise<RecordedRendering> {
		const { session, chromium } = this.#tab;
		const until = this.#ended.signal;
		let interceptor!: Interceptor;
		const rendering = await new Promise<Rendering>((resolve, reject) => {
			for (const stop of [signal, chromium.connection.closed]) {
				stop.throwIfAborted();
				stop.addEventListener('abort', () => reject(stop.reason as Error), { signal: until });
			}
			session.on('Inspector.targetCrashed', () => reject(new Error('the page crashed its tab')), until);
			interceptor = this.#interceptor = new Interceptor(this.#tab, this.#job, this.#options, resolve);
			this.#tab.onRequest = (paused) => interceptor.handle(paused);
			if (deadline < Infinity) {
				const giveUp = (): void => reject(new Error(`timed out while the page waited for ${this.#waits.awaited}`));
				const timer = setTimeout(giveUp, deadline - performance.now());
				until.addEventListener('abort', () => clearTimeout(timer));
			}
			this.#load(interceptor).then(resolve, reject);
		}).finally(() => {
			this.#tab.onRequest = undefined;
			this.#ended.abort();
			this.#waits.turnTo('');
		});
		if (!this.#job.check || rendering.outcome !== undefined) return rendering;
		return { ...rendering, inputs: await this.#inputs(signal) };
	}

	async #load(interceptor: Interceptor): Promise<Rendering> {
		const { errorText } = await this.#tab.session.send('Page.navigate', { url: this.#job.url });
		if (errorText) throw new Error(errorText);
		this.#waits.turnTo('its first requests and scripts');
		for (;;) {
			const { documentCount } = interceptor;
			try {
				return await this.#take(interceptor);
			} catch (error) {
				// A reload ends whatever was running in the page.
				if (this.#ended.signal.aborted || interceptor.documentCount === documentCount) throw error;
			}
		}
	}

	async #take(interceptor: Interceptor): Promise<Rendering> {
		const observation = await this.#untilReady();
		this.#waits.turnTo('writing the page');
		const { remove = [], forCrawlers = false, keepScripts = false } = this.#job.render ?? {};
		const removeScripts = forCrawlers && !keepScripts;
		const snapshot = await callPage(this.#tab.session, 'snapshot', { remove, removeScripts });
		const { document } = interceptor;
		if (!document || !snapshot.url.startsWith('http')) throw new Error(`the page went on to ${snapshot.url}`);
		// A script may need any rule, so a page that keeps its scripts keeps its links too.
		const content = withStyles(snapshot, interceptor.styleSheets, { replacesLinks: removeScripts });
		const result = resultOf(this.#job, document, snapshot, content);
		const failure = findFailure(observation);
		// A page that says "not found" because its API is down must not pass for one that is gone.
		const isCausedByOutage = document.statusCode < 300 && (failure?.statusCode ?? 500) >= 429;
		if (failure && (result.outcome === undefined || isCausedByOutage)) {
			this.#atFault = describe(failure);
			throw new Error(`the page did not finish: ${this.#atFault} ${causeOf(failure)}`);
		}
		const error = result.outcome === undefined && findFatalError(observation.state);
		if (error) throw new Error(`the page is blank after an error: ${error}`);
		return result;
	}

	async #untilReady(): Promise<Observation> {
		const traffic = this.#traffic;
		const pageUrl = new URL(this.#job.url);
		const loadedAt = performance.now();
		let trafficAt = loadedAt;
		for (;;) {
			await traffic.untilAnswered(OBSERVE_EVERY_MS);
			this.#ended.signal.throwIfAborted();
			const { version } = traffic;
			const state = await callPage(this.#tab.session, 'observe', this.#job.render?.waitFor);
			const hadTraffic = traffic.version !== version;
			if (hadTraffic) trafficAt = performance.now();
			const observation = { pageUrl, state, requests: traffic.requests, loadedAt, trafficAt, hadTraffic };
			const awaited = waitingFor(observation);
			this.#state = state;
			if (awaited === undefined) return observation;
			this.#waits.turnTo(awaited);
		}
	}

	async #inputs(signal: AbortSignal): Promise<RecordedRendering['inputs']> {
		if (this.#state?.hasStream) return 'stream';
		const caller = { hostHeaders: this.#options.hostHeaders, chromeVersion: this.#tab.chromium.version };
		const inputs = await recordInputs(this.#usedExchanges(), (input) =>
			isUnchanged(this.#job, input, caller, signal).catch(() => false),
		);
		if (Array.isArray(inputs)) return inputs;
		this.#atFault = describe({ method: inputs.exchange.method, url: new URL(inputs.exchange.url) });
		return inputs.reason;
	}

	#usedExchanges(): Exchange[] {
		const [state, pageUrl] = [this.#state, new URL(this.#job.url)];
		return this.#interceptor?.exchanges.filter((exchange) => !state || isInput(exchange, { pageUrl, state })) ?? [];
	}
}
