/** Which requests a page cannot do without. They are waited for, and if one fails, so does the render. */
import { isGraphqlQuery } from '../checks/graphql.ts';
import type { Exchange } from '../checks/record-inputs.ts';
import type { PageState } from '../page/api.ts';
import { isSameSite, looksLikeTracker } from './trackers.ts';
import type { PageRequest } from './traffic.ts';

/** What the judgement rests on. */
export interface Evidence {
	pageUrl: URL;
	state: PageState;
	requests: readonly PageRequest[];
}

/** A page with less text than this may be a shell: a menu, a footer and a placeholder. */
const SHELL_TEXT_LENGTH = 500;

export function isEssential(request: PageRequest, evidence: Evidence): boolean {
	const { pageUrl, state } = evidence;
	const { url, type, method, body, statusCode } = request;
	if (request.isPoll || request.isStream || looksLikeTracker(url, pageUrl)) return false;
	if (type === 'Script') return isSameSite(url, pageUrl) || state.isBlank;
	if (!isData(request)) return false;

	const use = state.uses[url.href];
	if (use === 'beacon') return false;
	if (state.isBlank) return true;
	if (use === 'none' && statusCode !== undefined) return false;
	const onlyReads = method === 'GET' || isGraphqlQuery(body);
	if (onlyReads && isSameSite(url, pageUrl)) return true;
	// Another site's data, or the answer to a POST, may be the content or only an extra.
	return (onlyReads || use === 'body' || use === 'status') && mayBeShell(evidence);
}

/** The request that leaves the page unfinished, if there is one. A retry that succeeded makes up for a failure. */
export function findFailure(evidence: Evidence): PageRequest | undefined {
	const { requests, state } = evidence;
	const succeeded = new Set(requests.filter(hasSucceeded).map(({ identity }) => identity));
	return requests.find(
		(request) => hasFailed(request, state) && !succeeded.has(request.identity) && isEssential(request, evidence),
	);
}

/** The uncaught error that leaves the page blank, if there is one. */
export function findFatalError({ isBlank, textLength, errors }: PageState): string | undefined {
	return isBlank && textLength < SHELL_TEXT_LENGTH ? errors[0] : undefined;
}

/** Whether the page's content can depend on this answer. If not, a check does not ask for it. */
export function isInput(
	{ kind, url, method, isEmpty }: Exchange,
	{ pageUrl, state }: Omit<Evidence, 'requests'>,
): boolean {
	if (kind === 'document') return true;
	const target = new URL(url);
	if (!isSameSite(target, pageUrl) && looksLikeTracker(target, pageUrl)) return false;
	// A request that the page script did not see, such as the second hop of a redirect, counts.
	const use = kind === 'data' ? (state.uses[url] ?? 'body') : 'body';
	// Libraries such as axios read every answer, also a beacon's.
	if (method !== 'GET') return use === 'body' && !isEmpty && !looksLikeTracker(target, pageUrl);
	return use === 'body' || use === 'status';
}

function isData({ type }: PageRequest): boolean {
	return type === 'Fetch' || type === 'XHR';
}

function hasSucceeded({ statusCode, error }: PageRequest): boolean {
	return statusCode !== undefined && statusCode < 400 && error === undefined;
}

function hasFailed({ type, statusCode = 0, error, isCancelled }: PageRequest, { isBlank }: PageState): boolean {
	if (statusCode >= 500 || statusCode === 408 || statusCode === 429) return true;
	// For data, 401 or 404 is an answer that a page can show, and a page may call a request off.
	if (statusCode >= 400) return type === 'Script' || isBlank;
	return error !== undefined && (!isCancelled || isBlank);
}

function mayBeShell({ state, requests }: Evidence): boolean {
	const hasData = requests.some(
		(other) => isData(other) && hasSucceeded(other) && state.uses[other.url.href] === 'body',
	);
	return state.textLength < SHELL_TEXT_LENGTH && !hasData;
}
