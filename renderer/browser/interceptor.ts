/** Decides on each request of one page: refuses it, answers it, or sends it on with our headers. */
import type { Protocol } from 'devtools-protocol';
import type { Job, Rendering } from '../../client/index.ts';
import { headersForHost, type HostHeader } from '../../protocol/host-headers.ts';
import type { Input } from '../../protocol/inputs.ts';
import { MAX_DECODED_BYTES } from '../../protocol/limits.ts';
import { compilePattern } from '../../protocol/patterns.ts';
import { conditionalHeaders, fingerprint } from '../checks/fingerprint.ts';
import type { Exchange } from '../checks/record-inputs.ts';
import type { HeaderMap, ResponseHead } from '../http.ts';
import { addedHeaders, isAllowedHost } from '../renderer.ts';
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
import { assetKey, isFresh, type Asset, type AssetCache } from './asset-cache.ts';
import type { OptionalResource } from './options.ts';
import { bodyOf, headOf, lowerCased, toEntries, type PausedRequest } from './paused-request.ts';
import type { Tab } from './tab.ts';
import { isAnalyticsHost } from './trackers.ts';

export interface InterceptorOptions {
	hostHeaders: readonly HostHeader[];
	load: readonly OptionalResource[];
	assets: AssetCache;
	/** An asset that was last asked for before this is revalidated. */
	notBefore: number;
}

type ResourceType = Protocol.Network.ResourceType;

const OPTIONAL_TYPES: Partial<Record<ResourceType, OptionalResource>> = {
	Image: 'images',
	Media: 'media',
	TextTrack: 'media',
	Font: 'fonts',
};
/** A page can read nothing of these. */
const UNUSED_TYPES: ReadonlySet<ResourceType> = new Set(['Ping', 'Prefetch', 'Manifest', 'CSPViolationReport']);
const INPUT_KINDS: Partial<Record<ResourceType, Input['kind']>> = {
	Script: 'script',
	Stylesheet: 'style',
	XHR: 'data',
	Fetch: 'data',
	Document: 'data',
};
const STARTS_AS_MARKUP = /^\s*<(?:!doctype|[a-z])/i;
const STREAM_TYPE = /event-stream|ndjson|stream\+json|^multipart\//i;

export class Interceptor {
	/** The head of the page's own document, once it has come. */
	document: ResponseHead | undefined;
	/** A page may reload itself, as some do after setting a cookie. */
	documentCount = 0;
	readonly exchanges: Exchange[] = [];
	readonly styleSheets = new FetchedSheets();
	readonly #tab: Tab;
	readonly #job: Job;
	readonly #pageUrl: URL;
	readonly #options: InterceptorOptions;
	readonly #blocks: ((url: string) => boolean)[];
	readonly #finish: (rendering: Rendering) => void;
	/** By request id: what to do with an answer that we asked to see. */
	readonly #onAnswer = new Map<string, (paused: PausedRequest) => Promise<void>>();
	readonly #hostsByRequest = new Map<string, string>();

