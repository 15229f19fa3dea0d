/** A page's record of inputs as it is stored: an input that several pages have is kept once, and named by its digest. */
import { LRUCache } from 'lru-cache';
import { digestOf } from '../../protocol/content-digest.ts';
import type { Input, InputRecord } from '../../protocol/inputs.ts';
import { DAY_MS } from '../../protocol/limits.ts';
import type { SharedInput } from '../ports/page-store.ts';
import type { Context } from '../sync/context.ts';

interface StoredRecord extends Omit<InputRecord, 'inputs'> {
	inputs: (Input | string)[];
}

/** A shared input that is in use is written again after this long, so that it does not expire. */
const RENEWAL_MS = DAY_MS;
const MAX_REMEMBERED_INPUTS = 20_000;

/** The first page on which this thread saw each input. An input is shared from its second page on. */
const firstPages = new Map<string, string>();
/** By the id of a shared input. The document has no URL. */
const sharedUrls = new LRUCache<string, string[]>({ max: MAX_REMEMBERED_INPUTS });

/** Resolves to the text for the page's head, once the shared inputs that it names are committed. */
export async function saveRecord(context: Context, key: string, record: InputRecord): Promise<string> {
	const { sharedInputs } = context.store;
	const now = context.clock.now();
	const ids = record.inputs.map((input) => digestOf(JSON.stringify(input)));
	const stored = await sharedInputs.read(ids);
	const writes: [string, SharedInput][] = [];
	const inputs = record.inputs.map((input, index) => {
		const id = ids[index];
		if (!stored[index] && firstPageWith(id, key) === key) return input;
		if (!stored[index] || needsRenewal(stored[index], now)) writes.push([id, { id, input, storedAt: now }]);
		return id;
	});
	if (writes.length > 0) await sharedInputs.write(writes);
	return JSON.stringify({ ...record, inputs } satisfies StoredRecord);
}

/** One for each text. A record is undefined if a shared input of it has expired, or has yet to arrive from a peer. */
export async function loadRecords(
	{ store, clock }: Context,
	texts: readonly (string | undefined)[],
): Promise<(InputRecord | undefined)[]> {
	const { sharedInputs } = store;
	const records = texts.map((text) => (text === undefined ? undefined : parseRecord(text)));
	const ids = new Set(records.flatMap((record) => record?.inputs.filter((input) => typeof input === 'string') ?? []));
	const found = (await sharedInputs.read([...ids])).filter((shared) => shared !== undefined);
	const now = clock.now();
	const renewed = found.filter((shared) => needsRenewal(shared, now));
	if (renewed.length > 0) await sharedInputs.write(renewed.map((shared) => [shared.id, { ...shared, storedAt: now }]));

	const byId = new Map(found.map(({ id, input }) => [id, input]));
	return records.map((record) => {
		const inputs = record?.inputs.map((input) => (typeof input === 'string' ? byId.get(input) : input));
		return inputs?.every((input) => input !== undefined) ? { ...record!, inputs } : undefined;
	});
}

/** All but the document's. Undefined stands for a shared input that is gone. It writes nothing. */
export async function urlsOfRecord({ store }: Context, text: string): Promise<(string | undefined)[]> {
	const { inputs } = parseRecord(text);
	const unread = inputs.filter((input): input is string => typeof input === 'string' && !sharedUrls.get(input));
	for (const shared of unread.length > 0 ? await store.sharedInputs.read(unread) : []) {
		if (shared) sharedUrls.set(shared.id, urlsOf([shared.input]));
	}
	return inputs.flatMap((input) => (typeof input === 'string' ? sharedUrls.get(input) : urlsOf([input])));
}

export function urlsOf(inputs: readonly Input[]): string[] {
	return inputs.flatMap(({ url }) => url ?? []);
}

export function countInputs(text: string | undefined): number {
	return text === undefined ? 0 : parseRecord(text).inputs.length;
}

function parseRecord(text: string): StoredRecord {
	return JSON.parse(text) as StoredRecord;
}

function needsRenewal({ storedAt }: SharedInput, now: number): boolean {
	return now - storedAt > RENEWAL_MS;
}

function firstPageWith(id: string, key: string): string {
	if (firstPages.size >= MAX_REMEMBERED_INPUTS) firstPages.clear();
	if (!firstPages.has(id)) firstPages.set(id, key);
	return firstPages.get(id)!;
}
