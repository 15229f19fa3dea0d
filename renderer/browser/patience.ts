/** How long each request is waited for. While one is, the page's clock stands still. */
import type { DeadWaits } from '../dead-waits.ts';
import type { Parts } from './parts.ts';
import type { PageRequest } from './traffic.ts';

/** For what the page is whole without. */
const OPTIONAL_MS = 10_000;
/** For a request that may turn out to matter, though nothing says so. */
const BRIEF_MS = 2000;
/** For all the polls of a page together. A new cursor may also be the next page of a list. */
const POLLS_MS = { url: 2000, cursor: 7000 };
const MAX_AWAITED_POLLS = 100;
/** An answer that the page takes as it comes is a stream once it has been silent, or open, for this long. */
const STREAM_MS = { silent: 1000, open: 5000 };
const STREAM_TYPE = /event-stream|ndjson|stream\+json|^multipart\//i;

export interface Wait {
	/** By `performance.now()`. */
	until: number;
	/** Whether a request that is still out by then has failed. Otherwise the page just goes on. */
	thenFails: boolean;
}

export class Patience {
	/** The page has said that it is ready. */
	isPageReady = false;
	readonly #parts: Parts;
	readonly #dead: readonly string[];
	readonly #deadWaits: DeadWaits;
	readonly #giveUpAt: number;
	readonly #deadMs = new Map<string, number>();
	readonly #polls = new Set<PageRequest>();
	#firstPollAt: number | undefined;

	constructor(parts: Parts, dead: readonly string[], deadWaits: DeadWaits, giveUpAt: number) {
		this.#parts = parts;
		this.#dead = dead;
		this.#deadWaits = deadWaits;
		this.#giveUpAt = giveUpAt;
	}

	for(request: PageRequest): Wait {
		const { startedAt, endpoint, repeats } = request;
		const lenient = (until: number): Wait => ({ until: Math.min(until, this.#giveUpAt), thenFails: false });
		const strict = (maxMs: number): Wait => ({ until: Math.min(startedAt + maxMs, this.#giveUpAt), thenFails: true });
		const part = this.#parts.of(request);
		if (part === 'ignored') return lenient(startedAt + (this.#mayMatter(request) ? BRIEF_MS : 0));
		// The browser may never load a body that the page does not read.
		if (request.type === 'Fetch' && request.statusCode && this.#parts.useOf(request)?.level === 'status')
			return lenient(0);
		const streamAt = this.#streamAt(request);
		if (streamAt !== undefined) return lenient(streamAt);
		if (repeats) {
			this.#firstPollAt ??= startedAt;
			return lenient(this.#polls.add(request).size > MAX_AWAITED_POLLS ? 0 : this.#firstPollAt + POLLS_MS[repeats]);
		}
		if (request.isWorkers) return lenient(startedAt + OPTIONAL_MS);
		if (this.isPageReady && request.type !== 'Script') return lenient(startedAt + STREAM_MS.open);
		if (this.#dead.includes(endpoint)) {
			if (!this.#deadMs.has(endpoint)) this.#deadMs.set(endpoint, this.#deadWaits.next(endpoint));
			return strict(this.#deadMs.get(endpoint)!);
		}
		return strict(this.#parts.isNeeded(request) ? Infinity : OPTIONAL_MS);
	}

	#mayMatter(request: PageRequest): boolean {
		if (['Script', 'Stylesheet', 'Image', 'Font'].includes(request.type)) return true;
		return (
			!request.isKnownService && request.statusCode === undefined && this.#parts.useOf(request)?.level !== 'unwanted'
		);
	}

	/** Undefined unless its answer has begun, and may never end. */
	#streamAt(request: PageRequest): number | undefined {
		const { type, statusCode, hops, heardAt = Infinity } = request;
		// The page script waits for the first message of these.
		if (type === 'EventSource' && statusCode !== undefined) return 0;
		const { headers, arrivedAt = 0 } = hops.at(-1)?.answer ?? {};
		if (statusCode === undefined || !headers || 'content-length' in headers) return undefined;
		if (type !== 'XHR' && type !== 'Fetch') return undefined;
		const reading = this.#parts.useOf(request)?.reading;
		const contentType = headers['content-type'] ?? '';
		const latest = arrivedAt + STREAM_MS.open;
		if (reading === 'whole') return undefined;
		if (reading === 'parts' || isStreamType(contentType)) return Math.min(latest, heardAt + STREAM_MS.silent);
		return /json/i.test(contentType) ? undefined : latest;
	}
}

export function isStreamType(contentType = ''): boolean {
	return STREAM_TYPE.test(contentType);
}
