/** When a check may stand in for a render, and what a full render leaves for the next check. */
import { splitCacheKey } from '../../protocol/cache-key.ts';
import type { Input, UncheckableReason } from '../../protocol/inputs.ts';
import type { Options } from '../../protocol/options.ts';
import type { RenderResult } from '../../protocol/results.ts';
import type { AcceptedJob } from '../domain/completion.ts';
import type { Row } from '../domain/row.ts';
import { ruleForKey } from '../domain/rules.ts';
import type { PageHead } from '../ports/page-store.ts';
import type { Context } from '../sync/context.ts';
import { loadRecords, saveRecord } from './input-records.ts';
import { isPurged, validityOfPage } from '../pages/validity.ts';

export type RenderReason = UncheckableReason | 'no-record' | 'requested' | 'invalidated' | 'troubled' | 'too-old';

type Render = Pick<PageHead, 'statusCode' | 'digest' | 'stableDigest'>;

/** 0 if the page is never checked. */
export function maxRenderAgeOf(options: Options, key: string): number {
	return ruleForKey(options, key)?.maxRenderAge ?? options.maxRenderAge;
}

export function hasChecks({ maxRenderAge, rules }: Options): boolean {
	return maxRenderAge > 0 || rules.some((rule) => rule.maxRenderAge);
}

/** Why a job that is granted at `time` has to render the page in full. Undefined if a check will do. */
export function reasonToRender(
	context: Context,
	row: Row,
	page: PageHead | undefined,
	time: number,
): RenderReason | undefined {
	if (page?.inputs === undefined) return page?.uncheckable ?? 'no-record';
	if (row.requestedAt !== undefined) return 'requested';
	if (row.invalidatedAt !== undefined || validityOfPage(context, row, page) !== 'current') return 'invalidated';
	const hasRedirected = row.lastOutcome === 'redirected' || row.lastOutcome === 'moved';
	if (row.failingSince !== undefined || hasRedirected || page.isDisplaced) return 'troubled';
	return isTooOld(context, row, page, time) ? 'too-old' : undefined;
}

/** Whether a job had to render in full when it was granted. What was asked for since keeps the row due by itself. */
export function wasFullRenderOwed(context: Context, { row, token, grantedAt }: AcceptedJob, page: PageHead): boolean {
	const isJobCurrent = context.invalidations.validityOf(splitCacheKey(row.cacheKey).url, grantedAt) === 'current';
	return (
		page.inputs === undefined ||
		(row.requestedAt !== undefined && row.followUpOf !== token) ||
		(row.invalidatedAt ?? Infinity) < grantedAt ||
		(isJobCurrent && validityOfPage(context, row, page) !== 'current') ||
		isTooOld(context, row, page, grantedAt)
	);
}

function isTooOld({ options }: Context, { cacheKey }: Row, page: PageHead, time: number): boolean {
	return time - (page.grantedAt ?? page.renderedAt) > maxRenderAgeOf(options(), cacheKey);
}

/** The record that a full render leaves with its page, or the reason why it leaves none. */
export async function recordAfter(
	context: Context,
	row: Row,
	result: RenderResult,
	render: Render,
	before: PageHead | undefined,
): Promise<Pick<PageHead, 'inputs' | 'uncheckable'>> {
	const { record, uncheckable } = result;
	const hasFailedBefore = before?.uncheckable === 'failed-verification' && !isPurged(context, row, before);
	if (hasFailedBefore || (result.inputsUnchanged && (await failsVerification(context, result, render, before)))) {
		return { inputs: undefined, uncheckable: 'failed-verification' };
	}
	if (record) return { inputs: await saveRecord(context, row.cacheKey, record), uncheckable: undefined };
	// A renderer that records nothing leaves the old record true, for as long as it sends the same content.
	const isStillTrue = before?.digest === render.digest && before.uncheckable !== 'failed-verification';
	if (isStillTrue && !uncheckable) return { inputs: before.inputs, uncheckable: before.uncheckable };
	return { inputs: undefined, uncheckable };
}

async function failsVerification(
	context: Context,
	{ record }: RenderResult,
	render: Render,
	before: PageHead | undefined,
): Promise<boolean> {
	if (render.digest === before?.digest) return false;
	if (render.stableDigest === before?.stableDigest && render.statusCode === before?.statusCode) return false;
	const [checked] = await loadRecords(context, [before?.inputs]);
	if (!checked) return false;
	// An input may change in the moment between the check and the render, which says nothing against the check.
	const digests = new Map(checked.inputs.map((input) => [requestOf(input), input.digest]));
	return !record?.inputs.some((input) => (digests.get(requestOf(input)) ?? input.digest) !== input.digest);
}

function requestOf({ url, headers, body }: Input): string {
	return JSON.stringify([url, headers, body]);
}
