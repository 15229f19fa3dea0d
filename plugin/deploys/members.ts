/** The index from a kind to its pages. It is in hashed order, so any stretch of it is a random sample. */
import { hostOfKey, splitCacheKey } from '../../protocol/cache-key.ts';
import { digestOf } from '../../protocol/content-digest.ts';
import { hashText } from '../../protocol/hash.ts';
import type { InputRecord } from '../../protocol/inputs.ts';
import { DAY_MS } from '../../protocol/limits.ts';
import { codeOf, hasCanaries, identityOf, isOwnDocument, kindIdOf, type PageKind } from '../domain/kind.ts';
import { readPrefix } from '../ports/keyed-store.ts';
import type { Context } from '../sync/context.ts';

const RENEWAL_MS = 7 * DAY_MS;
/** Its table's expiration. */
const ENTRY_LASTS_MS = 30 * DAY_MS;
const PLACE_LENGTH = 12;

export function placeOf(key: string): string {
	return digestOf(key).slice(0, PLACE_LENGTH);
}

/** Only a page that could have been drawn may be passed. */
export function isMember(kind: PageKind | undefined, now: number): kind is PageKind {
	return kind !== undefined && now - kind.indexedAt < ENTRY_LASTS_MS;
}

export function needsIndexing(kind: PageKind | undefined, now: number): boolean {
	return kind === undefined || now - kind.indexedAt > RENEWAL_MS;
}

/** Gives the page's kind, once the index has it. A page whose code no other has shown is of none, and leaves no row. */
export function joinKind(
	context: Context,
	key: string,
	record: InputRecord | undefined,
	before: PageKind | undefined,
): Promise<PageKind | undefined> {
	const { memory, options } = context;
	if (record?.structure === undefined || !hasCanaries(options(), key)) return moveTo(context, key, before, undefined);
	const isOnOtherPages = (id: string): boolean =>
		memory.hosts.countSighting(hashText(`${hostOfKey(key)} ${id}`), hashText(splitCacheKey(key).url)) > 1;
	const document = record.inputs.find(isOwnDocument);
	const [withShell, withoutShell] = [codeOf(record, true), codeOf(record, false)];
	const hasShell = document !== undefined && (isOnOtherPages(identityOf(document)) || before?.code === withShell);
	const code = hasShell ? withShell : withoutShell;
	const isShared = isOnOtherPages(withoutShell) || hasShell || before?.code === code;
	return moveTo(context, key, before, isShared ? { id: kindIdOf(key, record, code), code, hasShell } : undefined);
}

export async function moveTo(
	{ store, clock }: Context,
	key: string,
	before: PageKind | undefined,
	kind: Omit<PageKind, 'indexedAt'> | undefined,
): Promise<PageKind | undefined> {
	const now = clock.now();
	if (before?.id === kind?.id && !(kind && needsIndexing(before, now))) return before;
	await Promise.all([
		kind && store.kindMembers.write([[`${kind.id} ${placeOf(key)}`, key]]),
		before && before.id !== kind?.id && store.kindMembers.drop([`${before.id} ${placeOf(key)}`]),
	]);
	return kind && { ...kind, indexedAt: now };
}

/** Keys of pages of these kinds, in random order. Some may have left their kind. */
export async function sampleOf({ store, random }: Context, kinds: Iterable<string>, size: number): Promise<string[]> {
	const start = placeOf(String(random()));
	const found = new Map<string, string>();
	for (const kind of kinds) {
		const after = await readPrefix(store.kindMembers, `${kind} `, size, start);
		const fromTop = after.size < size ? await readPrefix(store.kindMembers, `${kind} `, size) : [];
		for (const [place, key] of [...after, ...fromTop]) found.set(`${Number(place <= start)}${place}`, key);
	}
	const order = [...found.keys()].toSorted().slice(0, size);
	return order.map((place) => found.get(place)!);
}
