/** The provider's side of the Prerender protocol: its tokens, refusals and ids. */
import { randomUUID } from 'node:crypto';
import { SECOND_MS } from '../../protocol/limits.ts';
import type { ServingOptions } from '../../protocol/serving-options.ts';
import type { HarperRequest, HttpResponse } from '../http.ts';

const REJECTION_STATUSES = {
	'no-x-prerender-token-provided': 403,
	'invalid-x-prerender-token-provided': 401,
	'url-invalid': 404,
	'ignored-domain': 504,
	'rendering-error': 504,
};

export type RejectReason = keyof typeof REJECTION_STATUSES;

const REQUEST_ID = /^[!-~]{1,128}$/;

/** A lookup by hash tells nothing of how much of a token was right, as a comparison's time would. */
const userIdsByOptions = new WeakMap<ServingOptions, ReadonlyMap<string, string>>();

/** The id is the token's place in the list. It reaches crawlers, so it must not be made from the token. */
export function identify(token: string | undefined, serving: ServingOptions): { userId: string } | RejectReason {
	if (!token) return 'no-x-prerender-token-provided';
	let userIds = userIdsByOptions.get(serving);
	if (!userIds) {
		userIds = new Map(serving.tokens.map((known, index) => [known, String(index + 1)]));
		userIdsByOptions.set(serving, userIds);
	}
	const userId = userIds.get(token);
	return userId === undefined ? 'invalid-x-prerender-token-provided' : { userId };
}

export function requestIdOf({ headers }: HarperRequest): string {
	const given = headers.get('x-prerender-request-id');
	return given !== undefined && REQUEST_ID.test(given) ? given : randomUUID();
}

export function rejection(reason: RejectReason): HttpResponse {
	const headers = { 'x-prerender-reject-reason': reason, 'cache-control': 'no-store' };
	return { status: REJECTION_STATUSES[reason], headers };
}

export function unavailable(waitMs: number): HttpResponse {
	return withRetryAfter({ status: 503, headers: { 'cache-control': 'no-store' } }, waitMs);
}

export function withRetryAfter({ status, headers }: HttpResponse, waitMs: number): HttpResponse {
	return { status, headers: { ...headers, 'retry-after': String(Math.max(1, Math.ceil(waitMs / SECOND_MS))) } };
}
