/** Which of a page's requests have failed. */
import type { PageHistory } from '../../protocol/jobs.ts';
import { hashOfEndpoint, MAX_LISTED_ENDPOINTS, type EndpointReport } from '../../protocol/endpoints.ts';
import type { PageState } from '../page/api.ts';
import type { Parts } from './parts.ts';
import { statusOf, type PageRequest } from './traffic.ts';

export interface Failure {
	request: PageRequest;
	/** In words that follow the request's name. */
	cause: string;
}

export interface Evidence {
	requests: readonly PageRequest[];
	parts: Parts;
	/** Unset if the page did not come to rest. */
	state?: PageState;
	/** Those that were waited for in vain. */
	hung: readonly PageRequest[];
	history?: PageHistory;
}

export const NO_ANSWER = 'gave no answer in time';
const REFUSALS: ReadonlySet<number | undefined> = new Set([401, 403, 429]);

/** Of inputs and optional requests. Only the last answer to a request counts, so a retry makes up for a failure. */
export function findFailures(evidence: Evidence): Failure[] {
	return latestOf(evidence).flatMap((request) => {
		const cause = causeOf(request, evidence);
		return cause === undefined ? [] : { request, cause };
	});
}

/** The inputs and optional requests, less those that a later one has taken the place of. */
export function latestOf({ requests, parts, hung }: Evidence): PageRequest[] {
	const used = requests.filter((request) => ['input', 'optional'].includes(parts.of(request)));
	const isSettled = (request: PageRequest): boolean =>
		hung.includes(request) || ((request.statusCode ?? request.endedAt) !== undefined && !isCalledOff(request));
	const last = new Map(used.filter(isSettled).map((request) => [request.identity, request]));
	return used.filter((request) => {
		const other = last.get(request.identity);
		if (!other || other === request) return true;
		// Two hosts may each have a path of that name. One stands in for the other only after that has failed.
		const failedAt =
			statusOf(request)! >= 400 ? request.hops.at(-1)?.answer?.arrivedAt : request.error && request.endedAt;
		const isRetry = typeof failedAt === 'number' && other.startedAt >= failedAt;
		return other.url.origin !== request.url.origin && !isRetry;
	});
}

export function causeOf(request: PageRequest, { requests, state, hung, history }: Evidence): string | undefined {
	const { type, url, error, hops, endpoint } = request;
	const statusCode = statusOf(request) ?? 0;
	if (hung.includes(request) || error?.includes('ERR_TIMED_OUT')) return NO_ANSWER;
	if (statusCode >= 500 || statusCode === 408 || statusCode === 429) return `answered ${statusCode}`;
	const fault = hops.at(-1)?.fault;
	if (fault) return fault;
	if (statusCode >= 400) {
		const isNewRefusal = REFUSALS.has(statusCode) && history?.answering.includes(hashOfEndpoint(endpoint));
		const isFile = type === 'Script' || type === 'Stylesheet';
		return isFile || isNewRefusal || state?.isBlank ? `answered ${statusCode}` : undefined;
	}
	if (error?.includes('ACCESS_DENIED')) return 'redirects to a host that is not in serving.hosts';
	// A module is also broken if one that it imports has failed, which is then the better name to give.
	if (
		!error &&
		state?.brokenScripts.includes(url.href) &&
		requests.every((other) => other.type !== 'Script' || isSound(other))
	) {
		return 'was not run, because of its type or its integrity hash';
	}
	return error && (!isCalledOff(request) || state?.isBlank) ? `failed with ${error}` : undefined;
}

export function reportEndpoints(evidence: Evidence, failures: readonly Failure[]): EndpointReport {
	const failed = new Map(failures.map(({ request }) => [request.endpoint, REFUSALS.has(statusOf(request))]));
	const answered = latestOf(evidence).filter((request) => {
		const isSuccess = (request.statusCode ?? 500) < 300;
		return isSuccess && !failures.some((failure) => failure.request === request);
	});
	// Scripts come last, since they are not judged by how they answered before.
	const dataFirst = answered.toSorted((one, other) => Number(one.type === 'Script') - Number(other.type === 'Script'));
	return {
		answered: [...new Set(dataFirst.map(({ endpoint }) => hashOfEndpoint(endpoint)))].slice(0, MAX_LISTED_ENDPOINTS),
		failed: [...failed].slice(0, MAX_LISTED_ENDPOINTS).map(([endpoint, isRefusal]) => ({ endpoint, isRefusal })),
	};
}

/** A page may call a request off. */
function isCalledOff(request: PageRequest): boolean {
	return request.isCancelled === true && request.type !== 'Script' && (statusOf(request) ?? 0) < 400;
}

function isSound(request: PageRequest): boolean {
	return !request.error && !request.isRefused && statusOf(request)! < 400;
}
