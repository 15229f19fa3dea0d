/** What a page was made from, for its record. */
import type { Job, Rendering } from '../../client/index.ts';
import type { Remedy } from '../../protocol/account.ts';
import { digestOf } from '../../protocol/content-digest.ts';
import { cacheBustersOf } from '../checks/cache-busters.ts';
import type { Checker } from '../checks/checker.ts';
import type { Secrets } from '../checks/credentials.ts';
import type { Exchange, Ingredient } from '../checks/exchange.ts';
import { recordOf, toInputUrls, toRecord } from '../checks/record.ts';
import { Recorder, type Obstacle } from '../checks/recorder.ts';
import { graphqlOf } from '../graphql.ts';
import { latestOf, type Failure } from './failures.ts';
import { isKnownService } from './services.ts';
import { statusOf, type PageRequest } from './traffic.ts';
import type { Sighting } from './visit.ts';
import { endpointOfExchange } from './visits.ts';
import { patternOf, type Findings } from './wholeness.ts';

export interface Provenance {
	fields: Pick<Rendering, 'record' | 'uncheckable' | 'inputUrls'>;
	/** The endpoint that keeps the page from being checked. */
	atFault?: string;
	remedy?: Remedy;
}

export class Ingredients {
	readonly #checker: Checker;
	readonly #recorder: Recorder;

	constructor(checker: Checker) {
		this.#checker = checker;
		this.#recorder = new Recorder(checker);
	}

	async record(job: Job, findings: Findings, secrets: Secrets, signal: AbortSignal): Promise<Provenance> {
		const { sighting, failures, reading } = findings;
		const { startedAt, state, requests } = sighting;
		const ingredients = ingredientsOf(job, sighting, failures);
		const exchanges = ingredients.map(({ exchange }) => exchange);
		const urlOf = (one: Exchange): string => secrets.cleanUrl(cacheBustersOf(one, exchanges, job.url, startedAt).url);
		const inputUrls = (): string[] | undefined =>
			toInputUrls(exchanges.filter(({ kind }) => kind !== 'document').map(urlOf));
		const socket = requests.find(
			({ type, isKnownService }) => (type === 'WebSocket' || type === 'EventSource') && !isKnownService,
		);
		if (state?.hasStream || failures.some(({ request }) => request.type === 'WebSocket')) {
			return { fields: { uncheckable: 'stream', inputUrls: inputUrls() }, atFault: socket?.endpoint };
		}

		const endpoints = exchanges
			.filter(({ kind }) => kind === 'data')
			.map((exchange) => endpointOfExchange(job, exchange));
		const structure = digestOf(reading?.structure ?? '', ...[...new Set(endpoints)].toSorted());
		const recipe = { job, ingredients, secrets, shown: reading?.shown ?? '', structure, startedAt };
		const recorded = await this.#recorder.record(recipe, signal);
		if (!Array.isArray(recorded)) {
			const atFault = endpointOfExchange(job, recorded.exchange);
			return {
				fields: { uncheckable: recorded.reason, inputUrls: inputUrls() },
				atFault,
				remedy: remedyFor(recorded, atFault),
			};
		}
		const inputs = this.#checker.liars.review(recorded, recordOf('browser', job)?.inputs ?? [], job.url);
		const fields = toRecord('browser', job, { structure, inputs });
		return { fields: fields.record ? fields : { ...fields, inputUrls: inputUrls() } };
	}
}

function ingredientsOf(job: Job, sighting: Sighting, failures: readonly Failure[]): Ingredient[] {
	const { requests, exchanges, parts } = sighting;
	const owners = new Map(requests.flatMap((request) => request.hops.map((hop) => [hop, request] as const)));
	const used = new Set(latestOf(sighting).filter((request) => !isDropped(request)));
	const pageUrl = new URL(job.url);
	return exchanges.flatMap((exchange): Ingredient[] => {
		const { kind, method, body, answer } = exchange;
		const url = new URL(exchange.url);
		const owner = owners.get(exchange);
		// The document has no owner, and nor has a request of a worker, a frame or the page before a reload.
		if (owner ? !used.has(owner) : kind !== 'document' && (!answer || isKnownService(url, pageUrl))) return [];
		const isLast = !owner || owner.hops.at(-1) === exchange;
		const hasFailed = isLast && (!answer || failures.some(({ request }) => request === owner));
		const onlyReads = parts.onlyReads({ method, url, graphql: graphqlOf(url, body) });
		const readHeaders = owner && isLast ? parts.useOf(owner)?.headers.toSorted() : undefined;
		return [{ exchange, onlyReads, hasFailed, readHeaders }];
	});
}

/** The page called it off, or it is a poll that was still out. */
function isDropped(request: PageRequest): boolean {
	const isUnanswered = statusOf(request) === undefined;
	return (
		isUnanswered && (request.isCancelled === true || (request.repeats !== undefined && request.endedAt === undefined))
	);
}

/** A page cannot do without its own scripts and styles, so only data is offered for blocking. */
function remedyFor({ reason, exchange }: Obstacle, endpoint: string): Remedy | undefined {
	const { kind, method, url, body }: Exchange = exchange;
	if (kind !== 'data') return undefined;
	const mayOnlyRead =
		reason === 'unsafe-request' && method === 'POST' && graphqlOf(new URL(url), body)?.onlyReads !== false;
	// `block` knows no operations, and would refuse all of the page's queries.
	if (!mayOnlyRead && endpoint.includes('#')) return undefined;
	return { field: mayOnlyRead ? 'reads' : 'block', pattern: patternOf(endpoint) };
}
