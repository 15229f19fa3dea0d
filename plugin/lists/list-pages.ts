/** Lists and counts pages. Each owner answers for its rows, since only it knows their leases. */
import {
	toListCursor,
	type ListPosition,
	type PageFilter,
	type PageList,
	type PageTally,
} from '../../protocol/page-list.ts';
import { defineCommand, runOn } from '../cluster/commands.ts';
import { settledOwners } from '../cluster/routing.ts';
import { inTableOrder } from '../domain/key-ranges.ts';
import type { Context } from '../sync/context.ts';
import {
	comparerOf,
	countStretch,
	isTableOrder,
	listStretch,
	type Entry,
	type ListOrder,
	type StretchQuery,
} from './stretch.ts';

export interface ListQuery extends PageFilter, ListOrder {
	after?: ListPosition;
	limit: number;
}

/** A list in table order that has not filled up by then is answered as far as it got. */
const FILL_BUDGET_MS = 2000;

const LIST = defineCommand({ name: 'listPages', run: listStretch });
const COUNT = defineCommand({ name: 'countPages', run: countStretch });

export async function listPages(context: Context, asked: ListQuery): Promise<PageList> {
	const { match, state, sort, order, after, limit } = asked;
	// One more than is shown tells whether the list goes on.
	const query = { filter: { match, state }, sort, order, limit: limit + 1 };
	const { entries, end } = isTableOrder(query)
		? await readInTableOrder(context, { ...query, range: { after: after?.key ?? '' } })
		: await readSorted(context, { ...query, range: { after: '' }, position: after });
	const last = entries.length > limit ? entries[limit - 1] : end;
	return { pages: entries.slice(0, limit).map(({ page }) => page), next: last ? toListCursor(last) : null };
}

/** The first owner reads for as long as one call may, and the others then read as far as it got. */
export async function countPages(
	context: Context,
	{ match, state, after }: PageFilter & { after?: ListPosition },
): Promise<PageTally> {
	const filter = { match, state };
	const start = after?.key ?? '';
	const [first, ...others] = settledOwners(context);
	const { count, next } = await runOn(context, first, COUNT, { filter, range: { after: start } });
	const countAt = async (owner: string, from: string): Promise<number> => {
		const part = await runOn(context, owner, COUNT, { filter, range: { after: from, until: next ?? undefined } });
		return part.count + (part.next === null ? 0 : await countAt(owner, part.next));
	};
	const counts = await Promise.all(others.map((owner) => countAt(owner, start)));
	return {
		count: counts.reduce((sum, part) => sum + part, count),
		next: next === null ? null : toListCursor({ key: next, value: 0 }),
	};
}

interface Found {
	entries: Entry[];
	/** Where the reading stopped, if that was before the end of the table. */
	end?: ListPosition;
}

/** Cuts every owner's stretch at the key where the shortest ends. */
async function readInTableOrder(context: Context, query: StretchQuery): Promise<Found> {
	const { clock } = context;
	const deadline = clock.monotonic() + FILL_BUDGET_MS;
	const entries: Entry[] = [];
	for (let { range } = query; ;) {
		const step = { ...query, range };
		const stretches = await Promise.all(settledOwners(context).map((owner) => runOn(context, owner, LIST, step)));
		const [cut] = stretches.flatMap(({ next }) => next ?? []).toSorted(inTableOrder);
		const found = stretches.flatMap((stretch) => stretch.entries).toSorted(comparerOf(query));
		entries.push(...found.filter(({ key }) => cut === undefined || inTableOrder(key, cut) <= 0));
		if (cut === undefined) return { entries };
		if (entries.length >= query.limit || clock.monotonic() > deadline) return { entries, end: { key: cut, value: 0 } };
		range = { after: cut };
	}
}

/** Any row may come first, so each owner reads all that match. */
async function readSorted(context: Context, query: StretchQuery): Promise<Found> {
	let entries: Entry[] = [];
	const readAt = async (owner: string): Promise<void> => {
		for (let after: string | null = ''; after !== null;) {
			const step: StretchQuery = { ...query, range: { after } };
			const stretch = await runOn(context, owner, LIST, step);
			entries = [...entries, ...stretch.entries].toSorted(comparerOf(query)).slice(0, query.limit);
			after = stretch.next;
		}
	};
	await Promise.all(settledOwners(context).map(readAt));
	return { entries };
}
