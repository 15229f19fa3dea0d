import { setMaxListeners } from 'node:events';
import { isFailure } from '../../protocol/status-codes.ts';
import { rootCauseOf } from '../connection.ts';
import { QueueClient } from '../queue-client.ts';
import type { WorkerEvent, WorkerSettings, WorkerSummary } from './options.ts';
import { Prefetch } from './prefetch.ts';
import { newWorkerId } from './presence.ts';
import { Semaphore } from './semaphore.ts';

/** What the parts of one worker share, from its start to its stop. */
export class WorkerContext {
	readonly settings: WorkerSettings;
	/** One permit for each render that may run at once. */
	readonly permits: Semaphore;
	readonly prefetch = new Prefetch();
	readonly summary: WorkerSummary = { completed: 0, failed: 0, stale: 0, released: 0, lost: 0 };
	/** The three stages of a stop: each ends one kind of work. */
	readonly claiming = new AbortController();
	readonly rendering = new AbortController();
	readonly reporting = new AbortController();
	readonly #id = newWorkerId();
	nodeCount = 0;
	/** Why the worker stopped by itself. */
	fatalError: Error | undefined;

	constructor(settings: WorkerSettings) {
		this.settings = settings;
		this.permits = new Semaphore(settings.concurrency);
		setMaxListeners(0, this.claiming.signal, this.rendering.signal, this.reporting.signal);
	}

	get isStopping(): boolean {
		return this.claiming.signal.aborted;
	}

	clientOf(url: string): QueueClient {
		const { username, password } = this.settings;
		const headers = { 'x-worker-id': this.#id, ...Object.fromEntries(new Headers(this.settings.headers)) };
		return new QueueClient({ url, username, password, headers });
	}

	fail(error: unknown): void {
		this.fatalError ??= error instanceof Error ? error : new Error(String(error));
		this.claiming.abort();
	}

	warn(doing: string, error: unknown): void {
		this.emit({ type: 'warning', message: `${doing}: ${rootCauseOf(error)}` });
	}

	emit(event: WorkerEvent): void {
		if (event.type === 'released' || event.type === 'lost') this.summary[event.type]++;
		if (event.type === 'reported') this.#count(event);
		try {
			this.settings.onEvent(event);
		} catch (error) {
			this.fail(error);
		}
	}

	#count({ job, result, status }: Extract<WorkerEvent, { type: 'reported' }>): void {
		const { summary } = this;
		if (result.outcome === 'unchanged') this.prefetch.noteUnchanged();
		if (job.check) summary.unchanged ??= 0;
		if (status === 'stale') summary.stale++;
		else if (isFailure(result)) summary.failed++;
		else if (result.outcome === 'unchanged') summary.unchanged = (summary.unchanged ?? 0) + 1;
		else summary.completed++;
	}
}
