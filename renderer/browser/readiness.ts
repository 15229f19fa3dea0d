/** When a page may be taken. */
import { findFailure, isEssential, type Evidence } from './essential.ts';
import type { PageRequest } from './traffic.ts';

/** How long after its last essential answer a page may still be waited for, on weaker grounds. */
const SETTLE_MS = 5000;
/** A page that is blank, or keeps changing, may be waiting for something that we do not watch. It gets this long. */
const GRACE_MS = 1500;

export interface Observation extends Evidence {
	/** When the document came, by `performance.now()`. */
	loadedAt: number;
	/** When a request was last seen to start or end. */
	trafficAt: number;
	/** A request started or ended while the page was being observed. */
	hadTraffic: boolean;
}

/** What the page is still waiting for, in words for an error message. Undefined if it is ready, or has failed. */
export function waitingFor(observation: Observation): string | undefined {
	const { state, requests, hadTraffic } = observation;
	const now = performance.now();
	const progressAt = lastProgressAt(observation);
	const isSettling = now - progressAt < SETTLE_MS;
	const pending = requests.filter((request) => isAwaited(request, observation));

	// A request that began only after the page had had its time to settle is a long poll.
	const essential = pending.find(
		(request) => request.startedAt - progressAt < SETTLE_MS && isEssential(request, observation),
	);
	if (essential && (isSettling || !state.prerenderReady)) return describe(essential);
	if (state.isLoading) return pending.length > 0 ? describe(pending[0]) : 'the end of the document';
	if (!isSettling && findFailure(observation)) return undefined;
	if (state.prerenderReady === false) return 'window.prerenderReady';
	if (!state.hasSelector) return "the rule's waitFor selector";
	if (!isSettling) return undefined;

	if (hadTraffic) return 'its requests';
	if (state.prerenderReady) return undefined;
	if (pending.length > 0) return describe(pending[0]);
	if (state.isWaiting) return 'a timer or a first message';
	const mayChange = !state.isStill || state.isBlank;
	return mayChange && now - Math.max(progressAt, observation.trafficAt) < GRACE_MS ? 'its content' : undefined;
}

/** The URL has no query, which may hold a secret. */
export function describe({ method, url }: Pick<PageRequest, 'method' | 'url'>): string {
	return `${method} ${url.origin}${url.pathname}`;
}

function isAwaited({ url, endedAt, isPoll, statusCode }: PageRequest, { state }: Evidence): boolean {
	const use = state.uses[url.href];
	// The body of an answer that the page does not read may never be loaded.
	const isUnread = statusCode !== undefined && (use === 'none' || use === 'status');
	return endedAt === undefined && !isPoll && use !== 'beacon' && !isUnread;
}

/** Only the first essential answer from each path counts, so that a page which polls with a cursor is taken in the end. */
function lastProgressAt(observation: Observation): number {
	const firstByPath = new Map<string, number>();
	for (const request of observation.requests) {
		const { url, endedAt } = request;
		const path = url.origin + url.pathname;
		if (endedAt !== undefined && !firstByPath.has(path) && isEssential(request, observation))
			firstByPath.set(path, endedAt);
	}
	return Math.max(observation.loadedAt, ...firstByPath.values());
}
