/** The requests of the top frame and its workers, as the page sees them. */
import { EventEmitter, once } from 'node:events';
import type { Protocol } from 'devtools-protocol';
import { endpointOf } from '../../protocol/endpoints.ts';
import { findCacheBusters } from '../checks/cache-busters.ts';
import type { Exchange } from '../checks/exchange.ts';
import { graphqlOf, type GraphqlRequest } from '../graphql.ts';
import type { PausedRequest } from './paused-request.ts';
import { isKnownService } from './services.ts';
import type { Tab } from './tab.ts';

/** One request, from its start to its last byte. Times are by `performance.now()`. */
export interface PageRequest {
	url: URL;
	type: Protocol.Network.ResourceType;
	method: string;
	body?: string;
	graphql?: GraphqlRequest;
	endpoint: string;
	/** The same for a poll of it, and for a retry, also at another host. */
	identity: string;
	/** Set if the page had its answer before, and asks again with the same URL or with a new cursor. */
	repeats?: 'url' | 'cursor';
	isKnownService: boolean;
	/** A web worker sent it, so we would not hear if it were called off. */
	isWorkers?: boolean;
	/** One for each redirect, and one for the answer. */
	hops: Exchange[];
	/** That of the traffic, when this last changed. */
	version: number;
	startedAt: number;
	/** When a part of its answer last came. */
	heardAt?: number;
	endedAt?: number;
	statusCode?: number;
	/** Chromium's name for it, such as `net::ERR_CONNECTION_REFUSED`. */
	error?: string;
	isCancelled?: boolean;
	/** By us, as an image is, or by the page's own policy. */
	isRefused?: boolean;
}

type Ending = Pick<PageRequest, 'error' | 'isCancelled' | 'isRefused' | 'statusCode'>;

const WATCHED_TYPES: ReadonlySet<string> = new Set(
	'Script Stylesheet XHR Fetch EventSource Image Font Other'.split(' '),
);
const CURSOR =
	/(?<=[?&](?:cursor|since\w*|after|seq\w*|last\w*|ack|t|ts|time\w*|version|rev|index|aid|rid|zx)=)[^&]*/gi;
const POLICIES: ReadonlySet<string | undefined> = new Set(['csp', 'mixed-content', 'origin']);

export class Traffic {
	/** Grows whenever a request starts, is answered or ends. */
	version = 0;
	/** All that was sent for the page, also by its workers and by the frames of its own origin. */
	readonly exchanges: Exchange[] = [];
	readonly startedAt = Date.now();
	readonly #pageUrl: URL;
	readonly #frameId: string;
	readonly #requests = new Map<string, PageRequest>();
	readonly #hops = new Map<string, Exchange[]>();
	/** The ids of those that a document has sent. Any other is a worker's. */
	readonly #announced = new Set<string>();
	readonly #answered = new Set<string>();
	readonly #events = new EventEmitter();
	#loaderId: string | undefined;

