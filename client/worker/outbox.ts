import { QueueError } from '../connection.ts';
import type { QueueClient } from '../queue-client.ts';
import type { Job, LeaseAnswer, Result, ResultAnswer, ResultStatus } from '../types.ts';
import { Batcher } from './batcher.ts';
import { failureReport, type Report } from './rendering.ts';
import type { Shift } from './shift.ts';
import { backoffMs, PATIENCE_MS, rest, withTimeout } from './waiting.ts';

/** About five minutes of trying, which outlasts a restart. */
const MAX_SENDS = 20;

/** Tells one node how its jobs ended. Sending again is safe, because a result counts once. */
export class Outbox {
	readonly #client: QueueClient;
	readonly #shift: Shift;
	readonly #results: Batcher<Result, ResultAnswer>;
	readonly #releases: Batcher<string, LeaseAnswer>;

	constructor(client: QueueClient, shift: Shift) {
		this.#client = client;
		this.#shift = shift;
		this.#results = new Batcher((results) => this.#persist((signal) => client.results(results, signal)));
		this.#releases = new Batcher((ids) => this.#persist((signal) => client.release(ids, signal)));
	}

	/** A report that the node refuses becomes a failed attempt, so that the cause is kept and the lease ends. */
	async report(job: Job, report: Report): Promise<{ result: Result; status: ResultStatus }> {
		try {
			return { result: report.result, status: await this.#deliver(report) };
		} catch (error) {
			if (!isRefused(error)) throw error;
			const failure = failureReport(job, error);
			return { result: failure.result, status: await this.#deliver(failure) };
		}
	}

	async release(job: Job): Promise<void> {
		await this.#releases.add(job.id);
	}

	async #deliver({ result, content }: Report): Promise<ResultStatus> {
		if (content) return this.#persist((signal) => this.#client.jobResult(result, content, signal));
		const answer = await this.#results.add(result);
		if (answer.status === 'rejected') throw new QueueError(`the result was rejected: ${answer.reason}`, 400);
		return answer.status;
	}

	async #persist<Answer>(send: (signal: AbortSignal) => Promise<Answer>): Promise<Answer> {
		const { signal } = this.#shift.reporting;
		for (let sends = 1; ; sends++) {
			try {
				return await withTimeout(PATIENCE_MS, signal, send);
			} catch (error) {
				if (isRefused(error) || sends === MAX_SENDS || signal.aborted) throw error;
				this.#shift.warn(`will report to ${this.#client.url} again`, error);
				await rest(backoffMs(sends), signal);
			}
		}
	}
}

function isRefused(error: unknown): boolean {
	return error instanceof QueueError && (error.status === 400 || error.status === 413);
}
