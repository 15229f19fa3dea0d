/** What part each request plays in its page. That goes by what the page does with the answer, and not by whose it is. */
import type { Job } from '../../client/index.ts';
import type { RequestAccount } from '../../protocol/account.ts';
import { hashOfEndpoint } from '../../protocol/endpoints.ts';
import { compileRequestPatterns, type RequestTest } from '../../protocol/request-patterns.ts';
import type { ResponseUse } from '../page/api.ts';
import { statusOf, type PageRequest } from './traffic.ts';

export type Part = RequestAccount['part'];

/** An answer that says no more than that the request was received. */
const ACKNOWLEDGEMENT =
	/^\s*(?:|ok|accepted|1|true|null|\{\s*\}|\{\s*"(?:ok|success|status|accepted|received)"\s*:\s*(?:true|1|20\d|"(?:ok|success|accepted)")\s*\})\s*$/i;
const TELEMETRY_FIELD = /event|page_?view|referr?er|user_?agent|screen|stack/i;

export class Parts {
	/** The page has gone elsewhere, before it could say what it did with its last answers. */
	isCutShort = false;
	readonly #uses = new Map<string, ResponseUse>();
	readonly #pageUrl: string;
	readonly #isOptional: RequestTest;
	readonly #isRead: RequestTest;
	readonly #answering: readonly string[];

	constructor({ url, render, history }: Job) {
		this.#answering = history?.answering ?? [];
		this.#pageUrl = new URL(url).href;
		this.#isOptional = compileRequestPatterns(render?.optional);
		this.#isRead = compileRequestPatterns(render?.reads);
	}

	learn(uses: readonly ResponseUse[]): void {
		for (const use of uses) this.#uses.set(use.request, use);
	}

	/** Undefined for what the page script cannot see, such as a script, or a preload that is not used yet. */
	useOf({ method, url }: PageRequest): ResponseUse | undefined {
		return this.#uses.get(`${method} ${url.href}`);
	}

	of(request: PageRequest): Part {
		const { url, type, graphql } = request;
		if (request.isRefused) return 'refused';
		if (
			type === 'Image' ||
			type === 'Font' ||
			url.protocol === 'blob:' ||
			request.isKnownService ||
			this.#isBeacon(request)
		)
			return 'ignored';
		return this.#isOptional(url.href, graphql?.operation) ? 'optional' : 'input';
	}

	/** Whether the page is not whole without it. A style sheet holds no content, so only one that used to come is missed. */
	isNeeded(request: PageRequest): boolean {
		const isMissed = request.type !== 'Stylesheet' || this.#answering.includes(hashOfEndpoint(request.endpoint));
		return isMissed && this.of(request) === 'input';
	}

	/** Whether sending it again can do no harm. No rule makes that true of a GraphQL mutation. */
	onlyReads({ method, url, graphql }: Pick<PageRequest, 'method' | 'url' | 'graphql'>): boolean {
		if (method === 'GET' || method === 'HEAD') return true;
		return method === 'POST' && (graphql?.onlyReads ?? this.#isRead(url.href, graphql?.operation));
	}

	#isBeacon(request: PageRequest): boolean {
		const use = this.useOf(request);
		if (!use) return false;
		const { error, hops } = request;
		const wasPassedOver = use.level === 'wanted' && wasHandedOver(request) && !error && !this.isCutShort;
		if (use.level === 'unwanted' || wasPassedOver) return true;
		if (this.onlyReads(request) || request.graphql) return false;

		// Libraries such as axios read every answer, also a beacon's.
		const isReport = use.isKeptAlive === true || this.#tellsOfVisit(request);
		if (!wasHandedOver(request) || error || statusOf(request)! >= 400) return isReport;
		const answer = hops.at(-1)?.answer?.body;
		if (use.level !== 'body' || answer?.length === 0) return true;
		return isReport && ACKNOWLEDGEMENT.test(answer?.toString('utf8', 0, 100) ?? '');
	}

	#tellsOfVisit({ body = '' }: PageRequest): boolean {
		const namesPage = body.includes(this.#pageUrl) || body.includes(encodeURIComponent(this.#pageUrl));
		return namesPage && TELEMETRY_FIELD.test(body);
	}
}

/** `fetch` gives the page an answer as soon as that begins. */
function wasHandedOver({ type, statusCode, endedAt }: PageRequest): boolean {
	return (type === 'Fetch' ? statusCode : endedAt) !== undefined;
}
