import { Unavailable } from '../core/errors.ts';
import { holdersOf, isSameList, rankNodes, satisfies, type Placement } from '../core/ownership.ts';
import { normalizeRow, type Row, type StoredRow } from '../core/row.ts';
import type { ClusterStore, HandoverProgress, Versions } from '../store/cluster-store.ts';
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

const PAGE_ROWS = 1000;
const CONFIRM_GAP_MS = 100;
/** After this the step fails, and is begun again. */
const CONFIRM_PATIENCE_MS = 3000;

type Page = [key: string, row: StoredRow][];

/**
 * Moves rows and pages to their holders when `replicas` is set and the membership changes. First each owner copies, by
 * writing its rows again under their write locks, and a node that is joining drops the rows that their owners have
 * removed. Once ownership has settled, each node sheds what it no longer holds.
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
			const isOwner = owners.includes(this.#context.node);
			return this.#walk('copied', owners, target, (page) =>
				isOwner ? this.#copy(page, owners, target) : this.#vet(page, owners),
			);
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
		const { store } = this.#context;
		const job = JSON.stringify([stage, owners, target]);
		const { cursor, ...done } = this.progress;
		for await (const page of store.schedule.scanRows(PAGE_ROWS, cursor?.job === job ? cursor.after : '')) {
			const moved = await move(page);
			this.progress = { ...done, cursor: { job, after: page[page.length - 1][0] } };
			return moved;
		}
		this.progress = { ...done, [stage]: target, mayHoldSurplus: stage === 'copied' };
		return 0;
	}

	/** Harper can drop a write to a node that has only just joined, so a copy counts once its holder has confirmed it. */
	async #copy(page: Page, owners: string[], target: Placement): Promise<number> {
		const { node, clock } = this.#context;
		const ours = page.filter(([key, row]) => rankNodes(key, owners)[0] === node && normalizeRow(key, row));
		const wanted = new Map(ours.map(([key]) => [key, this.#cluster.versionsOf(key)]));
		const lacking = await this.#stillLacking(wanted, target);
		await this.#writer.write(
			[...lacking.keys()].map((key): Write => ({
				key,
				prepare: () => this.#cluster.copyPage(key),
				change: (row) => normalizeRow(key, row),
			})),
		);
		const deadline = clock.steady() + CONFIRM_PATIENCE_MS;
		for (let left = lacking; left.size > 0; left = await this.#stillLacking(left, target)) {
			if (clock.steady() > deadline) throw new Unavailable(`${left.size} rows have not reached their holders yet`);
			await clock.sleep(CONFIRM_GAP_MS);
		}
		return lacking.size;
	}

	/** Harper may bring a returning node up to date without its deletes, which would bring removed pages back. */
	async #vet(page: Page, owners: string[]): Promise<number> {
		const ownerOf = new Map(page.map(([key]) => [key, rankNodes(key, owners)[0]]));
		const ask = async (owner: string): Promise<void> => {
			const keys = [...ownerOf.keys()].filter((key) => ownerOf.get(key) === owner);
			const theirs = keys.length > 0 ? await this.#context.peers!.versionsAt(owner, keys) : [];
			const isRemoved = (key: string, index: number): boolean =>
				theirs[index][2] && theirs[index][0] > this.#cluster.versionsOf(key)[0];
			await this.#cluster.spread.evict(keys.filter(isRemoved));
		};
		await Promise.all(owners.map(ask));
		return 0;
	}

	/** Those that some holder has no such version of, nor a later one. */
	async #stillLacking(wanted: Map<string, Versions>, target: Placement): Promise<Map<string, Versions>> {
		const { node, peers } = this.#context;
		const holders = new Map([...wanted.keys()].map((key) => [key, holdersOf(key, target)]));
		const lacking = new Map<string, Versions>();
		const ask = async (peer: string): Promise<void> => {
			const keys = [...wanted.keys()].filter((key) => holders.get(key)!.includes(peer));
			if (peer === node || keys.length === 0) return;
			for (const [index, [row, page]] of (await peers!.versionsAt(peer, keys)).entries()) {
				const ours = wanted.get(keys[index])!;
				if (row < ours[0] || page < ours[1]) lacking.set(keys[index], ours);
			}
		};
		await Promise.all(target.nodes.map(ask));
		return lacking;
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
	const unknown = rows.filter(({ cacheKey }) => cluster.versionsOf(cacheKey)[0] === 0);
	return writer.write(
		unknown.map((row): Write => ({ key: row.cacheKey, change: (stored) => (stored ? undefined : row) })),
	);
}
