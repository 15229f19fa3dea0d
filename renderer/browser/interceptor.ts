/** Decides on each request of one page: refuses it, answers it, or sends it on with our headers. */
import type { Protocol } from 'devtools-protocol';
import type { Job, Rendering } from '../../client/index.ts';
import { headersForHost, type HostHeader } from '../../protocol/host-headers.ts';
import type { Input } from '../../protocol/inputs.ts';
import { MAX_DECODED_BYTES } from '../../protocol/limits.ts';
import { isMarkup } from '../checks/checker.ts';
import type { Exchange } from '../checks/exchange.ts';
import { conditionalHeaders, fingerprint, wasCaughtOut } from '../checks/fingerprint.ts';
import type { Liars } from '../checks/liars.ts';
import { graphqlFault, graphqlOf } from '../graphql.ts';
import type { Answer, HeaderMap } from '../http.ts';
import { addedHeaders, type Freshness } from '../renderer.ts';
import { FetchedSheets } from '../styles/fetched-sheets.ts';
import {
	clientRedirect,
	isHtml,
	MAX_COOKIE_REDIRECTS,
	needsContent,
	redirectsToItself,
	verdictOfHead,
	withVerdict,
} from '../verdict.ts';
import { assetKey, isFresh, mayRevalidate, type Asset, type AssetCache } from './asset-cache.ts';
import { asBinary } from './cbor.ts';
import type { Gate } from './gate.ts';
import { isStreamType } from './patience.ts';
import { bodyOf, headOf, lowerCased, toEntries, type PausedRequest } from './paused-request.ts';
import type { Tab } from './tab.ts';
import type { Traffic } from './traffic.ts';

export interface InterceptorOptions {
	hostHeaders: readonly HostHeader[];
	assets: AssetCache;
	liars: Liars;
	freshness: Freshness;
	gate: Gate;
	traffic: Traffic;
	/** Whether this request hung in an earlier visit, and so fails at once. */
	hasHung(method: string, url: URL, body: string | undefined): boolean;
	/** Whether this endpoint holds its answers open. Reading one would keep it from the page. */
	isHeldOpen(exchange: Exchange): boolean;
	/** Called if the requests alone settle the result. */
	finish(rendering: Rendering): void;
}

const ASSET_KINDS: Partial<Record<Protocol.Network.ResourceType, Input['kind']>> = {
	Script: 'script',
	Stylesheet: 'style',
};
const DATA_TYPES: ReadonlySet<string> = new Set(['XHR', 'Fetch', 'EventSource', 'Document', 'Other']);
const NO_BODY = Buffer.alloc(0);

export class Interceptor {
	/** The page's own document, once it has come. */
	document: Answer | undefined;
	/** A page may reload itself, as some do after setting a cookie. */
	documentCount = 0;
	readonly styleSheets = new FetchedSheets();
	/** Those whose bodies are being read, and so are kept from the page. */
	readonly beingRead = new Set<Exchange>();
	readonly #tab: Tab;
	readonly #job: Job;
	readonly #pageUrl: URL;
	readonly #options: InterceptorOptions;
	/** By request id: what to do with an answer that we asked to see. */
	readonly #onAnswer = new Map<string, (paused: PausedRequest) => Promise<void>>();

	constructor(tab: Tab, job: Job, options: InterceptorOptions) {
		this.#tab = tab;
		this.#job = job;
		this.#pageUrl = new URL(job.url);
		this.#options = options;
	}

