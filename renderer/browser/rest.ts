/** Brings a page to rest. Its clock is moved only while none of its requests is waited for. */
import type { Job } from '../../client/index.ts';
import type { Exchange } from '../checks/exchange.ts';
import type { DeadWaits } from '../dead-waits.ts';
import type { Progress } from '../page/api.ts';
import type { WaitLog } from './account.ts';
import type { Session } from './devtools.ts';
import { findFailures } from './failures.ts';
import { callPage } from './page-script.ts';
import type { Parts } from './parts.ts';
import { Patience } from './patience.ts';
import { describe, type PageRequest, type Traffic } from './traffic.ts';

export interface Scene {
	job: Job;
	session: Session;
	traffic: Traffic;
	parts: Parts;
	waits: WaitLog;
	deadWaits: DeadWaits;
	/** When a request that has not answered has failed, by `performance.now()`. */
	giveUpAt: number;
	/** The answers that are kept from the page while we read them, and that may never end. */
	endlessReads(): Exchange[];
	signal: AbortSignal;
}

/** The page can get no further in this visit. */
export class Stuck extends Error {
	/** Those that were waited for in vain. */
	readonly hung: PageRequest[];
	readonly heldOpen: Exchange[];

	constructor(awaited: string, { hung = [], heldOpen = [] }: Partial<Pick<Stuck, 'hung' | 'heldOpen'>> = {}) {
		super(`timed out while the page waited for ${awaited}`);
		this.hung = hung;
		this.heldOpen = heldOpen;
	}
}

/** How often a page is looked at while nothing happens, and while its document is about to end. */
const LOOK_EVERY_MS = 250;
const LOADING_LOOK_MS = 5;
/** A frame or an image can hold up the `load` event. A page may start only then, so it is waited for this long. */
const LOAD_EVENT_MS = 3000;
const HELD_OPEN_MS = 1500;

export class Rest {
	readonly #scene: Scene;
	readonly #patience: Patience;
	/** That of the traffic when the page was last looked at. */
	#versionSeen = -1;
	#loadEventBy = Infinity;

	constructor(scene: Scene) {
		this.#scene = scene;
		this.#patience = new Patience(scene.parts, scene.job.history?.dead ?? [], scene.deadWaits, scene.giveUpAt);
	}

	/** Rejects with `Stuck`, or if the page reloads. */
	async reach(): Promise<void> {
		const { job, traffic, waits, giveUpAt } = this.#scene;
		for (let progress: Progress | undefined; ;) {
			progress = await this.#step(progress);
			if (!progress.isAtRest || this.#awaited() || this.#hasNews()) continue;
			const signal = signalOwed(progress);
			if (!signal) return;
			if (performance.now() > giveUpAt || this.#hasFailed(job)) throw new Stuck(signal);
			waits.turnTo(signal);
			await traffic.untilChange(LOOK_EVERY_MS);
		}
	}

	/** The clock moves only if the page has dealt with every answer so far, and has asked for nothing more. */
	async #step(last: Progress | undefined): Promise<Progress> {
		const { job, session, traffic, parts, waits, signal } = this.#scene;
		await this.#untilAnswered();
		const isQuiet = last !== undefined && this.#versionSeen === traffic.version && !this.#awaited();
		const mayMove = isQuiet && (await this.#isLoaded(last));
		if (!last?.awaited && (mayMove || !isQuiet)) waits.turnTo((last && signalOwed(last)) ?? 'its scripts and timers');
		this.#versionSeen = traffic.version;
		const afterRequests = mayMove ? last.requestCount : undefined;
		const progress = await callPage(session, 'advance', { waitFor: job.render?.waitFor, afterRequests });
		signal.throwIfAborted();
		parts.learn(progress.uses);
		this.#patience.isPageReady = progress.prerenderReady === true;
		if (progress.awaited) waits.turnTo(progress.awaited);
		return progress;
	}

	/** Not for long, since only the page can say that it has no use for an answer. */
	async #untilAnswered(): Promise<void> {
		const { traffic, waits, signal } = this.#scene;
		const latest = performance.now() + LOOK_EVERY_MS;
		for (let awaited; (awaited = this.#awaited()) && performance.now() < latest;) {
			waits.turnTo(describe(awaited.request));
			await traffic.untilChange(Math.min(latest, awaited.until) - performance.now());
			signal.throwIfAborted();
		}
	}

	/** It waits a moment before it says no. */
	async #isLoaded({ readyState }: Progress): Promise<boolean> {
		const { traffic, waits } = this.#scene;
		if (readyState === 'complete' || (readyState === 'interactive' && performance.now() > this.#loadEventBy))
			return true;
		this.#loadEventBy = Math.min(this.#loadEventBy, performance.now() + LOAD_EVENT_MS);
		// Nothing else is awaited, so these are what keeps the document from its end.
		giveUpOn(traffic.pending.filter(({ type, isKnownService }) => isKnownService && /Script|Stylesheet/.test(type)));
		waits.turnTo('the end of the document');
		await traffic.untilChange(LOADING_LOOK_MS);
		return false;
	}

	/** A request that is still waited for. It throws if one has been waited for in vain. */
	#awaited(): { request: PageRequest; until: number } | undefined {
		const { traffic, endlessReads } = this.#scene;
		const now = performance.now();
		const heldOpen = endlessReads().filter(({ answer }) => now - answer!.arrivedAt > HELD_OPEN_MS);
		if (heldOpen.length > 0) throw new Stuck('the end of an answer', { heldOpen });
		const waits = traffic.pending.map((request) => ({ request, ...this.#patience.for(request) }));
		giveUpOn(waits.filter(({ until, thenFails }) => thenFails && until <= now).map(({ request }) => request));
		return waits.find(({ until }) => until > now);
	}

	/** A poll or a beacon is none, since those may come and go for ever. */
	#hasNews(): boolean {
		const { traffic, parts } = this.#scene;
		return traffic.requests.some(
			(request) => request.version > this.#versionSeen && !request.repeats && parts.of(request) !== 'ignored',
		);
	}

	#hasFailed({ history }: Job): boolean {
		const { traffic, parts } = this.#scene;
		const failures = findFailures({ requests: traffic.requests, parts, history, hung: [] });
		return failures.some(({ request }) => parts.isNeeded(request) && !history?.dead.includes(request.endpoint));
	}
}

/** What the page has yet to give, to say that it is ready. */
function signalOwed({ prerenderReady, hasSelector }: Progress): string | undefined {
	if (prerenderReady === false) return 'window.prerenderReady';
	return hasSelector ? undefined : "the rule's waitFor selector";
}

function giveUpOn(hung: PageRequest[]): void {
	if (hung.length > 0) throw new Stuck(describe(hung[0]), { hung });
}
