/** Turns what a browser fetched into the inputs of a record. */
import type { Job } from '../../client/index.ts';
import type { Input, UncheckableReason } from '../../protocol/inputs.ts';
import type { Answer, HeaderMap } from '../http.ts';
import { BROWSER_DEFAULTS } from './ask-again.ts';
import { cacheBustersOf } from './cache-busters.ts';
import { isChanged, type Checker } from './checker.ts';
import { credentialsIn, PublicValues, withoutScheme, type Secrets } from './credentials.ts';
import type { Exchange, Ingredient } from './exchange.ts';
import { fingerprint } from './fingerprint.ts';

/** One render, as its record needs it. */
export interface Recipe {
	job: Job;
	ingredients: readonly Ingredient[];
	secrets: Secrets;
	/** What shows in the page. */
	shown: string;
	structure: string;
	startedAt: number;
}

export interface Obstacle {
	reason: UncheckableReason;
	exchange: Exchange;
}

/** These say nothing of the visitor. */
const PLAIN_HEADERS = /^(?:accept|accept-language|content-type|origin|x-requested-with)$/;
/** The browser sets these, and a check either sets them too or does as well without. */
const BROWSER_HEADERS =
	/^(?:user-agent|referer|sec-.*|upgrade-insecure-requests|cache-control|pragma|priority|sentry-trace|baggage|traceparent|tracestate)$/;
const NEVER_STORED = /^(?:cookie|if-.*)$/;
const FAILED = { digest: 'failed', hasFailed: true } as const;

export class Recorder {
	readonly #checker: Checker;
	readonly #publicValues: PublicValues;

	constructor(checker: Checker) {
		this.#checker = checker;
		this.#publicValues = new PublicValues(checker.caller);
	}

	async record(recipe: Recipe, signal: AbortSignal): Promise<Input[] | Obstacle> {
		const inputs = new Map<string, Input>();
		const unproven = new Map<string, Exchange>();
		const exchanges = recipe.ingredients.map(({ exchange }) => exchange);
		for (const ingredient of recipe.ingredients) {
			const { exchange, onlyReads, hasFailed, readHeaders } = ingredient;
			const { kind, method, body, answer } = exchange;
			if (!onlyReads) return { reason: 'unsafe-request', exchange };
			const { headers, isWhole } = await this.#storableHeaders(exchange, recipe);
			if (await this.#carriesCredential(exchange, headers, recipe)) return { reason: 'credential', exchange };
			const request = {
				kind,
				...(kind !== 'document' && cacheBustersOf(exchange, exchanges, recipe.job.url, recipe.startedAt)),
				...(Object.keys(headers).length > 0 && { headers }),
				...(method === 'POST' && { body: body ?? '' }),
				...(method === 'HEAD' && { method: 'HEAD' as const }),
			};
			const key = JSON.stringify(request);
			if (!hasFailed && !answer?.body) return { reason: answer ? 'stream' : 'failed-request', exchange };
			const reader = { kind, ...(readHeaders?.length && { readHeaders }) };
			const print = hasFailed ? FAILED : (exchange.fingerprint ?? fingerprint(answer as Answer, reader, recipe.shown));
			// An answer that depends on a header which is not stored could have the same validators without it.
			const needsProof = !isWhole && !hasFailed && (kind === 'data' || kind === 'document');
			const hasValidators = !needsProof && method === 'GET';
			inputs.set(key, {
				...request,
				...reader,
				...print,
				...(!hasValidators && { etag: undefined, lastModified: undefined }),
			});
			if (needsProof) unproven.set(key, exchange);
		}
		const { job, structure } = recipe;
		const check = { job, structure, notBefore: Date.now(), signal };
		const findings = await this.#checker.checkAll(
			check,
			[...unproven.keys()].map((key) => inputs.get(key)!),
		);
		const place = findings.findIndex(isChanged);
		if (place === -1) return [...inputs.values()];
		return { reason: findings[place].cause ? 'failed-request' : 'credential', exchange: [...unproven.values()][place] };
	}

	async #storableHeaders(
		{ headers: sent }: Exchange,
		recipe: Recipe,
	): Promise<{ headers: HeaderMap; isWhole: boolean }> {
		const headers: HeaderMap = {};
		let isWhole = true;
		for (const [name, value] of Object.entries(sent)) {
			if (BROWSER_HEADERS.test(name) || value === BROWSER_DEFAULTS[name]) continue;
			const isStorable =
				PLAIN_HEADERS.test(name) || (!NEVER_STORED.test(name) && (await this.#isPublic(withoutScheme(value), recipe)));
			if (isStorable) headers[name] = value;
			else isWhole = false;
		}
		return { headers, isWhole };
	}

	/** The document's URL is not stored, so it may hold anything. */
	async #carriesCredential(exchange: Exchange, stored: HeaderMap, recipe: Recipe): Promise<boolean> {
		const { kind, url, headers, body = '' } = exchange;
		if (kind === 'document') return false;
		const { username, password } = new URL(url);
		if (username || password || headers.authorization !== stored.authorization) return true;
		if (recipe.secrets.areIn(url + body)) return true;
		for (const value of credentialsIn(exchange)) if (!(await this.#isPublic(value, recipe))) return true;
		return false;
	}

	async #isPublic(value: string, { job, ingredients, secrets }: Recipe): Promise<boolean> {
		const exchanges = ingredients.map(({ exchange }) => exchange);
		return !secrets.includes(value) && this.#publicValues.has(value, job, exchanges);
	}
}
