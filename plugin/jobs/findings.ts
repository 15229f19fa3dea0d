/** Reads what `decide` has to know of a result's content, and of what is stored. The caller holds the row's key lock. */
import type { Options } from '../../protocol/options.ts';
import type { RenderResult } from '../../protocol/results.ts';
import { noticeResult } from '../accidents/notice.ts';
import type { Verdict } from '../domain/page.ts';
import type { JobOutcome } from '../domain/result.ts';
import type { Row } from '../domain/row.ts';
import { isServed, type Findings } from '../domain/ruling.ts';
import { toRedirect, toUnindexable } from '../domain/verdict.ts';
import { examineStored } from '../pages/examine.ts';
import { PageUpload } from '../pages/upload.ts';
import type { StoredPage } from '../ports/page-store.ts';
import type { Context } from '../sync/context.ts';

/** A result, with the page that came with it. */
export interface JobReport extends RenderResult {
	content?: Buffer;
}

interface Job {
	outcome: JobOutcome;
	report?: JobReport;
	upload?: PageUpload;
}

/** A verdict's content is kept inside its record. Past this size a crawler gets a stub. */
const MAX_VERDICT_BYTES = 2 ** 20;

/** A program that uses the queue alone sends no pages, and its results cost no read of one. */
export function concernsPage({ outcome: { outcome }, report, upload }: Job, { serving }: Options): boolean {
	if (outcome === 'rendered') {
		return upload !== undefined || (report?.content !== undefined && report.headers?.['content-type'] !== undefined);
	}
	return outcome === 'failed' || outcome === 'expired' ? serving !== null : outcome !== 'released';
}

export async function gatherFindings(
	context: Context,
	{ outcome: { outcome }, report, upload }: Job,
	row: Row,
): Promise<Findings<StoredPage> | undefined> {
	const { store, invalidations, options } = context;
	const key = row.cacheKey;
	if (invalidations.isBehind) await invalidations.refresh();
	const findings: Findings<StoredPage> = { key, row, page: undefined, invalidations: invalidations.current };
	if (outcome === 'failed' || outcome === 'expired') return findings;
	const page = (findings.page = await store.pages.read(key));

	if (outcome === 'rendered') {
		if (!upload) return page && findings;
		const render = (findings.render = await upload.inspect(page));
		// The page may have been stored while nothing summed pages up.
		if (page && render?.summary && render.digest !== page.digest) {
			page.summary ??= (await examineStored(page, { needsSummary: true }))?.summary;
		}
	} else if (outcome === 'unchanged') {
		if (!(await page?.isReadable())) findings.page = undefined;
	} else {
		[findings.verdict] = await store.verdicts.read([key]);
		const isStored = findings.verdict !== undefined || isServed(options(), key);
		const body = outcome === 'non-indexable' && isStored ? await bodyOf(report!) : undefined;
		findings.given = outcome === 'non-indexable' ? toUnindexable(report!.statusCode, body) : toRedirect(key, report!);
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
