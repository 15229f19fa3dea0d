/** The trials that the cluster shares, and where they lead a page. A fact is stored under its trial's id and its own name. */
import { DAY_MS, HOUR_MS, SECOND_MS } from '../../protocol/limits.ts';
import type { Trial, TrialFact } from '../domain/kind.ts';
import type { PageHead } from '../domain/page.ts';
import { BriefCache } from '../history/brief-cache.ts';
import { readPrefix } from '../ports/keyed-store.ts';
import type { TrialEvent } from '../ports/history-stores.ts';
import type { Context } from '../sync/context.ts';

export type PassedTrial = Trial & Required<Pick<Trial, 'passed'>>;

/** The trials that a page's kind has passed, one after another. */
export interface Route {
	steps: PassedTrial[];
	/** The kind at which they end. */
	end: string;
	/** That kind has failed a trial since the page was last found current, so the page must be rendered. */
	isClosed: boolean;
}

interface KindFacts {
	trials: Trial[];
	reachedFrom: string[];
}

export const MAX_STEPS = 32;
export const FACTS_CACHED_MS = SECOND_MS;
/** Facts expire after 30 days, and a pass must not outlast its failure. */
const PASS_LASTS_MS = 28 * DAY_MS;
const END_OF_TIME = 10 ** 15;

/** Each moment of not knowing that an open trial has passed costs renders. */
const kinds = new BriefCache(readKind, ({ trials }, now) =>
	trials.some((trial) => isOpen(trial) && now - (trial.seen?.at ?? 0) < HOUR_MS) ? 0 : FACTS_CACHED_MS,
);

async function readKind({ store }: Context, kind: string): Promise<KindFacts> {
	const trials = new Map<string, Trial>();
	const reachedFrom: string[] = [];
	for (const [name, fact] of await readPrefix(store.trialFacts, `${kind} `)) {
		if (fact.fact === 'reached') {
			reachedFrom.push(fact.from);
			continue;
		}
		const [code] = name.split(' ', 1);
		const trial = trials.get(code) ?? { id: `${kind} ${code}`, code, rendersSaved: 0 };
		if (fact.fact === 'saved') trial.rendersSaved += fact.renders;
		trials.set(code, fact.fact === 'saved' ? trial : { ...trial, [fact.fact]: fact });
	}
	return { trials: [...trials.values()], reachedFrom };
}

export function kindOfTrial(id: string): string {
	return id.split(' ', 1)[0];
}

export function isOpen({ passed, failed }: Trial): boolean {
	return !passed && !failed;
}

/** Up to a second old, unless `isFresh`. */
export function factsOf(context: Context, kind: string, isFresh = false): Promise<KindFacts> {
	if (isFresh) kinds.forget(context, kind);
	return kinds.get(context, kind);
}

export async function readTrial(context: Context, id: string, isFresh = false): Promise<Trial | undefined> {
	return (await factsOf(context, kindOfTrial(id), isFresh)).trials.find((trial) => trial.id === id);
}

/** Each step is later than the one before, so the route ends at the newest code, also after a rollback. */
export async function routeOf(context: Context, page: PageHead, isFresh = false): Promise<Route> {
	const route: Route = { steps: [], end: page.kind!.id, isClosed: false };
	let passedFrom = context.clock.now() - PASS_LASTS_MS;
	for (;;) {
		const { trials } = await factsOf(context, route.end, isFresh);
		route.isClosed = trials.some(({ failed }) => failed && failed.at >= (page.confirmedAt ?? 0));
		const [latest] = trials
			.filter((trial): trial is PassedTrial => !trial.failed && (trial.passed?.at ?? 0) > passedFrom)
			.toSorted((one, other) => other.passed.at - one.passed.at);
		if (route.isClosed || !latest || route.steps.length === MAX_STEPS) return route;
		route.steps.push(latest);
		[route.end, passedFrom] = [latest.passed.kind, latest.passed.at];
	}
}

/** Whether the page was passed by a trial that has failed since. */
export async function isRecalled(context: Context, page: PageHead | undefined): Promise<boolean> {
	for (const id of page?.passedBy ?? []) if ((await readTrial(context, id))?.failed) return true;
	return false;
}

export async function addFact(context: Context, id: string, fact: TrialFact, name: string = fact.fact): Promise<void> {
	const { trialEvents, trialFacts } = context.store;
	if (fact.fact === 'seen' || fact.fact === 'failed') {
		await trialEvents.write([[`${fact.fact} ${END_OF_TIME - fact.at} ${id}`, { trial: id, at: fact.at }]]);
	}
	await trialFacts.write([[`${id} ${name}`, fact]]);
	kinds.forget(context, kindOfTrial(id));
}

/** The newest come first. */
export async function latestEvents({ store }: Context, fact: 'seen' | 'failed', limit: number): Promise<TrialEvent[]> {
	return [...(await readPrefix(store.trialEvents, `${fact} `, limit)).values()];
}
