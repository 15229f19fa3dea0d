import { MINUTE_MS } from '../../protocol/limits.ts';
import { QueueError } from '../connection.ts';
import type { QueueClient } from '../queue-client.ts';
import type { Job, Outlook } from '../types.ts';
import { JobExecutor } from './job-executor.ts';
import type { WorkerContext } from './context.ts';
import { Notifier, backoffMs, REQUEST_TIMEOUT_MS, sleep, withTimeout } from './waiting.ts';

/** Under the idle timeout of common proxies. */
const LONG_POLL_MS = 20_000;
/** A stopping node answers waiting claims at once, and must not be asked again in a tight loop. */
const EMPTY_POLL_SLEEP_MS = 100;
/** Bounds every sleep, in case a notification is lost. */
const MAX_SLEEP_MS = MINUTE_MS;

/** Claims from one node for as long as the worker runs. */
export class Claimer {
	/** Set while this node answers claims with 401, 403 or 404. */
	accessError: QueueError | undefined;
	readonly #client: QueueClient;
	readonly #context: WorkerContext;
	readonly #onAccessError: () => void;
	readonly #notifier = new Notifier();
	readonly #executors = new Map<string, JobExecutor>();
	readonly #inFlight = new Set<Promise<void>>();
	#announced: Outlook | undefined;
	#hasAnswered = false;

	constructor(client: QueueClient, context: WorkerContext, onAccessError: () => void) {
		this.#client = client;
		this.#context = context;
		this.#onAccessError = onAccessError;
		context.claiming.signal.addEventListener('abort', () => this.#notifier.notify());
	}

	/** Takes the node's last MQTT message, or undefined while MQTT is disconnected. */
	setAnnounced(announced: Outlook | undefined): void {
		this.#announced = announced;
		this.#notifier.notify();
	}

	/** Resolves once every job that it claimed has been reported, released or lost. */
	async run(): Promise<void> {
		const context = this.#context;
		for (let failures = 0; !context.isStopping;) {
			try {
				// After a failure, claim without reserving concurrency, so that a dead node cannot block the others.
				if (failures > 0) await this.#claim({ limit: 1 }, 0);
				else if ((await this.#claimOrWait()) === 'idle') break;
				failures = 0;
			} catch (error) {
				if (!context.isStopping) await this.#backOff(error, ++failures);
			}
		}
		await Promise.all(this.#inFlight);
	}

	async #claimOrWait(): Promise<'idle' | undefined> {
		const context = this.#context;
		const { concurrency, untilIdle } = context.settings;
		const ahead = Math.floor(context.prefetch.size / context.nodeCount);
		if (ahead > concurrency) {
			if (this.#inFlight.size > ahead / 2 + concurrency) return void (await this.#notifier.wait(MAX_SLEEP_MS));
			if ((await this.#claim({ limit: ahead }, 0)) > 0) return undefined;
		}
		// A permit is released when its render ends, so unsent reports need a bound of their own.
		if (this.#inFlight.size >= 2 * concurrency) return void (await this.#notifier.wait(MAX_SLEEP_MS));
		const room = Math.min(Math.ceil(concurrency / context.nodeCount), 2 * concurrency - this.#inFlight.size);
		const limit = await context.permits.acquire(room);
		if (context.isStopping) return void context.permits.release(limit);
		// An empty claim may only mean that our own jobs hold a host at its limit.
		const wasBusy = this.#inFlight.size > 0;
		if ((await this.#claim({ limit }, limit)) > 0) return undefined;
		if (!untilIdle) return void (await this.#awaitWork());
		if (!wasBusy) return 'idle';
		if (this.#inFlight.size > 0 && !context.isStopping) await this.#notifier.wait(MAX_SLEEP_MS);
		return undefined;
	}

	/** Sleeps while the node says that nothing is due. From then on a waiting claim gets the first job on time. */
	async #awaitWork(): Promise<void> {
		const context = this.#context;
		const wakeBy = performance.now() + MAX_SLEEP_MS;
		while (!context.isStopping) {
			const sleepMs = Math.min(quietForMs(this.#announced, Date.now()), wakeBy - performance.now());
			if (sleepMs <= 0) break;
			await this.#notifier.wait(sleepMs);
		}
		if (context.isStopping || (await this.#claim({ limit: 1, waitMs: LONG_POLL_MS }, 0)) > 0) return;
		await sleep(EMPTY_POLL_SLEEP_MS, context.claiming.signal);
	}

	/** Starts the jobs that the claim gets, and returns their number. Unused permits are released. */
	async #claim(claim: { limit: number; waitMs?: number }, permitCount: number): Promise<number> {
		const context = this.#context;
		// A stop lets a claim without `waitMs` finish, so that the jobs it gets can be released.
		const { signal } = claim.waitMs ? context.claiming : context.reporting;
		let jobs: Job[] = [];
		try {
			jobs = await withTimeout(REQUEST_TIMEOUT_MS + (claim.waitMs ?? 0), signal, (limited) =>
				this.#client.claim({ ...claim, checks: context.settings.checks, history: context.settings.history }, limited),
			);
		} finally {
			context.permits.release(Math.max(0, permitCount - jobs.length));
		}
		this.#hasAnswered = true;
		this.accessError = undefined;
		if (jobs.length === 0) return 0;
		const executor = await this.#executorFor(jobs[0].callbackOrigin);
		for (const job of jobs) {
			const handling = executor.handle(job, permitCount > 0).then(() => {
				this.#inFlight.delete(handling);
				this.#notifier.notify();
			});
			this.#inFlight.add(handling);
		}
		return jobs.length;
	}

	/**
	 * Behind a load balancer only `callbackOrigin` leads back to the node that holds the lease. But unless that option is
	 * set the node is guessing, and behind a proxy it can guess a private address, or http for https.
	 */
	async #executorFor(callbackOrigin: string): Promise<JobExecutor> {
		const context = this.#context;
		let client = this.#client;
		const known = this.#executors.get(callbackOrigin);
		if (known) return known;
		for (let failures = 0; callbackOrigin !== new URL(client.url).origin;) {
			try {
				const { options } = await withTimeout(REQUEST_TIMEOUT_MS, context.reporting.signal, (signal) =>
					client.status(signal),
				);
				if (options.callbackOrigin) client = context.clientOf(callbackOrigin);
				break;
			} catch (error) {
				if (context.isStopping) break;
				context.warn(`will ask ${client.url} again where to report`, error);
				await sleep(backoffMs(++failures), context.claiming.signal);
			}
		}
		const executor = new JobExecutor(client, context);
		this.#executors.set(callbackOrigin, executor);
		return executor;
	}

	async #backOff(error: unknown, failures: number): Promise<void> {
		const context = this.#context;
		if (context.settings.untilIdle) return context.fail(error);
		const status = error instanceof QueueError ? error.status : undefined;
		// A node that has served us may answer 404 for a moment, while its component is deployed again.
		const isAccessError = status === 401 || status === 403 || (status === 404 && !this.#hasAnswered);
		this.accessError = isAccessError ? (error as QueueError) : undefined;
		if (isAccessError) this.#onAccessError();
		if (context.isStopping) return;
		context.warn(`will claim from ${this.#client.url} again`, error);
		await sleep(backoffMs(failures), context.claiming.signal);
	}
}

/** How long the worker need not claim from a node, unless the node announces a change. */
export function quietForMs(announced: Outlook | undefined, now: number): number {
	if (announced === undefined || announced.status === 'queued') return 0;
	const minute = announced.status === 'empty' ? announced.earliestUpcomingMinute : null;
	return typeof minute === 'number' ? minute * MINUTE_MS - now : Infinity;
}
