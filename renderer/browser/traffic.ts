import { EventEmitter, once } from 'node:events';
import type { Protocol } from 'devtools-protocol';
import { findCacheBusters } from '../checks/cache-busters.ts';
import type { Tab } from './tab.ts';

/** One request of the top frame, from its start to its last byte. */
export interface PageRequest {
	url: URL;
	type: Protocol.Network.ResourceType;
	method: string;
	body?: string;
	/** The same for a poll or a retry of it. */
	identity: string;
	/** It had been answered well before, so the page is polling. */
	isPoll: boolean;
	startedAt: number;
	endedAt?: number;
	statusCode?: number;
	isStream?: boolean;
	/** Chromium's name for it, such as `net::ERR_CONNECTION_REFUSED`. */
	error?: string;
	isCancelled?: boolean;
	/** By us, as an image is, or what a rule blocks. */
	isRefused?: boolean;
}

const WATCHED_TYPES: ReadonlySet<string> = new Set(['Script', 'Stylesheet', 'XHR', 'Fetch', 'Image']);

/** The page's requests, as the page sees them. */
export class Traffic {
	/** Grows whenever a request that is no poll starts or ends. */
	version = 0;
	readonly #requests = new Map<string, PageRequest>();
	readonly #answered = new Set<string>();
	readonly #events = new EventEmitter();

	constructor({ session, targetId }: Tab, until: AbortSignal) {
		session.on('Network.requestWillBeSent', (event) => event.frameId === targetId && this.#start(event), until);
		session.on(
			'Network.responseReceived',
			({ requestId, response }) => {
				const answer = { statusCode: response.status, isStream: response.mimeType === 'text/event-stream' };
				Object.assign(this.#requests.get(requestId) ?? {}, answer);
			},
			until,
		);
		session.on('Network.loadingFinished', ({ requestId }) => this.#end(requestId, {}), until);
		session.on(
			'Network.loadingFailed',
			({ requestId, errorText, blockedReason, canceled }) => {
				// What we refused is no failure of the site's.
				if (errorText.includes('BLOCKED_BY_CLIENT')) this.#end(requestId, { isRefused: true });
				else this.#end(requestId, { error: errorText || `a block (${blockedReason})`, isCancelled: canceled });
			},
			until,
		);
	}

	get requests(): PageRequest[] {
		return [...this.#requests.values()];
	}

	get pending(): PageRequest[] {
		return this.requests.filter(({ endedAt }) => endedAt === undefined);
	}

	/** Resolves when every request that is no poll has its answer, or after `maxMs`. */
	async untilAnswered(maxMs: number): Promise<void> {
		const signal = AbortSignal.timeout(maxMs);
		while (!signal.aborted && this.pending.some(({ isPoll, statusCode }) => !isPoll && statusCode === undefined)) {
			await once(this.#events, 'end', { signal }).catch(() => undefined);
		}
	}

	/** A reload starts afresh. */
	clear(): void {
		this.#requests.clear();
		this.#answered.clear();
	}

	#start({
		requestId,
		request,
		type = 'Other',
		loaderId,
		redirectResponse,
	}: Protocol.Network.RequestWillBeSentEvent): void {
		if (type === 'Document') return this.clear();
		// A worker's script has no loader, and its end is reported to the worker.
		if (!WATCHED_TYPES.has(type) || !loaderId || redirectResponse || !request.url.startsWith('http')) return;
		const { method, postData: body } = request;
		const identity = JSON.stringify([method, findCacheBusters(request.url, Date.now()).url, body]);
		const isPoll = this.#answered.has(identity);
		this.#requests.set(requestId, {
			url: new URL(request.url),
			type,
			method,
			body,
			identity,
			isPoll,
			startedAt: performance.now(),
		});
		if (!isPoll) this.version++;
	}

	#end(requestId: string, outcome: Pick<PageRequest, 'error' | 'isCancelled' | 'isRefused'>): void {
		const request = this.#requests.get(requestId);
		if (!request) return;
		Object.assign(request, outcome, { endedAt: performance.now() });
		if (!request.error && (request.statusCode ?? 0) < 400) this.#answered.add(request.identity);
		if (!request.isPoll) this.version++;
		this.#events.emit('end');
	}
}

export function causeOf({ type, statusCode, error }: PageRequest): string {
	if (error?.includes('ACCESS_DENIED')) return 'redirects to a host that is not in serving.hosts';
	if (error?.includes('BLOCKED_BY_RESPONSE') && type === 'Script')
		return 'was answered with something other than a script';
	return statusCode && statusCode >= 400 ? `answered ${statusCode}` : `failed with ${error}`;
}