	constructor({ session, targetId }: Tab, pageUrl: URL, until: AbortSignal) {
		this.#pageUrl = pageUrl;
		this.#frameId = targetId;
		session.on(
			'Network.requestWillBeSent',
			({ requestId, request, type = 'Other', frameId, loaderId, redirectResponse }) => {
				// A worker's script has no loader, and its end is reported to the worker.
				if (!loaderId || redirectResponse) return;
				this.#announced.add(requestId);
				const isWatched = frameId === targetId && loaderId === this.#loaderId && WATCHED_TYPES.has(type);
				if (isWatched && /^(?:http|blob)/.test(request.url)) this.#start(requestId, type, request);
				else this.#requests.delete(requestId);
			},
			until,
		);
		session.on('Network.responseReceived', ({ requestId, response }) => this.#hear(requestId, response.status), until);
		session.on('Network.dataReceived', ({ requestId }) => this.#hear(requestId), until);
		session.on('Network.loadingFinished', ({ requestId }) => this.#end(requestId, {}), until);
		session.on(
			'Network.loadingFailed',
			({ requestId, errorText, blockedReason, canceled }) => {
				if (errorText.includes('BLOCKED_BY_CLIENT') || POLICIES.has(blockedReason))
					this.#end(requestId, { isRefused: true });
				else this.#end(requestId, { error: errorText || `a block (${blockedReason})`, isCancelled: canceled });
			},
			until,
		);
		session.on(
			'Network.webSocketCreated',
			({ requestId, url }) => this.#start(requestId, 'WebSocket', { url, method: 'GET' }),
			until,
		);
		session.on(
			'Network.webSocketHandshakeResponseReceived',
			({ requestId }) => this.#end(requestId, { statusCode: 200 }),
			until,
		);
		session.on(
			'Network.webSocketClosed',
			({ requestId }) => this.#end(requestId, { error: 'a close', isCancelled: true }),
			until,
		);
		session.on(
			'Network.webSocketFrameError',
			({ requestId, errorMessage }) => {
				const code = /response code: (\d+)/.exec(errorMessage)?.[1];
				const error = /net::\w+/.exec(errorMessage)?.[0];
				this.#end(requestId, code ? { statusCode: Number(code) } : { error: error ?? 'a close', isCancelled: !error });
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

	/** A reload starts afresh. */
	beginDocument(loaderId: string | undefined): void {
		this.#loaderId = loaderId;
		this.#requests.clear();
		this.#answered.clear();
	}

	/** The browser tells us of a worker's request only by pausing it. */
	addExchange({ networkId, requestId, resourceType, request, frameId }: PausedRequest, exchange: Exchange): void {
		const id = networkId ?? requestId;
		this.exchanges.push(exchange);
		this.#hopsOf(id).push(exchange);
		if (frameId !== this.#frameId || exchange.kind === 'document' || this.#announced.has(id) || this.#requests.has(id))
			return;
		this.#start(id, resourceType, request);
		this.#requests.get(id)!.isWorkers = true;
	}

	/** To be told of each answer, refusal and failure that passes the interceptor. */
	settle({ networkId, requestId }: PausedRequest, ending: Ending): void {
		const isRedirect = Math.floor((ending.statusCode ?? 0) / 100) === 3;
		if (!this.#announced.has(networkId ?? requestId) && !isRedirect) this.#end(networkId ?? requestId, ending);
	}

	/** Resolves when `version` grows, or after `maxMs`. */
	async untilChange(maxMs: number): Promise<void> {
		const timer = setTimeout(() => this.#events.emit('change'), maxMs);
		await once(this.#events, 'change');
		clearTimeout(timer);
	}

	#hopsOf(requestId: string): Exchange[] {
		if (!this.#hops.has(requestId)) this.#hops.set(requestId, []);
		return this.#hops.get(requestId)!;
	}

	#start(
		requestId: string,
		type: PageRequest['type'],
		{ url: href, method, postData: body }: Pick<Protocol.Network.Request, 'url' | 'method' | 'postData'>,
	): void {
		const url = new URL(href);
		const graphql = graphqlOf(url, body);
		const address = graphql ? url.pathname : findCacheBusters(url.pathname + url.search, this.startedAt).url;
		const identity = `${method} ${address} ${graphql?.identity ?? body ?? ''}`;
		// One that was paused before it was announced may have been answered by now, and is no repeat of itself.
		const known = this.#requests.get(requestId);
		const wasAnswered = (form: string): boolean => this.#answered.has(url.origin + form);
		const repeats = wasAnswered(identity) ? 'url' : wasAnswered(withoutCursor(identity)) ? 'cursor' : undefined;
		this.#requests.set(requestId, {
			url,
			type,
			method,
			body,
			graphql,
			endpoint: endpointOf(method, url, this.#pageUrl, graphql?.operation),
			identity,
			repeats: known ? known.repeats : repeats,
			isKnownService: type !== 'Image' && isKnownService(url, this.#pageUrl),
			hops: this.#hopsOf(requestId),
			version: 0,
			startedAt: performance.now(),
		});
		this.#change(requestId);
	}

	#hear(requestId: string, statusCode?: number): void {
		const request = this.#requests.get(requestId);
		if (!request) return;
		if (statusCode === undefined) request.heardAt = performance.now();
		else request.statusCode = statusCode;
		if (statusCode !== undefined) this.#change(requestId);
	}

	#end(requestId: string, ending: Ending): void {
		const request = this.#requests.get(requestId);
		if (!request || request.endedAt !== undefined) return;
		Object.assign(request, ending, { endedAt: performance.now() });
		const { url, identity, error, statusCode = 500, hops } = request;
		if (!error && statusCode < 400 && !hops.at(-1)?.fault) {
			this.#answered.add(url.origin + identity).add(url.origin + withoutCursor(identity));
		}
		this.#change(requestId);
	}

	#change(requestId: string): void {
		this.#requests.get(requestId)!.version = ++this.version;
		this.#events.emit('change');
	}
}

/** An answer that the browser keeps from the page, as one with no CORS headers, still has its status. */
export function statusOf({ hops, statusCode }: PageRequest): number | undefined {
	return statusCode ?? hops.at(-1)?.answer?.statusCode;
}

/** The URL has no query, which may hold a secret. */
export function describe({ method, url, graphql }: PageRequest): string {
	return `${method} ${url.origin}${url.pathname}${graphql?.operation ? `#${graphql.operation}` : ''}`;
}

function withoutCursor(identity: string): string {
	return identity.replace(/^\S+ \S+/, (address) => address.replace(CURSOR, ''));
}
