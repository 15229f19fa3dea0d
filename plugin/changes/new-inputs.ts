/** A render may bring inputs that the index lacks, and one of them may have changed while it was under way. */
import { SECOND_MS } from '../../protocol/limits.ts';
import { splitCacheKey } from '../../protocol/cache-key.ts';
import { urlsOfResult } from '../checks/records.ts';
import type { RenderResult } from '../../protocol/results.ts';
import { ChangedUrls } from '../domain/input-urls.ts';
import { idBefore } from '../domain/invalidation.ts';
import type { Findings } from '../domain/ruling.ts';
import { readAll } from '../ports/store.ts';
import type { Context } from '../sync/context.ts';
import { indexInputs } from './input-index.ts';
import { inputsOf } from './page-inputs.ts';
import { KEPT_MS } from './retire.ts';

/** A worker may use a script or a style that it fetched this long ago, if that was after the job came due. */
const SHARED_FOR_MS = 10 * SECOND_MS;

/** To be called before the page is stored. Resolves to the URLs by which a change could not yet find it. */
export async function indexNewInputs(
	context: Context,
	{ key, page }: Findings,
	result: RenderResult,
	grantedAt: number,
): Promise<string[]> {
	const urls = urlsOfResult(result);
	if (!urls) return [];
	// After a crash a result comes again, and finds the page that it has stored itself.
	const known = new Set(page && page.grantedAt !== grantedAt ? (await inputsOf(context, key, page)).urls : []);
	const added = [splitCacheKey(key).url, ...urls].filter((url) => !known.has(url));
	await indexInputs(context, [[key, added]]);
	return added;
}

/**
 * To be called once the page is stored: a change is then either read here, or finds the page itself. Resolves to the time
 * of the last one that the render may have missed.
 */
export async function lastMissedChange(
	{ store, clock }: Context,
	{ row }: Findings,
	{ record, inputUrls = [] }: RenderResult,
	added: readonly string[],
	grantedAt: number,
): Promise<number | undefined> {
	const sharedSince = Math.min(grantedAt, Math.max(row.nextRenderTime, grantedAt - SHARED_FOR_MS));
	const changes = [...(await readAll(store.changes, idBefore(sharedSince))).values()];
	const lastAt = changes.at(-1)?.at;
	if (lastAt === undefined) return undefined;
	// The changes of that time may have been forgotten.
	if (clock.now() - sharedSince > KEPT_MS) return lastAt;

	const changed = new ChangedUrls(changes.flatMap(({ at, inputs }) => inputs.map((input) => [input, at] as const)));
	const shared = new Set(record?.inputs.filter(({ kind }) => kind !== 'data').map(({ url }) => url) ?? inputUrls);
	const at = changed.latest(added);
	return at !== undefined && at >= grantedAt ? at : changed.latest(added.filter((url) => shared.has(url)));
}
