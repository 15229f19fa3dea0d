/**
 * Keeps for the operator what would leave no other trace: a refused render, a soft 404, the result of a page with no row,
 * and the whole page that a partial one has replaced.
 */
import { messageOf } from '../../protocol/errors.ts';
import { hashText } from '../../protocol/hash.ts';
import type { RenderResult } from '../../protocol/results.ts';
import type { Decision } from '../domain/decide.ts';
import type { Row } from '../domain/row.ts';
import type { StoredPage } from '../ports/page-store.ts';
import type { KeptResult, Store } from '../ports/store.ts';
import type { Context } from '../sync/context.ts';
import { PageUpload } from './upload.ts';

type Shelf = 'refused' | 'once' | 'soft-404' | 'whole';

interface Written {
	row?: Row;
	decision: Decision;
}

interface Job {
	report: RenderResult & { content?: Buffer };
	upload?: PageUpload;
}

/** Each shelf has this many slots, and so needs no count and no cleaning. */
export const SLOTS_PER_SHELF = 1000;
/** A result takes one of a few slots, so that two pages seldom push each other out while there is room. */
const CHOICES = 4;
export const MAX_KEPT_BYTES = 2 ** 20;

/** The results are committed already, so a failure here only costs the operator a look at them. */
export async function keepResults(context: Context, jobs: readonly Job[], writes: readonly Written[]): Promise<void> {
	for (const [index, job] of jobs.entries()) {
		const shelf = shelfFor(job, writes[index]);
		if (!shelf) continue;
		await keep(context, shelf, job, writes[index]).catch((error: unknown) =>
			context.log.warn('could not keep a refused render', messageOf(error)),
		);
	}
}

/** To be called before a page becomes partial, with the good page that it has had until now. */
export async function keepLastWhole({ store }: Context, key: string, page: StoredPage | undefined): Promise<void> {
	// One that is left from before a purge or a removal must not come back.
	if (!page && !(await readKept(store, 'whole', key))) return;
	const isKept = page && page.byteLength <= MAX_KEPT_BYTES && (await page.isReadable());
	const content = isKept && {
		type: page.headers['content-type'],
		encoding: page.encoding,
		content: await page.readContent(),
	};
	await shelve(store, 'whole', { key, at: page?.renderedAt ?? 0, outcome: 'rendered', ...content });
}

export async function readKept(store: Store, shelf: Shelf, key: string): Promise<KeptResult | undefined> {
	return (await store.keptResults.read(slotsOf(shelf, key))).find((kept) => kept?.key === key);
}

export async function readShelf(store: Store, shelf: 'once' | 'soft-404'): Promise<KeptResult[]> {
	const slots = Array.from({ length: SLOTS_PER_SHELF }, (_, slot) => `${shelf} ${slot}`);
	const kept = (await store.keptResults.read(slots)).filter((result) => result !== undefined);
	// Two nodes may have chosen different slots for one page.
	return [...new Map(kept.map((result) => [result.key, result])).values()];
}

function shelfFor(
	{ report, upload }: Job,
	{ row, decision: { status, outcome, nextRow } }: Written,
): Shelf | undefined {
	if (status !== 'accepted' || !row) return undefined;
	const isUnknownUrl = row.isMiss && row.oneOff;
	if (report.reason === 'soft-404' && outcome!.outcome === 'non-indexable' && (isUnknownUrl || nextRow))
		return 'soft-404';
	if (isUnknownUrl) return undefined;
	const isRender = upload !== undefined || (report.account !== undefined && Boolean(report.content?.length));
	if (outcome!.outcome === 'failed' && isRender && nextRow) return 'refused';
	return nextRow === null && !(upload && outcome!.outcome === 'rendered') ? 'once' : undefined;
}

async function keep(
	{ store, clock }: Context,
	shelf: Shelf,
	{ report, upload }: Job,
	{ row, decision }: Written,
): Promise<void> {
	const key = row!.cacheKey;
	const { outcome, error, statusCode, redirectedTo } = decision.outcome!;
	const at = decision.nextRow?.lastEndedAt ?? clock.now();
	const result: KeptResult = { key, at, outcome, error, statusCode, redirectedTo };
	if (shelf === 'refused' && report.content!.length <= MAX_KEPT_BYTES) {
		const page = upload ?? new PageUpload(report, report.content!, false);
		const type = (await page.inspect(undefined))?.headers['content-type'];
		if (type) Object.assign(result, { type, encoding: page.encoding, content: page.content });
	}
	await shelve(store, shelf, result);
}

async function shelve(store: Store, shelf: Shelf, result: KeptResult): Promise<void> {
	const slots = slotsOf(shelf, result.key);
	const ages = (await store.keptResults.read(slots)).map((kept) => (kept?.key === result.key ? -1 : (kept?.at ?? 0)));
	await store.keptResults.write([[slots[ages.indexOf(Math.min(...ages))], result]]);
}

function slotsOf(shelf: Shelf, key: string): string[] {
	return Array.from(
		{ length: CHOICES },
		(_, choice) => `${shelf} ${(hashText(`${choice} ${key}`) >>> 0) % SLOTS_PER_SHELF}`,
	);
}
