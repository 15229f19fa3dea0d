import { rootCauseOf } from '../connection.ts';
import type { QueueClient } from '../queue-client.ts';
import type { Job } from '../types.ts';
import { Outbox } from './outbox.ts';
import { renderJob, type Report } from './rendering.ts';
import type { WorkerContext } from './context.ts';
import { REQUEST_TIMEOUT_MS, withTimeout } from './waiting.ts';

/** After 15 seconds of silence, the node may hand a job to another renderer too. */
const MAX_EXTEND_GAP_MS = 5000;
/** `expiresAt` is by the node's clock. These bounds keep a lease alive when ours is wrong. */
const SKEWED_EXTEND_GAP_MS = 1000;
const MIN_EXTEND_GAP_MS = 25;

/** Renders and reports the jobs of one node, and extends their leases in one request until each is reported. */
export class JobExecutor {
	readonly #client: QueueClient;
	readonly #context: WorkerContext;
	readonly #outbox: Outbox;
	/** Each job's render is cancelled through its controller. */
	readonly #active = new Map<string, AbortController>();
	#timer: NodeJS.Timeout | undefined;
	#extendAt = Infinity;
	#gapMs = MAX_EXTEND_GAP_MS;

	constructor(client: QueueClient, context: WorkerContext) {
		this.#client = client;
		this.#context = context;
		this.#outbox = new Outbox(client, context);
		context.rendering.signal.addEventListener('abort', () => {
			for (const cancel of this.#active.values()) cancel.abort(new Error('the worker is stopping'));
		});
	}

	/** Never rejects. A job that comes without a permit waits for one. */
	async handle(job: Job, hasPermit: boolean): Promise<void> {
		const context = this.#context;
		// The node offers a job again if our extensions did not reach it.
		if (this.#active.has(job.id)) return context.permits.release(Number(hasPermit));
		const cancel = new AbortController();
		this.#active.set(job.id, cancel);
		this.#planExtension(job.expiresAt);
		try {
			const report = await this.#render(job, hasPermit, cancel.signal);
			if (report) return context.emit({ type: 'reported', job, ...(await this.#outbox.report(job, report)) });
			if (!context.isStopping) cancel.signal.throwIfAborted();
			await this.#outbox.release(job);
			context.emit({ type: 'released', job });
		} catch (error) {
			context.emit({ type: 'lost', job, cause: rootCauseOf(error) });
		} finally {
			this.#active.delete(job.id);
			if (this.#active.size === 0) this.#clearTimer();
		}
	}

	/** Undefined if the render was cancelled, or never begun. */
	async #render(job: Job, hasPermit: boolean, cancel: AbortSignal): Promise<Report | undefined> {
		const context = this.#context;
		if (!hasPermit) await context.permits.acquire(1);
		try {
			if (context.isStopping || cancel.aborted) return undefined;
			context.emit({ type: 'started', job });
			const report = await renderJob(context.settings, job, cancel);
			return cancel.aborted ? undefined : report;
		} finally {
			context.permits.release(1);
		}
	}

	/** The next extension is due after a third of the lease, so that the lease survives one failed extension. */
	#planExtension(expiresAt?: number): void {
		if (expiresAt !== undefined) {
			const thirdMs = (expiresAt - Date.now()) / 3;
			this.#gapMs =
				thirdMs > 0 ? Math.max(MIN_EXTEND_GAP_MS, Math.min(MAX_EXTEND_GAP_MS, thirdMs)) : SKEWED_EXTEND_GAP_MS;
		}
		const extendAt = performance.now() + this.#gapMs;
		if (this.#active.size === 0 || extendAt >= this.#extendAt) return;
		clearTimeout(this.#timer);
		this.#extendAt = extendAt;
		this.#timer = setTimeout(() => void this.#extend(), this.#gapMs);
	}

	#clearTimer(): void {
		clearTimeout(this.#timer);
		this.#extendAt = Infinity;
	}

	async #extend(): Promise<void> {
		const { signal } = this.#context.reporting;
		this.#clearTimer();
		let expiresAt: number | undefined;
		try {
			const ids = [...this.#active.keys()];
			for (const answer of await withTimeout(REQUEST_TIMEOUT_MS, signal, (limited) =>
				this.#client.extend(ids, limited),
			)) {
				if (answer.status === 'accepted') expiresAt = answer.expiresAt;
				else this.#active.get(answer.id)?.abort(new Error('its lease has ended'));
			}
		} catch (error) {
			if (!signal.aborted) this.#context.warn(`could not extend leases at ${this.#client.url}`, error);
		}
		this.#planExtension(expiresAt);
	}
}
