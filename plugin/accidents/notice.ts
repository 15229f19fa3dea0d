import { hostOfKey, splitCacheKey } from '../../protocol/cache-key.ts';
import { hashText } from '../../protocol/hash.ts';
import { causeOfContent, causeOfVerdict, idOf, sightingsToSuspect, type Inquiry } from '../domain/accident.ts';
import { pageAtRisk, type Findings } from '../domain/ruling.ts';
import type { Context } from '../sync/context.ts';

/** Resolves to the inquiry that concerns a result, and opens one if this is the last of a few pages that are alike. */
export async function noticeResult(context: Context, findings: Findings): Promise<Inquiry | undefined> {
	const { store, memory, clock } = context;
	const { key, row, render, given } = findings;
	const cause = render ? causeOfContent(render) : given && causeOfVerdict(key, given);
	if (cause === undefined) return undefined;
	const host = hostOfKey(key)!;
	const id = idOf({ host, cause });
	const [last] = await store.inquiries.read([id]);
	const now = clock.now();
	const page = pageAtRisk(findings);
	const few = page && sightingsToSuspect(last, row);
	if (!page || few === undefined) return last;

	// Pages that were alike before, as a URL's devices are, may well change alike.
	const witness = render ? causeOfContent(page) : splitCacheKey(key).url;
	if (memory.hosts.countSighting(hashText(`${id} ${last?.at}`), hashText(witness)) < few) return last;
	const inquiry: Inquiry = {
		host,
		cause,
		state: 'suspected',
		since: now,
		at: now,
		near: key,
		clearedAt: last?.clearedAt,
	};
	await store.inquiries.write([[id, inquiry]]);
	return inquiry;
}