	handle(paused: PausedRequest): void {
		if (paused.responseErrorReason) return this.#refuse(paused, paused.responseErrorReason);
		if (paused.responseStatusCode === undefined) return this.#onRequest(paused);
		const onAnswer = this.#onAnswer.get(paused.requestId);
		this.#onAnswer.delete(paused.requestId);
		if (onAnswer) onAnswer(paused).catch(() => this.#refuse(paused, 'Failed'));
		else this.#refuse(paused);
	}

	#onRequest(paused: PausedRequest): void {
		const { gate, hasHung } = this.#options;
		const { resourceType, request, frameId } = paused;
		const url = new URL(request.url);
		if (resourceType === 'Document' && frameId === this.#tab.targetId) return this.#onNavigation(paused);
		if (gate.isRefused(paused, url)) return this.#refuse(paused);
		// Unlike a refusal that we were asked for, this one may leave the page unfinished, so it counts as a failure.
		if (!gate.mayFollow(paused, url)) return this.#refuse(paused, 'AccessDenied');
		if (request.method === 'OPTIONS') return this.#sendPreflight(paused);
		// What another site's frame shows is no part of the page.
		const isOwn = frameId === this.#tab.targetId || url.origin === this.#pageUrl.origin;
		// A JSON module is asked for as a script is.
		const isData = DATA_TYPES.has(resourceType) || lowerCased(request.headers).accept?.startsWith('application/json');
		const kind = isData ? 'data' : ASSET_KINDS[resourceType];
		if (!kind || !isOwn) return this.#send(paused);
		const exchange = this.#record(paused, kind);
		if (hasHung(request.method, url, request.postData)) this.#refuse(paused, 'TimedOut');
		else if (kind === 'data') this.#sendData(paused, exchange);
		else this.#sendAsset(paused, exchange);
	}

	#onNavigation(paused: PausedRequest): void {
		const { traffic } = this.#options;
		const { url, urlFragment = '' } = paused.request;
		const isReload = traffic.exchanges[0]?.url === url;
		if (this.document && !isReload)
			return this.#finishAt(paused, clientRedirect(this.document.statusCode, url + urlFragment));
		const exchange = this.#record(paused, 'document');
		this.#send(paused, {}, async (answered) => {
			const head = headOf(answered);
			const verdict = verdictOfHead(this.#job.url, head.statusCode, head.headers);
			exchange.answer = { ...head, body: NO_BODY, arrivedAt: performance.now() };
			if (redirectsToItself(url, head) && traffic.exchanges.length <= MAX_COOKIE_REDIRECTS) return this.#pass(answered);
			if (verdict && !needsContent(this.#job, verdict)) return this.#finishAt(answered, verdict);
			if (Number(head.headers['content-length']) > MAX_DECODED_BYTES) {
				const error = `larger than the limit of ${MAX_DECODED_BYTES} bytes`;
				return this.#finishAt(answered, { outcome: 'error', error });
			}
			const content = (exchange.answer.body = await bodyOf(this.#tab.session, answered));
			// The browser would show its own viewer or error page for these, or download them.
			const isFile = !isHtml(head.headers) || /^\s*attachment/i.test(head.headers['content-disposition'] ?? '');
			if (isFile || content.length === 0)
				return this.#finishAt(answered, withVerdict(this.#job, { ...head, content }, verdict));
			this.document = { ...head, body: content };
			this.documentCount++;
			traffic.beginDocument(answered.networkId);
			this.#pass(answered);
		});
	}

	#sendAsset(paused: PausedRequest, exchange: Exchange): void {
		const { assets, liars, freshness } = this.#options;
		const { kind, url, sentAt } = exchange;
		const key = assetKey(this.#job, url, exchange.headers);
		const cached = assets.get(key);
		const take = (answer: Answer): void => {
			exchange.answer = { ...answer, arrivedAt: performance.now() };
			if (kind === 'style') this.styleSheets.add(url, answer, answer.body);
		};
		const useCached = (request: PausedRequest, asset: Asset): void => {
			take(asset);
			exchange.fingerprint = asset.fingerprint;
			this.#fulfill(request, asset.headers, asset.body);
		};
		if (cached && isFresh(cached, freshness)) return useCached(paused, cached);
		// Only a tag is asked about, since a date would also confirm an older file.
		const isTrusted = cached && mayRevalidate(cached, freshness) && !liars.has(exchange, this.#job.url);
		this.#send(
			paused,
			conditionalHeaders({ etag: isTrusted ? cached.fingerprint.etag : undefined }),
			async (answered) => {
				const head = headOf(answered);
				if (isTrusted && head.statusCode === 304) {
					cached.askedAt = sentAt;
					return useCached(answered, cached);
				}
				const answer = { ...head, body: await bodyOf(this.#tab.session, answered) };
				take(answer);
				if (kind === 'script' && head.statusCode === 200 && isMarkup(answer.body)) {
					exchange.fault = 'was answered with something other than a script';
					return this.#refuse(answered, 'BlockedByResponse');
				}
				exchange.fingerprint = fingerprint(answer, { kind });
				if (cached && wasCaughtOut(cached.fingerprint, exchange.fingerprint)) liars.add(exchange, this.#job.url);
				assets.update(key, answer, exchange.fingerprint, sentAt);
				this.#pass(answered);
			},
		);
	}

	#sendData(paused: PausedRequest, exchange: Exchange): void {
		this.#send(paused, {}, async (answered) => {
			const head = headOf(answered);
			exchange.answer = { ...head, arrivedAt: performance.now() };
			const isGraphql = graphqlOf(new URL(exchange.url), exchange.body) !== undefined;
			const mayNotEnd = isStreamType(head.headers['content-type']) || this.#options.isHeldOpen(exchange);
			if ((isGraphql || this.#job.check) && !mayNotEnd) {
				this.beingRead.add(exchange);
				const body = await bodyOf(this.#tab.session, answered).finally(() => this.beingRead.delete(exchange));
				exchange.answer.body = body;
				if (isGraphql && head.statusCode < 300) exchange.fault = graphqlFault(body);
			}
			this.#pass(answered);
		});
	}

	/** Our headers make the browser ask another origin's leave for them, which that origin has no reason to give. */
	#sendPreflight(paused: PausedRequest): void {
		const ours = Object.keys(headersForHost(this.#options.hostHeaders, new URL(paused.request.url)));
		const {
			origin,
			'access-control-request-headers': asked = '',
			'access-control-request-method': method,
		} = lowerCased(paused.request.headers);
		if (ours.length === 0 || method === undefined) return this.#send(paused);
		const headers = {
			'access-control-allow-origin': origin,
			'access-control-allow-credentials': 'true',
			'access-control-allow-methods': method,
			'access-control-allow-headers': asked,
		};
		this.#fulfill(paused, headers, NO_BODY);
	}

	#record(paused: PausedRequest, kind: Input['kind']): Exchange {
		const { request } = paused;
		const { url, method, postData: body } = request;
		const exchange = { kind, url, method, body, headers: lowerCased(request.headers), sentAt: Date.now() };
		this.#options.traffic.addExchange(paused, exchange);
		return exchange;
	}

	/** Added headers last for one hop, so a redirect to another host does not carry them. */
	#send(
		{ requestId, request }: PausedRequest,
		conditions: HeaderMap = {},
		onAnswer?: (paused: PausedRequest) => Promise<void>,
	): void {
		const own = lowerCased(request.headers);
		const added = addedHeaders(this.#options.hostHeaders, this.#pageUrl, new URL(request.url));
		if (onAnswer) this.#onAnswer.set(requestId, onAnswer);
		if (own.cookie && added.cookie) added.cookie = `${own.cookie}; ${added.cookie}`;
		const headers = toEntries({ ...own, ...added, ...conditions });
		this.#tab.session.post('Fetch.continueRequest', { requestId, headers, interceptResponse: onAnswer !== undefined });
	}

	#pass(paused: PausedRequest): void {
		const { requestId, responseStatusCode: statusCode } = paused;
		this.#options.traffic.settle(paused, { statusCode });
		this.#tab.session.post('Fetch.continueRequest', { requestId });
	}

	#fulfill(paused: PausedRequest, headers: HeaderMap, body: Buffer): void {
		const { requestId } = paused;
		this.#options.traffic.settle(paused, { statusCode: 200 });
		this.#tab.session.post('Fetch.fulfillRequest', {
			requestId,
			responseCode: 200,
			responseHeaders: toEntries(headers),
			body: asBinary(body),
		});
	}

	#refuse(paused: PausedRequest, errorReason: Protocol.Network.ErrorReason = 'BlockedByClient'): void {
		const { requestId } = paused;
		const isCancelled = errorReason === 'Aborted';
		this.#options.traffic.settle(
			paused,
			errorReason === 'BlockedByClient' ? { isRefused: true } : { error: errorReason, isCancelled },
		);
		this.#tab.session.post('Fetch.failRequest', { requestId, errorReason });
	}

	/** An aborted navigation shows no error page. */
	#finishAt(paused: PausedRequest, rendering: Rendering): void {
		this.#options.finish(rendering);
		this.#refuse(paused, 'Aborted');
	}
}
