/** Carries out what `decide` said of the stored page. The caller holds the row's key lock. */
import { quote } from '../../protocol/errors.ts';
import { recordAfter } from '../checks/records.ts';
import { isSameVersion, type PageHead } from '../domain/page.ts';
import { goodPageOf, type Findings, type PageAction } from '../domain/ruling.ts';
import type { StoredPage } from '../ports/page-store.ts';
import type { Context } from '../sync/context.ts';
import { keepLastWhole } from './kept-results.ts';
import type { PageUpload } from './upload.ts';
import { chooseValidators } from './validators.ts';
import { MAX_ENDPOINT_LENGTH } from '../../protocol/endpoints.ts';
import { joinKind } from '../deploys/members.ts';
import { historyAfter } from '../history/page-history.ts';

/** Resolves to whether a page that was stored has shown its last check to be wrong. */
export async function carryOut(
	context: Context,
	{ verdict, page: step, head = {} }: PageAction,
	findings: Findings<StoredPage>,
	upload: PageUpload | undefined,
): Promise<boolean> {
	const { store } = context;
	if (verdict) await store.verdicts.write([[findings.key, verdict]]);
	if (step === 'drop') await store.pages.drop([findings.key]);
	if (step === 'amend') await findings.page!.amend(head);
	// Once the row is gone, nothing else would say that this render came after the verdict.
	if (step === 'store') await store.verdicts.drop([findings.key]);
	return step === 'store' && storePage(context, findings, upload!, head);
}

/** The same content is not written again. */
async function storePage(
	context: Context,
	findings: Findings<StoredPage>,
	upload: PageUpload,
	decided: Partial<PageHead>,
): Promise<boolean> {
	const { key, row, page: before } = findings;
	const { changedInput, record, account } = upload.result;
	const renderedAt = decided.renderedAt!;
	const { stableDigest, ...inspected } = (await upload.inspect(before))!;
	const isSame = before?.digest === inspected.digest;
	const history = historyAfter(upload.result, before, isSame);
	const render = { ...inspected, ...history, renderedAt };
	const isNoise = before !== undefined && isSameVersion(before, { ...inspected, digests: upload.result.digests });
	const hasChanged = !isNoise && (changedInput !== undefined || (before !== undefined && !isSame));
	const recorded = await recordAfter(context, findings, upload.result, { ...inspected, stableDigest });
	const keepsRecord = !record && recorded.inputs !== undefined;
	const mayPass = recorded.inputs !== undefined && history.digests !== undefined;
	const head: Omit<PageHead, 'encoding'> = {
		...render,
		...chooseValidators(render, before, row.lastRenderedAt === undefined),
		...recorded,
		...decided,
		kind: keepsRecord ? before?.kind : await joinKind(context, key, mayPass ? record : undefined, before?.kind),
		uncheckedBy:
			recorded.uncheckable &&
			(upload.result.uncheckable ? account?.atFault?.slice(0, MAX_ENDPOINT_LENGTH) : before?.uncheckedBy),
		lastChange: hasChanged ? { at: renderedAt, input: changedInput ?? null } : before?.lastChange,
	};
	const good = head.partial && goodPageOf(findings, findings.invalidations);
	if (head.partial && !good?.partial) await keepLastWhole(context, key, good && before);
	// A page whose file is lost is mended by its next render, even if that finds no change.
	if (isSame && (await before.isReadable())) await before.amend(head);
	else await context.store.pages.write(key, { ...head, encoding: upload.encoding }, upload.content);
	if (head.acceptedLoss?.at === renderedAt) {
		context.log.warn('a suspect render kept coming, and was accepted', `${quote(key)}: ${head.acceptedLoss.loss}`);
	}
	return head.uncheckable === 'failed-verification' && before?.uncheckable !== head.uncheckable;
}
