/** What the cluster knows of the endpoints that each host's pages use. */
import { hashOfEndpoint, MAX_LISTED_ENDPOINTS, type EndpointReport } from '../../protocol/endpoints.ts';
import { DAY_MS, MINUTE_MS, SECOND_MS } from '../../protocol/limits.ts';
import type { FailingEndpoint } from '../../protocol/page-history.ts';
import { afterFailure, isFailing, stateOfEndpoint, type EndpointHistory, type FailureRun } from '../domain/endpoint.ts';
import { readPrefix } from '../ports/keyed-store.ts';
import type { Context } from '../sync/context.ts';
import { BriefCache } from './brief-cache.ts';

export const MAX_ANSWERS_PER_HOST = 1000;
const MAX_FAILURES_PER_HOST = MAX_LISTED_ENDPOINTS;
const LISTED_IN_STATUS = 50;
const READ_FOR_STATUS = 1000;

/** When each endpoint last answered, to within a day, by its hash. */
const answers = new BriefCache(
	({ store }, host) => readPrefix(store.endpointAnswers, `${host} `),
	({ size }) => SECOND_MS + size * 50,
);

const failures = new BriefCache(
	async (context, host) =>
		withAnswers(context, [...(await readPrefix(context.store.endpointFailures, `${host} `)).values()]),
	() => SECOND_MS,
);

export function idOfEndpoint({ host, endpoint }: FailureRun): string {
	return `${host} ${hashOfEndpoint(endpoint)}`;
}

export async function withAnswers(context: Context, runs: readonly FailureRun[]): Promise<EndpointHistory[]> {
	const times = await context.store.endpointAnswers.read(runs.map(idOfEndpoint));
	return Promise.all(
		runs.map(async (run, index) => ({
			...run,
			hash: hashOfEndpoint(run.endpoint),
			answeredAt: times[index],
			mayHaveAnswered:
				times[index] === undefined && (await answers.get(context, run.host)).size >= MAX_ANSWERS_PER_HOST,
		})),
	);
}

export async function failingEndpointsOf(context: Context, host: string): Promise<EndpointHistory[]> {
	return (await failures.get(context, host)).filter(isFailing);
}

/** The hashes of those that answered last. */
export async function answeringEndpointsOf(context: Context, host: string): Promise<string[]> {
	const known = await answers.get(context, host);
	if (known.size <= MAX_LISTED_ENDPOINTS) return [...known.keys()];
	const latest = [...known].toSorted(([, one], [, other]) => other - one).slice(0, MAX_LISTED_ENDPOINTS);
	return latest.map(([hash]) => hash);
}

/** Takes what some results said of one host's endpoints. Usually that is nothing new, and nothing is written. */
export async function noteEndpoints(context: Context, host: string, reports: readonly EndpointReport[]): Promise<void> {
	const answered = new Set(reports.flatMap((report) => report.answered));
	const failed = reports.flatMap((report) => report.failed);
	const onlyFailed = failed.filter(({ endpoint }) => !answered.has(hashOfEndpoint(endpoint)));
	if (answered.size > 0) await noteAnswers(context, host, answered);
	if (onlyFailed.length > 0) await noteFailures(context, host, onlyFailed);
}

async function noteAnswers(context: Context, host: string, hashes: Set<string>): Promise<void> {
	const now = context.clock.now();
	const known = await answers.get(context, host);
	const failing = new Map((await failingEndpointsOf(context, host)).map((run) => [run.hash, run.failingSince]));
	let room = MAX_ANSWERS_PER_HOST - known.size;
	const news = [...hashes].filter(
		(hash) => failing.has(hash) || (known.has(hash) ? now - known.get(hash)! > DAY_MS : room-- > 0),
	);
	if (news.length === 0) return;
	// The run may have been begun by a node whose clock is ahead.
	await context.store.endpointAnswers.write(
		news.map((hash) => [`${host} ${hash}`, Math.max(now, failing.get(hash) ?? now)]),
	);
	for (const hash of news) known.set(hash, now);
	failures.forget(context, host);
}

async function noteFailures(context: Context, host: string, failed: EndpointReport['failed']): Promise<void> {
	const { store, clock } = context;
	const now = clock.now();
	// A run must not be carried on past an answer that another thread has just seen.
	failures.forget(context, host);
	const known = await failures.get(context, host);
	const changed = new Map<string, FailureRun>();
	for (const { endpoint, isRefusal } of failed.toSorted((one, other) => +one.isRefusal - +other.isRefusal)) {
		const last = known.find((run) => run.endpoint === endpoint);
		const run = afterFailure(last, { host, endpoint, isRefusal }, now);
		const isNoted = last && isFailing(last) && last.isRefusal === isRefusal && now - last.lastFailedAt < MINUTE_MS;
		if (!isNoted) changed.set(idOfEndpoint(run), run);
	}
	if (changed.size === 0) return;
	const kept = [...changed].slice(0, MAX_FAILURES_PER_HOST);
	const others = known.filter((run) => !changed.has(idOfEndpoint(run)));
	const surplus = others.toSorted(byLastFailure).slice(MAX_FAILURES_PER_HOST - kept.length);
	await store.endpointFailures.write(kept);
	await store.endpointFailures.drop(surplus.map(idOfEndpoint));
	failures.forget(context, host);
}

/** Those that failed last come first. */
export async function listFailingEndpoints(context: Context): Promise<FailingEndpoint[]> {
	const runs = await readPrefix(context.store.endpointFailures, '', READ_FOR_STATUS);
	const failing = (await withAnswers(context, [...runs.values()])).filter(isFailing);
	return failing
		.toSorted(byLastFailure)
		.slice(0, LISTED_IN_STATUS)
		.map((run) => {
			const { host, endpoint, failingSince, lastFailedAt, isRefusal } = run;
			const state = stateOfEndpoint(run, context.clock.now());
			return { host, endpoint, state, failingSince, lastFailedAt, isRefusal };
		});
}

function byLastFailure(one: FailureRun, other: FailureRun): number {
	return other.lastFailedAt - one.lastFailedAt;
}
