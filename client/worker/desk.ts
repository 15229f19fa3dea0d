import { rootCauseOf } from '../connection.ts';
import type { QueueClient } from '../queue-client.ts';
import type { Job } from '../types.ts';
import { Outbox } from './outbox.ts';
import { renderJob, type Report } from './rendering.ts';
import type { Shift } from './shift.ts';
import { PATIENCE_MS, withTimeout } from './waiting.ts';

/** `expiresAt` is by the node's clock. These bounds keep a lease alive when ours is wrong. */
const MAX_EXTEND_GAP_MS = 20_000;
const BLIND_EXTEND_GAP_MS = 1000;
const MIN_EXTEND_GAP_MS = 25;

/** Sees the jobs of one node through, and extends their leases together until each is reported. */
export class Desk {
	readonly #client: QueueClient;
	readonly #shift: Shift;
	readonly #outbox: Outbox;
	/** Each job's render is cancelled through its controller. */
	readonly #held = new Map<string, AbortController>();
	#timer: NodeJS.Timeout | undefined;
	#extendAt = Infinity;
	#gapMs = MAX_EXTEND_GAP_MS;

	constructor(client: QueueClient, shift: Shift) {
		this.#client = client;
		this.#shift = shift;
		this.#outbox = new Outbox(client, shift);
		shift.rendering.signal.addEventListener('abort', () => {
			for (const cancel of this.#held.values()) cancel.abort(new Error('the worker is stopping'));
		});
	}

	/** Never rejects. A job that comes without a slot waits for one. */
	async handle(job: Job, hasSlot: boolean): Promise<void> {
		const shift = this.#shift;
		const cancel = new AbortController();
		this.#held.set(job.id, cancel);
		this.#planExtension(job.expiresAt);
		try {
			const report = await this.#render(job, hasSlot, cancel.signal);
			if (report) return shift.tell({ type: 'reported', job, ...(await this.#outbox.report(job, report)) });
			if (!shift.isStopping) cancel.signal.throwIfAborted();
			await this.#outbox.release(job);
			shift.tell({ type: 'released', job });
		} catch (error) {
			shift.tell({ type: 'lost', job, cause: rootCauseOf(error) });
		} finally {
			this.#held.delete(job.id);
			if (this.#held.size === 0) this.#clearTimer();
		}
	}

	/** Undefined if the render was cancelled, or never begun. */
	async #render(job: Job, hasSlot: boolean, cancel: AbortSignal): Promise<Report | undefined> {
		const shift = this.#shift;
		if (!hasSlot) await shift.slots.take(1);
		try {
			if (shift.isStopping || cancel.aborted) return undefined;
			shift.tell({ type: 'started', job });
			const report = await renderJob(shift.settings, job, cancel);
			return cancel.aborted ? undefined : report;
		} finally {
			shift.slots.giveBack(1);
		}
	}

	/** At a third of the lease, so that one extension can fail. */
	#planExtension(expiresAt?: number): void {
		if (expiresAt !== undefined) {
			const thirdMs = (expiresAt - Date.now()) / 3;
			this.#gapMs =
				thirdMs > 0 ? Math.max(MIN_EXTEND_GAP_MS, Math.min(MAX_EXTEND_GAP_MS, thirdMs)) : BLIND_EXTEND_GAP_MS;
		}
		const extendAt = performance.now() + this.#gapMs;
		if (this.#held.size === 0 || extendAt >= this.#extendAt) return;
		clearTimeout(this.#timer);
		this.#extendAt = extendAt;
		this.#timer = setTimeout(() => void this.#extend(), this.#gapMs);
	}

	#clearTimer(): void {
		clearTimeout(this.#timer);
		this.#extendAt = Infinity;
	}

	async #extend(): Promise<void> {
		const { signal } = this.#shift.reporting;
		this.#clearTimer();
		let expiresAt: number | undefined;
		try {
			const ids = [...this.#held.keys()];
			for (const answer of await withTimeout(PATIENCE_MS, signal, (limited) => this.#client.extend(ids, limited))) {
				if (answer.status === 'accepted') expiresAt = answer.expiresAt;
				else this.#held.get(answer.id)?.abort(new Error('its lease has ended'));
			}
		} catch (error) {
			if (!signal.aborted) this.#shift.warn(`could not extend leases at ${this.#client.url}`, error);
		}
		this.#planExtension(expiresAt);
	}
}
