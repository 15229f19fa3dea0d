import { setMaxListeners } from 'node:events';
import { rootCauseOf } from '../connection.ts';
import { QueueClient } from '../queue-client.ts';
import type { Result } from '../types.ts';
import type { WorkerEvent, WorkerSettings, WorkerSummary } from './options.ts';
import { Slots } from './slots.ts';

/** What the parts of one worker share, from its start to its stop. */
export class Shift {
	readonly settings: WorkerSettings;
	readonly slots: Slots;
	readonly summary: WorkerSummary = { completed: 0, failed: 0, stale: 0, released: 0, lost: 0 };
	/** The three stages of a stop: each ends one kind of work. */
	readonly claiming = new AbortController();
	readonly rendering = new AbortController();
	readonly reporting = new AbortController();
	nodeCount = 0;
	/** Why the worker stopped by itself. */
	fault: Error | undefined;

	constructor(settings: WorkerSettings) {
		this.settings = settings;
		this.slots = new Slots(settings.concurrency);
		setMaxListeners(0, this.claiming.signal, this.rendering.signal, this.reporting.signal);
	}

	get isStopping(): boolean {
		return this.claiming.signal.aborted;
	}

	clientOf(url: string): QueueClient {
		const { username, password, headers } = this.settings;
		return new QueueClient({ url, username, password, headers });
	}

	fail(error: unknown): void {
		this.fault ??= error instanceof Error ? error : new Error(String(error));
		this.claiming.abort();
	}

	warn(doing: string, error: unknown): void {
		this.tell({ type: 'warning', message: `${doing}: ${rootCauseOf(error)}` });
	}

	tell(event: WorkerEvent): void {
		if (event.type === 'released' || event.type === 'lost') this.summary[event.type]++;
		if (event.type === 'reported') {
			this.summary[event.status === 'stale' ? 'stale' : isFailure(event.result) ? 'failed' : 'completed']++;
		}
		try {
			this.settings.onEvent(event);
		} catch (error) {
			this.fail(error);
		}
	}
}

/** Whether the queue will count this result as a failed attempt. */
export function isFailure({ outcome, statusCode = 200 }: Result): boolean {
	return outcome === 'error' || statusCode >= 500 || [401, 403, 408, 429].includes(statusCode);
}