	/** `finish` is called if the requests alone settle the result. */
	constructor(tab: Tab, job: Job, options: InterceptorOptions, finish: (rendering: Rendering) => void) {
		this.#tab = tab;
		this.#job = job;
		this.#pageUrl = new URL(job.url);
		this.#options = options;
		this.#blocks = (job.render?.block ?? []).map(compilePattern);
		this.#finish = finish;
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
		const { resourceType, request, frameId } = paused;
		const url = new URL(request.url);
		if (resourceType === 'Document' && frameId === this.#tab.targetId) return this.#onNavigation(paused);
		if (this.#isRefused(resourceType, url)) return this.#refuse(paused);
		// Unlike a refusal that we were asked for, this one may leave the page unfinished, so it counts as a failure.
		if (!this.#mayFollow(paused, url)) return this.#refuse(paused, 'AccessDenied');
		if (request.method === 'OPTIONS') return this.#sendPreflight(paused);
		const kind = INPUT_KINDS[resourceType];
		if (kind === 'script' || kind === 'style') return this.#sendAsset(paused, kind);
		// What another site's frame shows is no part of the page.
		const isOwn = frameId === this.#tab.targetId || url.origin === this.#pageUrl.origin;
		if (kind && isOwn && this.#job.check) return this.#sendData(paused);
		this.#send(paused);
	}

	#isRefused(type: ResourceType, url: URL): boolean {
		if (UNUSED_TYPES.has(type) || this.#blocks.some((matches) => matches(url.href))) return true;
		const optional = OPTIONAL_TYPES[type];
		if (optional && !this.#options.load.includes(optional)) return true;
		if (type === 'Other' && url.pathname === '/favicon.ico') return true;
		if (type === 'Document' && !isAllowedHost(this.#job, url)) return true;
		const { forCrawlers, keepScripts } = this.#job.render ?? {};
		return forCrawlers === true && !keepScripts && isAnalyticsHost(url, this.#pageUrl);
	}

	/** A crawler's URL could steer a redirect, so one must stay on its host or lead to an allowed one. */
	#mayFollow({ requestId, redirectedRequestId }: PausedRequest, url: URL): boolean {
		this.#hostsByRequest.set(requestId, url.host);
		if (redirectedRequestId === undefined) return true;
		return this.#hostsByRequest.get(redirectedRequestId) === url.host || isAllowedHost(this.#job, url);
	}

	#onNavigation(paused: PausedRequest): void {
		const { url, urlFragment = '' } = paused.request;
		const isReload = this.exchanges[0]?.url === url;
		if (this.document && !isReload)
			return this.#finishAt(paused, clientRedirect(this.document.statusCode, url + urlFragment));
		const exchange = this.#record(paused, 'document');
		this.#send(paused, {}, async (answered) => {
			const head = headOf(answered);
			const verdict = verdictOfHead(this.#job.url, head.statusCode, head.headers);
			if (redirectsToItself(url, head) && this.exchanges.length <= MAX_COOKIE_REDIRECTS) {
				exchange.answer = fingerprint(head, Buffer.alloc(0));
				return this.#pass(answered);
			}
			if (verdict && !needsContent(this.#job, verdict)) return this.#finishAt(answered, verdict);
			if (Number(head.headers['content-length']) > MAX_DECODED_BYTES) {
				const error = `larger than the limit of ${MAX_DECODED_BYTES} bytes`;
				return this.#finishAt(answered, { outcome: 'error', error });
			}
			const content = await bodyOf(this.#tab.session, answered);
			exchange.answer = fingerprint(head, content);
			// The browser would show its own viewer or error page for these, or download them.
			const isFile = !isHtml(head.headers) || /^\s*attachment/i.test(head.headers['content-disposition'] ?? '');
			if (isFile || content.length === 0)
				return this.#finishAt(answered, withVerdict(this.#job, { ...head, content }, verdict));
			this.document = head;
			this.documentCount++;
			this.#pass(answered);
		});
	}

	#sendAsset(paused: PausedRequest, kind: Input['kind']): void {
		const { assets } = this.#options;
		const exchange = this.#record(paused, kind);
		const key = assetKey(this.#job, exchange.url, exchange.headers);
		const cached = assets.get(key);
		const useCached = (request: PausedRequest, asset: Asset): void => {
			exchange.answer = asset.fingerprint;
			const head = { statusCode: 200, headers: asset.headers };
			if (kind === 'style') this.styleSheets.add(exchange.url, head, Buffer.from(asset.body, 'base64'));
			this.#fulfill(request, asset);
		};
		if (cached && isFresh(cached, this.#options.notBefore)) return useCached(paused, cached);
		this.#send(paused, conditionalHeaders(cached?.fingerprint ?? {}), async (answered) => {
			const head = headOf(answered);
			if (cached && head.statusCode === 304) {
				cached.askedAt = exchange.sentAt;
				return useCached(answered, cached);
			}
			const body = await bodyOf(this.#tab.session, answered);
			exchange.answer = fingerprint(head, body);
			// A server's fallback for unknown paths answers with its page.
			if (kind === 'script' && head.statusCode === 200 && STARTS_AS_MARKUP.test(body.toString('utf8', 0, 1024))) {
				return this.#refuse(answered, 'BlockedByResponse');
			}
			assets.update(key, head, body, exchange.sentAt);
			if (kind === 'style') this.styleSheets.add(exchange.url, head, body);
			this.#pass(answered);
		});
	}

	#sendData(paused: PausedRequest): void {
		const exchange = this.#record(paused, 'data');
		this.#send(paused, {}, async (answered) => {
			const head = headOf(answered);
			const isStream = STREAM_TYPE.test(head.headers['content-type'] ?? '');
			const body = isStream ? undefined : await bodyOf(this.#tab.session, answered);
			exchange.answer = body ? fingerprint(head, body) : 'stream';
			exchange.isEmpty = body?.length === 0 && head.statusCode < 300;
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
		this.#fulfill(paused, { headers, body: '' });
	}

	#record({ request }: PausedRequest, kind: Input['kind']): Exchange {
		const { url, method, postData: body } = request;
		const exchange = { kind, url, method, body, headers: lowerCased(request.headers), sentAt: Date.now() };
		this.exchanges.push(exchange);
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

	#pass({ requestId }: PausedRequest): void {
		this.#tab.session.post('Fetch.continueRequest', { requestId });
	}

	#fulfill({ requestId }: PausedRequest, { headers, body }: Pick<Asset, 'headers' | 'body'>): void {
		this.#tab.session.post('Fetch.fulfillRequest', {
			requestId,
			responseCode: 200,
			responseHeaders: toEntries(headers),
			body,
		});
	}

	#refuse({ requestId }: PausedRequest, errorReason: Protocol.Network.ErrorReason = 'BlockedByClient'): void {
		this.#tab.session.post('Fetch.failRequest', { requestId, errorReason });
	}

	/** An aborted navigation shows no error page. */
	#finishAt(paused: PausedRequest, rendering: Rendering): void {
		this.#finish(rendering);
		this.#refuse(paused, 'Aborted');
	}
}
