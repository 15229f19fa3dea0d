/** What an accepted result does to the stored page. The caller holds the row's key lock. */
import { SUSPECT_ERROR_PREFIX, type PageChange } from '../../protocol/checks.ts';
import type { Timing } from '../domain/cadence/policy.ts';
import type { AcceptedJob } from '../domain/completion.ts';
import type { JobOutcome } from '../domain/result.ts';
import type { SlottedRow } from '../domain/row.ts';
import { configuredInterval } from '../domain/rules.ts';
import { slotAfter } from '../domain/slots.ts';
import type { PageHead, StoredPage } from '../ports/page-store.ts';
import type { Context } from '../sync/context.ts';
import { recordAfter, wasFullRenderOwed } from '../checks/records.ts';
import { findLoss } from './guard.ts';
import { PageUpload } from './upload.ts';
import { chooseValidators } from './validators.ts';
import { storeVerdict, type ReportedVerdict } from './verdicts.ts';

/** A new page, a verdict in its place, the end of the stored one, or a check that found it current. */
export type PageAction = PageUpload | ReportedVerdict | 'drop' | 'confirm';

export interface PageEffect {
	/** The page was left as it is, and the result counts as this failure. */
	refusal?: JobOutcome;
	/** Of the page that is stored now, if pages are being summarized. */
	fingerprint?: number;
	hasFailedVerification?: boolean;
}

type Freshness = Required<Pick<PageHead, 'confirmedAt' | 'dueAt' | 'intervalMs'>>;

export async function applyToPage(context: Context, job: AcceptedJob, action: PageAction): Promise<PageEffect> {
	if (action instanceof PageUpload) return storePage(context, job, action);
	if (action === 'confirm') return confirmPage(context, job);
	if (action !== 'drop') return { refusal: await storeVerdict(context, job, action) };
	await context.store.pages.drop([job.row.cacheKey]);
	return {};
}

/** Replaces the stored page, unless the new one is empty or suspect. The same content is not written again. */
async function storePage(context: Context, job: AcceptedJob, upload: PageUpload): Promise<PageEffect> {
	const { store, clock } = context;
	const { row, grantedAt } = job;
	const before = await store.pages.read(row.cacheKey);
	const inspected = await upload.inspect(before);
	if (!inspected) return {};
	const loss = await findLoss(context, job, before, inspected);
	if (loss) return refuseSuspect(context, row, before!, loss);

	const renderedAt = clock.now();
	const isSame = before?.digest === inspected.digest;
	const head: Omit<PageHead, 'encoding'> = {
		...inspected,
		...chooseValidators({ ...inspected, renderedAt }, before, row.lastRenderedAt === undefined),
		...(await recordAfter(context, row, upload.result, inspected, before)),
		...freshnessAt(context, job, inspected.summary?.fingerprint, renderedAt),
		renderedAt,
		grantedAt,
		lastChange: lastChangeAfter(upload, before, isSame, renderedAt),
		// An amendment keeps each field that it does not name.
		isDisplaced: undefined,
		isInvalidated: undefined,
		guardedUntil: undefined,
		checksSinceRender: undefined,
	};
	// A page whose file is lost is mended by its next render, even if that finds no change.
	if (isSame && (await before.isReadable())) await before.amend(head);
	else await store.pages.write(row.cacheKey, { ...head, encoding: upload.encoding }, upload.content);
	return {
		fingerprint: head.summary?.fingerprint,
		hasFailedVerification: head.uncheckable === 'failed-verification' && before?.uncheckable !== head.uncheckable,
	};
}

async function refuseSuspect(context: Context, row: SlottedRow, page: StoredPage, loss: string): Promise<PageEffect> {
	if (page.guardedUntil === undefined) {
		await page.amend({ guardedUntil: configuredTiming(context, row, context.clock.now()).dueAt });
	}
	return { refusal: { outcome: 'failed', error: SUSPECT_ERROR_PREFIX + loss } };
}

async function confirmPage(context: Context, job: AcceptedJob): Promise<PageEffect> {
	const { store, clock } = context;
	const { row } = job;
	const page = await store.pages.read(row.cacheKey);
	if (!page || wasFullRenderOwed(context, job, page) || !(await page.isReadable())) {
		return { refusal: { outcome: 'failed', error: 'the result was "unchanged", but the page needs a full render' } };
	}
	const checksSinceRender = (page.checksSinceRender ?? 0) + 1;
	const fingerprint = page.summary?.fingerprint;
	await page.amend({ ...freshnessAt(context, job, fingerprint, clock.now()), checksSinceRender });
	return { fingerprint };
}

function freshnessAt(
	context: Context,
	{ row, learner }: AcceptedJob,
	fingerprint: number | undefined,
	now: number,
): Freshness {
	return { confirmedAt: now, ...(learner?.(row, fingerprint).timing ?? configuredTiming(context, row, now)) };
}

function configuredTiming({ options }: Context, row: SlottedRow, now: number): Timing {
	const { intervalMs } = configuredInterval(options(), row);
	const slot = row.oneOff ? now + intervalMs : slotAfter(row.slotAnchor, intervalMs, now);
	return { intervalMs, dueAt: row.resumeAt !== undefined && row.resumeAt > now ? row.resumeAt : slot };
}

function lastChangeAfter(
	{ result: { changedInput } }: PageUpload,
	before: PageHead | undefined,
	isSame: boolean,
	now: number,
): PageChange | undefined {
	const hasChanged = changedInput !== undefined || (before !== undefined && !isSame);
	return hasChanged ? { at: now, input: changedInput ?? null } : before?.lastChange;
}
