/** Reads what `decide` has to know of a result's content, and of what is stored. The caller holds the row's key lock. */
import type { Options } from '../../protocol/options.ts';
import type { RenderResult } from '../../protocol/results.ts';
import { noticeResult } from '../accidents/notice.ts';
import type { GrantRef } from '../domain/job-id.ts';
import { isSameVersion, type Verdict } from '../domain/page.ts';
import type { JobOutcome } from '../domain/result.ts';
import type { Row } from '../domain/row.ts';
import { isServed, type Findings } from '../domain/ruling.ts';
import { toRedirect, toUnindexable } from '../domain/verdict.ts';
import { examineStored } from '../pages/examine.ts';
import { PageUpload } from '../pages/upload.ts';
import type { StoredPage } from '../ports/page-store.ts';
import type { Context } from '../sync/context.ts';
import { findPass, type Pass } from '../deploys/passing.ts';
import { isRecalled } from '../deploys/trials.ts';
import { hasCanaries } from '../domain/kind.ts';

/** A result, with the page that came with it. */
export interface JobReport extends RenderResult {
	content?: Buffer;
}

export interface Gathered extends Findings<StoredPage> {
	pass?: Pass;
}

interface Job {
	grant: GrantRef;
	outcome: JobOutcome;
	report?: JobReport;
	upload?: PageUpload;
}

/** A verdict's content is kept inside its record. Past this size a crawler gets a stub. */
const MAX_VERDICT_BYTES = 2 ** 20;

/** A program that uses the queue alone sends no pages, and its results cost no read of one. */
export function concernsPage({ outcome: { outcome }, report, upload }: Job, key: string, options: Options): boolean {
	if (outcome === 'rendered') {
		return upload !== undefined || (report?.content !== undefined && report.headers?.['content-type'] !== undefined);
	}
	if (outcome === 'failed' && (report?.account || report?.endpoints || hasCanaries(options, key))) return true;
	return outcome === 'failed' || outcome === 'expired' ? options.serving !== null : outcome !== 'released';
}

export async function gatherFindings(
	context: Context,
	{ grant, outcome: { outcome, isSoft404 }, report, upload }: Job,
	row: Row,
): Promise<Gathered | undefined> {
	const { store, invalidations, options } = context;
	const key = row.cacheKey;
	if (invalidations.isBehind) await invalidations.refresh();
	const findings: Gathered = { key, row, page: undefined, invalidations: invalidations.current };
	if (outcome === 'expired' || (outcome === 'failed' && !hasCanaries(options(), key))) return findings;
	const page = (findings.page = await store.pages.read(key));
	if (outcome === 'failed') return findings;

	if (outcome === 'rendered') {
		if (!upload) return page && findings;
		if (row.lastGrant === grant.token) [findings.verdict] = await store.verdicts.read([key]);
		const render = (findings.render = await upload.inspect(page));
		// The page may have been stored while nothing summed pages up.
		if (page && render?.summary && render.digest !== page.digest) {
			page.summary ??= (await examineStored(page, { needsSummary: true }))?.summary;
		}
		// Noise is no change to adaptive cadence either.
		if (render?.summary && page?.summary && isSameVersion(page, { ...render, digests: report!.digests })) {
			render.summary = { ...render.summary, fingerprint: page.summary.fingerprint };
		}
	} else if (outcome === 'unchanged') {
		const { passedBy } = report!;
		if (page && passedBy !== undefined) findings.pass = await findPass(context, key, page, passedBy);
		const isUnfounded = (passedBy !== undefined && !findings.pass) || (await isRecalled(context, page));
		if (isUnfounded || !(await page?.isReadable())) findings.page = undefined;
	} else {
		[findings.verdict] = await store.verdicts.read([key]);
		const isStored = findings.verdict !== undefined || isServed(options(), key);
		const body = outcome === 'non-indexable' && isStored ? await bodyOf(report!) : undefined;
		findings.given =
			outcome === 'non-indexable'
				? { ...toUnindexable(report!.statusCode, body), ...(isSoft404 && { reason: 'soft-404' }) }
				: toRedirect(key, report!, isServed(options(), key));
	}
	findings.inquiry = await noticeResult(context, findings);
	return findings;
}

/** Undefined if the content cannot be served. The verdict stands without it. */
async function bodyOf(report: JobReport): Promise<Omit<Verdict, 'statusCode'> | undefined> {
	const { content } = report;
	if (!content?.length || content.length > MAX_VERDICT_BYTES) return undefined;
	try {
		const upload = new PageUpload(report, content, false);
		const page = await upload.inspect(undefined);
		return page && { headers: page.headers, encoding: upload.encoding, content };
	} catch {
		return undefined;
	}
}
