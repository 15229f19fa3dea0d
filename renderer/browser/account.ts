/** What happened in one visit, for a person who wants to know why the page came out as it did. */
import type { Exchange } from '../checks/record-inputs.ts';
import { causeOf, type PageRequest } from './traffic.ts';

export interface RequestAccount {
	method: string;
	url: string;
	type: string;
	/** A check asks for an `input` again. The page does not depend on one that is `ignored`. A `refused` one was not sent. */
	part: 'input' | 'ignored' | 'refused';
	statusCode?: number;
	error?: string;
	/** From the start of the visit. */
	startMs: number;
	/** Unset if it never ended. */
	durationMs?: number;
}

export interface Account {
	durationMs: number;
	/** What the page was waiting for, and for how long in all. The longest comes first. */
	waits: { for: string; ms: number }[];
	requests: RequestAccount[];
	errors: string[];
	/** The request that failed the page, or that keeps it from being checked. */
	atFault?: string;
}

const MAX_REQUESTS = 500;
const MAX_WAITS = 10;

/** Adds up the time that a visit spends on each thing. */
export class WaitLog {
	readonly startedAt = performance.now();
	awaited = 'the document';
	#since = this.startedAt;
	readonly #totals = new Map<string, number>();

	/** The time so far went to what was awaited until now. */
	turnTo(awaited: string): void {
		const now = performance.now();
		this.#totals.set(this.awaited, (this.#totals.get(this.awaited) ?? 0) + now - this.#since);
		[this.awaited, this.#since] = [awaited, now];
	}

	read(): Pick<Account, 'durationMs' | 'waits'> {
		const waits = [...this.#totals].map(([what, ms]) => ({ for: what, ms: Math.round(ms) }));
		const longest = waits.toSorted((one, other) => other.ms - one.ms).slice(0, MAX_WAITS);
		return { durationMs: Math.round(this.#since - this.startedAt), waits: longest };
	}
}

export function accountOfRequests(
	requests: readonly PageRequest[],
	inputs: readonly Exchange[],
	visitStartedAt: number,
): RequestAccount[] {
	const inputNames = new Set(inputs.map(({ method, url }) => `${method} ${url}`));
	return requests.slice(0, MAX_REQUESTS).map((request) => {
		const { method, url, type, statusCode, startedAt, endedAt } = request;
		const part = inputNames.has(`${method} ${url.href}`) ? 'input' : 'ignored';
		return {
			method,
			url: url.origin + url.pathname,
			type: type.toLowerCase(),
			part: request.isRefused ? 'refused' : part,
			statusCode,
			error: request.error && (statusCode ?? 0) < 400 ? causeOf(request) : undefined,
			startMs: Math.round(startedAt - visitStartedAt),
			durationMs: endedAt === undefined ? undefined : Math.round(endedAt - startedAt),
		};
	});
}
