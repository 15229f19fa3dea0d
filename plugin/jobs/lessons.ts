/** What an accepted result teaches beyond its own page and row: of its host's endpoints, and of deploys. */
import { hostOfKey } from '../../protocol/cache-key.ts';
import { groupBy } from '../../protocol/batches.ts';
import type { EndpointReport } from '../../protocol/endpoints.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { RenderResult } from '../../protocol/results.ts';
import { advanceTrials } from '../deploys/canaries.ts';
import { observe } from '../deploys/observe.ts';
import { countSavedRenders, kindAfterCheck, type Pass } from '../deploys/passing.ts';
import type { Decision } from '../domain/decide.ts';
import type { JobOutcome } from '../domain/result.ts';
import { keepAccount } from '../history/accounts.ts';
import { noteEndpoints } from '../history/endpoints.ts';
import type { Context } from '../sync/context.ts';
import type { Gathered } from './findings.ts';

export interface Lessons {
	key: string;
	endpoints?: EndpointReport;
	/** The open trials that may now go on. */
	trials?: string[];
	pass?: Pass;
}

/** Comes before the page action, to which it may add. The caller holds the row's key lock. */
export async function drawLessons(
	context: Context,
	findings: Gathered,
	result: RenderResult,
	reported: JobOutcome,
	decision: Decision,
): Promise<Lessons> {
	const { key, page, pass } = findings;
	await keepAccount(context, findings, result, decision);
	if (decision.outcome!.outcome !== 'unchanged') {
		return { key, endpoints: result.endpoints, trials: await observe(context, findings, result, reported) };
	}
	Object.assign(decision.pageAction!.head!, await kindAfterCheck(context, key, page!, pass));
	// A check that found no change shows that the page's endpoints answer as they did.
	return { key, endpoints: result.endpoints ?? (page!.answered && { answered: page!.answered, failed: [] }), pass };
}

/** The results are committed, and stand even if this fails. Later ones will teach the same. */
export async function learn(context: Context, lessons: readonly Lessons[]): Promise<void> {
	if (lessons.length === 0) return;
	const told = lessons.filter(({ endpoints }) => endpoints);
	await Promise.all([
		...[...groupBy(told, ({ key }) => hostOfKey(key)!)].map(([host, ofHost]) =>
			noteEndpoints(
				context,
				host,
				ofHost.map(({ endpoints }) => endpoints!),
			),
		),
		advanceTrials(
			context,
			lessons.flatMap(({ trials }) => trials ?? []),
		),
		countSavedRenders(
			context,
			lessons.flatMap(({ pass }) => pass ?? []),
		),
	]).catch((error: unknown) => context.log.warn('could not note what some results showed', messageOf(error)));
}
