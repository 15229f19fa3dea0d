import { LRUCache } from 'lru-cache';
import type { Job } from '../../client/index.ts';
import type { Input } from '../../protocol/inputs.ts';
import { isUnchanged, type Caller } from './ask-again.ts';
import { isRecentEnough } from './recency.ts';

/** As many as a browser sends to one host. */
const REQUESTS_AT_ONCE = 6;
const MAX_REMEMBERED = 5000;
/** An input that has not come by then counts as changed, which leaves the job time to render. */
const TIMEOUT_MS = 20_000;

/** Checks inputs. One that many pages share is asked for once for all of them, within a short time. */
export class Checker {
	readonly #caller: Caller;
	readonly #answers = new LRUCache<string, { askedAt: number; isSame: Promise<boolean> }>({ max: MAX_REMEMBERED });

	constructor(caller: Caller) {
		this.#caller = caller;
	}

	/** The first input that has changed, or that could not be asked for. */
	async findChanged(
		job: Job,
		inputs: readonly Input[],
		signal: AbortSignal,
		notBefore: number,
	): Promise<Input | undefined> {
		// Other jobs may share an answer, so the job's own signal cancels no request.
		const timeout = AbortSignal.timeout(TIMEOUT_MS);
		for (let start = 0; start < inputs.length; start += REQUESTS_AT_ONCE) {
			signal.throwIfAborted();
			const batch = inputs.slice(start, start + REQUESTS_AT_ONCE);
			const verdicts = await Promise.all(batch.map((input) => this.#isSame(job, input, notBefore, timeout)));
			if (verdicts.includes(false)) return batch[verdicts.indexOf(false)];
		}
		return undefined;
	}

	#isSame(job: Job, input: Input, notBefore: number, timeout: AbortSignal): Promise<boolean> {
		const ask = (): Promise<boolean> => isUnchanged(job, input, this.#caller, timeout).catch(() => false);
		if (input.url === undefined) return ask();
		const key = JSON.stringify([job.deviceType, input]);
		let answer = this.#answers.get(key);
		if (!answer || !isRecentEnough(answer.askedAt, notBefore)) {
			answer = { askedAt: Date.now(), isSame: ask() };
			this.#answers.set(key, answer);
		}
		return answer.isSame;
	}
}
