/** What a full render leaves for the next check. */
import { MAX_INPUTS, MAX_RECORD_BYTES } from '../../protocol/inputs.ts';
import type { RenderResult } from '../../protocol/results.ts';
import { maxRenderAgeOf } from '../domain/checks.ts';
import type { PageHead } from '../domain/page.ts';
import type { Findings } from '../domain/ruling.ts';
import { isPurged } from '../domain/standing.ts';
import { examineStored } from '../pages/examine.ts';
import type { InspectedPage } from '../pages/upload.ts';
import type { StoredPage } from '../ports/page-store.ts';
import type { Context } from '../sync/context.ts';
import { loadRecords, saveRecord, urlsOf } from './input-records.ts';
import { identityOf, requestOf } from '../domain/kind.ts';

type Render = Pick<InspectedPage, 'statusCode' | 'digest' | 'stableDigest'>;

/** The record that a full render leaves with its page, or the reason why it leaves none. */
export async function recordAfter(
	context: Context,
	findings: Findings<StoredPage>,
	result: RenderResult,
	render: Render,
): Promise<Pick<PageHead, 'inputs' | 'inputUrls' | 'uncheckable'>> {
	const { record, uncheckable } = result;
	const { key, page: before } = findings;
	const hasFailedBefore = before?.uncheckable === 'failed-verification' && !isPurged(findings, findings.invalidations);
	if (hasFailedBefore || (result.inputsUnchanged && (await failsVerification(context, result, render, before)))) {
		return { inputs: undefined, inputUrls: urlsToKeep(result), uncheckable: 'failed-verification' };
	}
	if (record && maxRenderAgeOf(context.options(), key) > 0) {
		return { inputs: await saveRecord(context, key, record), inputUrls: undefined, uncheckable: undefined };
	}
	// A renderer that records nothing leaves the old record true, for as long as it sends the same content.
	const isStillTrue = before?.digest === render.digest && before.uncheckable !== 'failed-verification';
	if (!isStillTrue || uncheckable || urlsOfResult(result))
		return { inputs: undefined, inputUrls: urlsToKeep(result), uncheckable };
	return { inputs: before.inputs, inputUrls: before.inputUrls, uncheckable: before.uncheckable };
}

/** What a render was made from, besides its document. Undefined if the renderer does not say. */
export function urlsOfResult({ record, inputUrls }: RenderResult): string[] | undefined {
	return record ? urlsOf(record.inputs) : inputUrls;
}

/** A list that is at the limit may have been cut. */
function urlsToKeep(result: RenderResult): string[] | undefined {
	const urls = urlsOfResult(result);
	return urls && urls.length < MAX_INPUTS && urls.join('').length <= MAX_RECORD_BYTES ? urls : undefined;
}

async function failsVerification(
	context: Context,
	result: RenderResult,
	render: Render,
	before: StoredPage | undefined,
): Promise<boolean> {
	// What canaries have missed is held against their trial, and not against the page.
	if (!before || before.passedBy || result.passedBy || !(await differs(result, render, before))) return false;
	const [checked] = await loadRecords(context, [before.inputs]);
	if (!checked) return false;
	// An input may change in the moment between the check and the render, which says nothing against the check.
	const known = new Map(checked.inputs.map((input) => [requestOf(input), identityOf(input)]));
	return !result.record?.inputs.some(
		(input) => (known.get(requestOf(input)) ?? identityOf(input)) !== identityOf(input),
	);
}

async function differs({ digests }: RenderResult, render: Render, before: StoredPage): Promise<boolean> {
	if (render.digest === before.digest) return false;
	if (render.statusCode !== before.statusCode) return true;
	if (digests && before.digests) return digests.shown !== before.digests.shown;
	const stored = await examineStored(before, { needsStableDigest: true });
	return stored !== undefined && render.stableDigest !== stored.stableDigest;
}
