import { LRUCache } from 'lru-cache';
import type { Job } from '../../client/index.ts';
import { endpointOf } from '../../protocol/endpoints.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { Input } from '../../protocol/inputs.ts';
import { isFailureCode } from '../../protocol/status-codes.ts';
import { DeadWaits } from '../dead-waits.ts';
import { graphqlFault, graphqlOf } from '../graphql.ts';
import { methodOf, type Answer } from '../http.ts';
import { askAgain, type Caller } from './ask-again.ts';
import { conditionalHeaders, confirms, fingerprint, noiseOf } from './fingerprint.ts';
import { Learner } from './learner.ts';
import { Liars } from './liars.ts';
import { isRecentEnough } from './recency.ts';

/** One check of one page. */
export interface Check {
	job: Job;
	/** Of the page's record. Pages with the same one share what is learned of noise. */
	structure?: string;
	/** An answer that was fetched for another page is used only if it was asked for after this. */
	notBefore: number;
	signal: AbortSignal;
}

/** An input that could not be asked for counts as changed, and has a `cause`. */
export type Finding = { input: Input; is: 'same' | 'noise' | 'changed'; cause?: string };

/** What the origin gives now. With no field set, it has confirmed the input's validator. */
interface Observation extends Partial<Pick<Input, 'digest' | 'noise'>> {
	failure?: string;
}

/** As many as a browser sends to one host. */
const REQUESTS_AT_ONCE = 6;
const MAX_REMEMBERED = 5000;
/** An input that has not come by then counts as changed, which leaves the job time to render. */
const TIMEOUT_MS = 20_000;

/** Checks inputs. One that many pages share is asked for once for all of them, within a short time. */
export class Checker {
	readonly caller: Caller;
	readonly liars = new Liars();
	readonly #learner = new Learner();
	readonly #deadWaits = new DeadWaits();
	readonly #seen = new LRUCache<string, { askedAt: number; observation: Promise<Observation> }>({
		max: MAX_REMEMBERED,
	});

	constructor(caller: Caller) {
		this.caller = caller;
	}

	/** Stops soon after the first input that has changed. */
	async checkAll(check: Check, inputs: readonly Input[]): Promise<Finding[]> {
		// Other jobs may share an answer, so the job's own signal cancels no request.
		const timeout = AbortSignal.timeout(TIMEOUT_MS);
		const findings: Finding[] = [];
		for (let start = 0; start < inputs.length && !findings.some(isChanged); start += REQUESTS_AT_ONCE) {
			check.signal.throwIfAborted();
			const batch = inputs.slice(start, start + REQUESTS_AT_ONCE);
			findings.push(...(await Promise.all(batch.map((input) => this.#checkOne(check, input, timeout)))));
		}
		return findings;
	}

	/** Whether an input's noise, as it is `now`, differs from the record's only in what keeps changing. */
	async isNoise({ job, structure }: Omit<Check, 'notBefore'>, input: Input, now: Input['noise']): Promise<boolean> {
		if (!input.noise || now?.rest !== input.noise.rest) return false;
		return this.#learner.explains(
			`${structure} ${endpointOfInput(job, input)}`,
			input.noise.fields,
			now.fields,
			async () => {
				const answer = await askAgain(job, input, this.caller, AbortSignal.timeout(TIMEOUT_MS));
				return noiseOf(answer, input)?.fields;
			},
		);
	}

	async #checkOne(check: Check, input: Input, timeout: AbortSignal): Promise<Finding> {
		const { digest = input.digest, noise, failure } = await this.#observeOnce(check, input, timeout);
		if (input.hasFailed) return { input, is: failure === undefined ? 'changed' : 'same' };
		if (failure === undefined && digest === input.digest) return { input, is: 'same' };
		// The answer may be shared with a page whose record it matched, and so not be split.
		const isUnsplit = input.noise && noise === undefined && failure === undefined && input.url !== undefined;
		const now = isUnsplit ? (await this.#observe(check.job, input, timeout)).noise : noise;
		return { input, is: (await this.isNoise(check, input, now)) ? 'noise' : 'changed', cause: failure };
	}

	#observeOnce({ job, notBefore }: Check, input: Input, timeout: AbortSignal): Promise<Observation> {
		if (input.url === undefined) return this.#observe(job, input, timeout);
		// Pages that share an input with noise each have their own digest of it.
		const shared = input.noise ? { ...input, digest: '', noise: Object.keys(input.noise.fields) } : input;
		const key = JSON.stringify([job.deviceType, job.check?.maxAgeMs !== undefined, shared]);
		let seen = this.#seen.get(key);
		if (!seen || !isRecentEnough(seen.askedAt, notBefore)) {
			seen = { askedAt: Date.now(), observation: this.#observe(job, input, timeout) };
			this.#seen.set(key, seen);
		}
		return seen.observation;
	}

	async #observe(job: Job, input: Input, timeout: AbortSignal): Promise<Observation> {
		const signal = input.hasFailed ? AbortSignal.timeout(this.#deadWaits.next(endpointOfInput(job, input))) : timeout;
		// If the back end has said that something changed, no validator is asked whether it did.
		const isTrusted = job.check?.maxAgeMs === undefined && !this.liars.has(input, job.url);
		const headers = { ...input.headers, ...(isTrusted && conditionalHeaders(input)) };
		try {
			let answer = await askAgain(job, { ...input, headers }, this.caller, signal);
			if (answer.statusCode === 304 && isTrusted && confirms(answer, input)) return {};
			if (answer.statusCode === 304) answer = await askAgain(job, input, this.caller, signal);
			const { digest } = fingerprint(answer, input);
			if (digest === input.digest) return { digest };
			const failure = input.hasFailed || isFailureCode(answer.statusCode) ? failureOf(answer, input) : undefined;
			return { digest, failure, noise: noiseOf(answer, input) };
		} catch (error) {
			return { failure: signal.aborted ? 'no answer in time' : messageOf(error) };
		}
	}
}

export function isChanged({ is }: Finding): boolean {
	return is === 'changed';
}

export function endpointOfInput(job: Job, input: Input): string {
	const url = new URL(input.url ?? job.url);
	return endpointOf(methodOf(input), url, new URL(job.url), graphqlOf(url, input.body)?.operation);
}

function failureOf({ statusCode, body }: Answer, { kind, url, body: sent }: Input): string | undefined {
	if (isFailureCode(statusCode) || (statusCode >= 400 && kind !== 'data')) return `the answer was ${statusCode}`;
	if (kind === 'script') return isMarkup(body) ? 'the answer was no script' : undefined;
	return url !== undefined && graphqlOf(new URL(url), sent) ? graphqlFault(body) : undefined;
}

/** A server's fallback for unknown paths answers with its page. */
export function isMarkup(body: Buffer): boolean {
	return /^\s*<(?:!doctype|[a-z?])/i.test(body.toString('utf8', 0, 1024));
}
