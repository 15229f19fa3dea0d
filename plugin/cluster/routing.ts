/** Takes each row's part of a command to the row's owner, so that every write of a row is made under one node's lock. */
import { batchesOf, groupBy } from '../../protocol/batches.ts';
import { Unavailable } from '../../protocol/errors.ts';
import { MAX_BATCH_ITEMS } from '../../protocol/limits.ts';
import { holdersOf, rankNodes, type ClusterView } from '../domain/ownership.ts';
import type { Context } from '../sync/context.ts';
import { NotOwner, runOn, type Command } from './commands.ts';
import { isOwning } from './decision.ts';
import { PeerUnreachable } from './peer-rpc.ts';

/** A change of owner takes a second or two, during which neither node will answer for the row. */
const HANDOVER_TIMEOUT_MS = 5000;
const RECHECK_MS = 100;

/** Undefined if the item names no row. The node that was asked then deals with it. */
type KeyOf<Item> = (item: Item) => string | undefined;

/** What one node answered for the items at these places in the list. */
export interface Part<Output> {
	indexes: number[];
	output: Output;
}

/** Runs a command once for each owner among the items, on that owner's items or on what `toInput` makes of them. */
export async function scatter<Item, Input, Output>(
	context: Context,
	command: Command<Input, Output>,
	items: readonly Item[],
	keyOf: KeyOf<Item>,
	toInput = (batch: readonly Item[]): Input => batch as Input,
): Promise<Part<Output>[]> {
	const { memory, clock, node: self } = context;
	const all = items.map((_, index) => index);
	if (!memory.cluster.isClustered) return [{ indexes: all, output: await command.run(context, toInput(items)) }];

	const keys = items.map(keyOf);
	const deadline = clock.monotonic() + HANDOVER_TIMEOUT_MS;
	type Send = (node: string, indexes: number[]) => Promise<Part<Output>[]>;

	async function byNode(indexes: number[], nodeOf: (key: string) => string | undefined, send: Send): ReturnType<Send> {
		const groups = groupBy(indexes, (index) => (keys[index] === undefined ? self : (nodeOf(keys[index]) ?? self)));
		const sent = [...groups].flatMap(([node, group]) =>
			[...batchesOf(group, MAX_BATCH_ITEMS)].map((batch) => send(node, batch)),
		);
		return (await Promise.all(sent)).flat();
	}

	async function run(node: string, indexes: number[], ownedKeys?: string[]): ReturnType<Send> {
		const input = toInput(indexes.map((index) => items[index]));
		return [{ indexes, output: await runOn(context, node, command, input, ownedKeys) }];
	}

	function toOwners(indexes: number[]): ReturnType<Send> {
		const view = memory.cluster.view!;
		const toOwner: Send = async (owner, batch) => {
			try {
				const ownedKeys = batch.flatMap((index) => keys[index] ?? []);
				return await run(owner, batch, ownedKeys);
			} catch (error) {
				if (error instanceof NotOwner && clock.monotonic() <= deadline) {
					await clock.sleep(RECHECK_MS);
					return toOwners(batch);
				}
				if (command.needsLease || !(error instanceof NotOwner || error instanceof PeerUnreachable)) throw error;
				return byNode(batch, (key) => standInFor(key, view, error), run);
			}
		};
		return byNode(indexes, (key) => rankNodes(key, view.owners)[0], toOwner);
	}

	return toOwners(all);
}

/** For a command that takes a list and answers each item in turn. The answers come back in the order of `items`. */
export function mapOnOwners<Item, Result>(
	context: Context,
	command: Command<readonly Item[], Result[]>,
	items: readonly Item[],
	keyOf: KeyOf<Item>,
): Result[] | Promise<Result[]> {
	if (!context.memory.cluster.isClustered) return command.run(context, items);
	return scatter(context, command, items, keyOf).then((parts) => {
		const results: Result[] = [];
		for (const { indexes, output } of parts) indexes.forEach((index, place) => (results[index] = output[place]));
		return results;
	});
}

/** For a command about one row. */
export function runOnOwner<Input, Output>(
	context: Context,
	command: Command<Input, Output>,
	input: Input,
	keyOf: KeyOf<Input>,
): Output | Promise<Output> {
	if (!context.memory.cluster.isClustered) return command.run(context, input);
	return scatter(context, command, [input], keyOf, () => input).then(([{ output }]) => output);
}

/** The nodes that between them own every row. Throws a 503 while that is changing. */
export function settledOwners({ memory, node }: Context): string[] {
	const { owners = [node], fleet = [] } = memory.cluster.view ?? {};
	const isChanging = fleet.some(({ hostname, state }) => owners.includes(hostname) !== isOwning(state));
	if (isChanging || owners.length === 0) throw new Unavailable('rows are changing owner; try again');
	return owners;
}

export function sumOf<Output>(parts: readonly Part<Output>[], countOf: (output: Output) => number): number {
	return parts.reduce((sum, { output }) => sum + countOf(output), 0);
}

/** A node that stores the row and is heard, or else it throws `cause`. The owner learns of its write from the change feed. */
function standInFor(key: string, { self, placements: [placement], fleet }: ClusterView, cause: Error): string {
	const holders = placement && placement.replicas !== null ? holdersOf(key, placement) : [self];
	if (holders.includes(self)) return self;
	const heard = holders.find((holder) => fleet.some(({ hostname, isSuspect }) => hostname === holder && !isSuspect));
	if (heard === undefined) throw cause;
	return heard;
}
