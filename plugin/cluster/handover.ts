import { holdersOf, isSameList, rankNodes, satisfies, type Placement } from '../core/ownership.ts';
import { normalizeRow, type Row, type StoredRow } from '../core/row.ts';
import type { ClusterStore, HandoverProgress } from '../store/cluster-store.ts';
import type { Context } from '../sync/context.ts';
import type { Write, Writer } from '../sync/writer.ts';

export interface Goal {
	owners: string[];
	target: Placement;
	/** We have our peers' writes, so a row that we write again is no older than theirs. */
	isCaughtUp: boolean;
	/** Every node agrees on the owners, and has copied its rows. */
	isSettled: boolean;
}

type Page = [key: string, row: StoredRow][];

/**
 * Moves rows and pages to their holders when `replicas` is set and the membership changes. First each owner copies, by
 * writing its rows again under their write locks. Once ownership has settled, each node sheds what it no longer holds.
 * It works a page of the table at a time, and its place travels in the heartbeat, so it resumes after a restart.
 */
export class Handover {
	progress: HandoverProgress;
	readonly #context: Context;
	readonly #writer: Writer;
	readonly #cluster: ClusterStore;

	constructor(context: Context, writer: Writer, cluster: ClusterStore, progress: HandoverProgress) {
		this.#context = context;
		this.#writer = writer;
		this.#cluster = cluster;
		this.progress = progress;
	}

	/** Resolves to the number of rows that it moved, or to undefined if there is nothing to do. */
	async step({ owners, target, isCaughtUp, isSettled }: Goal): Promise<number | undefined> {
		const { copied, shed } = this.progress;
		if (!satisfies(shed, target)) this.progress = { ...this.progress, mayHoldSurplus: true };
		if (!isCaughtUp) return undefined;
		if (!satisfies(copied, target)) {
			// A node that owns nothing has nothing to copy. Its peers copy the rows that it is about to own.
			if (owners.includes(this.#context.node))
				return this.#walk('copied', owners, target, (page) => this.#copy(page, owners, target));
			this.progress = { ...this.progress, copied: target };
			return 0;
		}
		if (!this.progress.mayHoldSurplus || !isSettled || !isSameList(owners, target.nodes)) return undefined;
		return this.#walk('shed', owners, target, (page) => this.#shed(page, target));
	}

	async #walk(
		stage: 'copied' | 'shed',
		owners: string[],
		target: Placement,
		move: (page: Page) => Promise<number>,
	): Promise<number> {
		const { store, memory } = this.#context;
		const job = JSON.stringify([stage, owners, target]);
		const { cursor, ...done } = this.progress;
		for await (const page of store.schedule.scanRows(memory.sizes.batch, cursor?.job === job ? cursor.after : '')) {
			const moved = await move(page);
			this.progress = { ...done, cursor: { job, after: page[page.length - 1][0] } };
			return moved;
		}
		this.progress = { ...done, [stage]: target, mayHoldSurplus: stage === 'copied' };
		return 0;
	}

	async #copy(page: Page, owners: string[], target: Placement): Promise<number> {
		const { node } = this.#context;
		const keys = page
			.map(([key]) => key)
			.filter((key) => {
				if (rankNodes(key, owners)[0] !== node) return false;
				const before = holdersOf(key, this.progress.copied);
				return holdersOf(key, target).some((holder) => holder !== node && !before.includes(holder));
			});
		await this.#writer.write(
			keys.map((key): Write => ({
				key,
				prepare: () => this.#cluster.copyPage(key),
				change: (row) => normalizeRow(key, row),
			})),
		);
		return keys.length;
	}

	/** A row's owner is offered it first, so that no row is lost that only this node had. */
	async #shed(page: Page, target: Placement): Promise<number> {
		const { node } = this.#context;
		const offers = new Map<string, Row[]>();
		const surplus: string[] = [];
		for (const [key, stored] of page) {
			const row = normalizeRow(key, stored);
			const holders = holdersOf(key, target);
			const [owner] = holders;
			if (row === undefined || owner === node) continue;
			if (!holders.includes(node)) surplus.push(key);
			else if (holdersOf(key, this.progress.shed).includes(owner)) continue;
			if (!offers.get(owner)?.push(row)) offers.set(owner, [row]);
		}
		await Promise.all([...offers].map(([owner, rows]) => this.#context.peers!.offerRows(owner, rows)));
		await this.#cluster.spread.evict(surplus);
		return [...offers.values()].flat().length;
	}
}

/** The other end of `offerRows`. A row that the owner has deleted stays deleted. */
export function takeOfferedRows(writer: Writer, cluster: ClusterStore, rows: readonly Row[]): Promise<void> {
	const unknown = rows.filter(({ cacheKey }) => !cluster.hasEverStored(cacheKey));
	return writer.write(
		unknown.map((row): Write => ({ key: row.cacheKey, change: (stored) => (stored ? undefined : row) })),
	);
}
