/** Turns what a browser fetched into the inputs of a record. */
import type { Input, UncheckableReason } from '../../protocol/inputs.ts';
import type { HeaderMap } from '../http.ts';
import { BROWSER_DEFAULTS } from './ask-again.ts';
import { findCacheBusters } from './cache-busters.ts';
import type { Fingerprint } from './fingerprint.ts';
import { isGraphqlQuery } from './graphql.ts';

/** One request that the page was made from. Each hop of a redirect is one. */
export interface Exchange {
	kind: Input['kind'];
	url: string;
	method: string;
	/** As the page sent them, without ours. */
	headers: HeaderMap;
	body?: string;
	sentAt: number;
	/** Missing if no whole answer came. */
	answer?: Fingerprint | 'stream';
	/** The answer was a success with no body. */
	isEmpty?: boolean;
}

const STORED_HEADERS = /^(?:accept|accept-language|content-type|origin|x-requested-with)$/;
/** The browser sets these, and a check either sets them too or does as well without. */
const BROWSER_HEADERS = /^(?:user-agent|referer|sec-.*|upgrade-insecure-requests|cache-control|pragma|priority)$/;
const SECRET_NAME =
	/token|secret|passw|credential|signature|session|jwt|csrf|xsrf|auth(?!or(?!i[sz]))|api[-_]?key|^(?:key|sig|sid)$/i;
const JSON_WEB_TOKEN = /\beyJ[\w-]{8,}\.[\w-]{8,}\./;

/** `isUnchanged` asks for an input as a check would. */
export async function recordInputs(
	exchanges: readonly Exchange[],
	isUnchanged: (input: Input) => Promise<boolean>,
): Promise<Input[] | { reason: UncheckableReason; exchange: Exchange }> {
	const cookieValues = exchanges.flatMap(({ headers }) => headers.cookie?.match(/(?<==)[^;]{16,}/g) ?? []);
	const inputs = new Map<string, Input>();
	const unproven = new Map<Input, Exchange>();
	for (const exchange of exchanges) {
		const { answer, kind } = exchange;
		if (exchange.method !== 'GET' && !(exchange.method === 'POST' && isGraphqlQuery(exchange.body)))
			return { reason: 'unsafe-request', exchange };
		if (carriesCredential(exchange, cookieValues)) return { reason: 'credential', exchange };
		if (answer === 'stream') return { reason: 'stream', exchange };
		const request = requestOf(exchange);
		const key = JSON.stringify(request);
		// A poll may be cut off by the snapshot, after its first answer has been recorded.
		if (!answer && inputs.has(key)) continue;
		if (!answer) return { reason: 'failed-request', exchange };
		// An answer that depends on a header which is not stored could have the same validators without it.
		const needsProof = (kind === 'data' || kind === 'document') && hasUnstoredHeaders(exchange);
		const input = { ...request, ...(needsProof || exchange.method === 'POST' ? { digest: answer.digest } : answer) };
		inputs.set(key, input);
		if (needsProof) unproven.set(input, exchange);
	}
	for (const input of inputs.values()) {
		const exchange = unproven.get(input);
		if (exchange && !(await isUnchanged(input))) return { reason: 'credential', exchange };
	}
	return [...inputs.values()];
}

function requestOf({ kind, url, headers, body, sentAt }: Exchange): Omit<Input, 'digest'> {
	const stored = Object.entries(headers).filter(
		([name, value]) => STORED_HEADERS.test(name) && value !== BROWSER_DEFAULTS[name],
	);
	return {
		kind,
		...(kind !== 'document' && findCacheBusters(url, sentAt)),
		...(stored.length > 0 && { headers: Object.fromEntries(stored) }),
		...(body !== undefined && { body }),
	};
}

function hasUnstoredHeaders({ headers }: Exchange): boolean {
	return Object.keys(headers).some((name) => !STORED_HEADERS.test(name) && !BROWSER_HEADERS.test(name));
}

/** The document's URL is not stored, so it may hold anything. */
function carriesCredential({ kind, url, headers, body = '' }: Exchange, cookieValues: readonly string[]): boolean {
	if (kind === 'document') return false;
	const { username, password, searchParams } = new URL(url);
	if (username || password || headers.authorization !== undefined) return true;
	const bodyNames = body.match(/[\w-]+(?=\\?"?\s*:\s*\\?")/g) ?? [];
	if ([...searchParams.keys(), ...bodyNames].some((name) => SECRET_NAME.test(name))) return true;
	return JSON_WEB_TOKEN.test(url + body) || cookieValues.some((value) => (url + body).includes(value));
}
