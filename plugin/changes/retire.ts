/** Each node leaves a receipt for a change that it has applied. Once all have, and a while has passed, the change goes. */
import { MINUTE_MS, SECOND_MS } from '../../protocol/limits.ts';
import { idBefore } from '../domain/invalidation.ts';
import { isSameList } from '../domain/ownership.ts';
import { paced } from '../ports/clock.ts';
import type { Context } from '../sync/context.ts';
import { ownersOf } from '../sync/owners.ts';

/** For the renders that are under way, and for a node that takes over rows whose marks never reached it. */
export const KEPT_MS = 10 * MINUTE_MS;
/** A peer with no receipt by then may have missed the write. */
const REPEAT_AFTER_MS = 5 * SECOND_MS;
const GAP_MS = 5 * SECOND_MS;
const CHANGES_PER_READ = 100;
const PREFIX = 'change ';

/** A receipt is void under any other owners. */
interface Receipt {
	owners: string[];
}

export function writeReceipts({ store, node }: Context, ids: readonly string[], owners: string[]): Promise<void> {
	return store.checkpoints.write(new Map(ids.map((id) => [receiptName(id, node), { owners } satisfies Receipt])));
}

/** The ids of the changes that this node has applied under these owners. */
export async function readApplied({ store, node }: Context, owners: readonly string[]): Promise<string[]> {
	const receipts = [...(await store.checkpoints.read(PREFIX))];
	const valid = receipts.filter(([name, receipt]) => name === receiptName(idIn(name), node) && holds(receipt, owners));
	return valid.map(([name]) => idIn(name));
}

/** Resolves to how long to sleep. The latest change always stays, to tell a slow render that there has been one. */
export async function retireChanges(context: Context): Promise<number> {
	const { store, clock, node, memory, options } = context;
	if (!memory.cluster.isOwner) return GAP_MS;
	const owners = ownersOf(context);
	const receipts = await store.checkpoints.read(PREFIX);
	const now = clock.now();
	// With `replicas`, a silent node may hold pages that no owner has.
	const mayHidePages =
		options().replicas !== null && memory.cluster.view?.fleet.some(({ state }) => state === 'silent');
	const kept = new Set<string>();
	let previous: string[] = [];
	for await (const page of paced(clock, store.changes.scan(CHANGES_PER_READ))) {
		const isUnheard = (id: string): boolean => owners.some((to) => to !== node && !receipts.has(receiptName(id, to)));
		const unheard = page.filter(([id, { at }]) => now - at > REPEAT_AFTER_MS && isUnheard(id));
		if (unheard.length > 0) await store.changes.write(unheard);
		const ids = page.map(([id]) => id);
		for (const id of ids) kept.add(id);
		const isDone = (id: string): boolean =>
			id < idBefore(now - KEPT_MS) && owners.every((owner) => holds(receipts.get(receiptName(id, owner)), owners));
		const retired = mayHidePages ? [] : [...previous, ...ids.slice(0, -1)].filter(isDone);
		await store.changes.drop(retired);
		for (const id of retired) kept.delete(id);
		previous = ids.slice(-1);
	}
	// A peer's receipt for a recent change may have come before the change.
	const spent = [...receipts.keys()].filter((name) => !kept.has(idIn(name)) && idIn(name) < idBefore(now - KEPT_MS));
	if (spent.length > 0) await store.checkpoints.write(new Map(spent.map((name) => [name, null])));
	return Math.max(GAP_MS, kept.size);
}

function receiptName(id: string, node: string): string {
	return `${PREFIX}${id} ${node}`;
}

function idIn(name: string): string {
	return name.split(' ', 2)[1];
}

function holds(receipt: unknown, owners: readonly string[]): boolean {
	return receipt !== undefined && isSameList((receipt as Receipt).owners, owners);
}
