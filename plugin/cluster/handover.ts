import { groupBy } from '../../protocol/batches.ts';
import { Unavailable } from '../../protocol/errors.ts';
import {
	areEverywhere,
	holdersOf,
	isSameList,
	isSamePlacement,
	nodesToFill,
	rankNodes,
	type Placement,
} from '../domain/ownership.ts';
import { normalizeRow, type Row, type StoredRow } from '../domain/row.ts';
import { isBehind, type Versions } from '../domain/versions.ts';
import { pacer } from '../ports/clock.ts';
import type { ClusterStore, HandoverProgress } from '../ports/cluster-store.ts';
import type { Context } from '../sync/context.ts';
import { askPeer } from './row-calls.ts';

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
const CONFIRM_TIMEOUT_MS = 3000;

type Stage = 'copied' | 'shed';
type Page = [key: string, row: StoredRow][];
type VersionsByKey = Map<string, Versions>;

/**
 * Moves rows and pages to their holders when the membership changes. First each owner asks the holders for their versions
 * and sends each row and page that one lacks. Once ownership has settled, each node sheds what it no
 * longer holds. It works a page of the table at a time, and its place travels in the heartbeat, so it resumes after a restart.
 */
export class Handover {
	progress: HandoverProgress;
	readonly #context: Context;
	readonly #cluster: ClusterStore;

	constructor(context: Context, cluster: ClusterStore, progress: HandoverProgress) {
		this.#context = context;
		this.#cluster = cluster;
		this.progress = progress;
	}

	/** A silent node misses writes, so it must be compared with again, however soon it returns. */
	forgetCopiesOn(silent: readonly string[]): void {
		const { copied } = this.progress;
		const nodes = copied.nodes.filter((node) => !silent.includes(node));
		if (nodes.length === copied.nodes.length) return;
		// Unless every node has every row, those that remain have yet to be sent the silent node's share.
		this.progress = { ...this.progress, copied: { nodes, replicas: copied.replicas === null ? null : 0 } };
	}

	/** Resolves to the number of rows that it moved, or to undefined if there is nothing to do. */
	async step({ owners, target, isCaughtUp, isSettled }: Goal): Promise<number | undefined> {
		const { copied, shed } = this.progress;
		if (!isSamePlacement(shed, target) && !areEverywhere(shed, target))
			this.progress = { ...this.progress, mayHoldSurplus: true };
		if (!isCaughtUp) return undefined;
		if (!isSamePlacement(copied, target)) {
			const hasRowsToCopy = owners.includes(this.#context.node) && nodesToFill(copied, target).length > 0;
			if (!hasRowsToCopy) return this.#finish('copied', target);
			return this.#walk('copied', owners, target, (page) => this.#copy(page, owners, target));
		}
		if (this.progress.mayHoldSurplus && isSettled && isSameList(owners, target.nodes))
			return this.#walk('shed', owners, target, (page) => this.#shed(page, target));
		// A shed that waits keeps its place. A copy that was called off must start again, for its rows may change meanwhile.
		if (!this.progress.mayHoldSurplus || this.progress.cursor?.job !== jobOf('shed', owners, target))
			this.progress = { ...this.progress, cursor: undefined };
		return undefined;
	}

	async #walk(
		stage: Stage,
		owners: string[],
		target: Placement,
		move: (page: Page) => Promise<number>,
	): Promise<number> {
		const { store } = this.#context;
		const job = jobOf(stage, owners, target);
		const { cursor } = this.progress;
		for await (const page of store.schedule.scanRows(PAGE_ROWS, cursor?.job === job ? cursor.after : '')) {
			const moved = await move(page);
			this.progress = { ...this.progress, cursor: { job, after: page[page.length - 1][0] } };
			return moved;
		}
		if (stage === 'shed') await this.#shedPagesWithoutRow(target);
		return this.#finish(stage, target);
	}

	#finish(stage: Stage, target: Placement): number {
		const mayHoldSurplus = stage === 'copied' && !areEverywhere(this.progress.shed, target);
		this.progress = { ...this.progress, [stage]: target, mayHoldSurplus, cursor: undefined };
		return 0;
	}

	/**
	 * A copy counts once its holder has confirmed it. Harper can drop a write to a node that has only just joined, and its
	 * base copy brings a node the barriers before the rows, which may then raise no event.
	 */
	async #copy(page: Page, owners: string[], target: Placement): Promise<number> {
		const { node } = this.#context;
		const isOurs = (key: string, among = owners): boolean => rankNodes(key, among)[0] === node;
		const wanted: VersionsByKey = new Map();
		for (const [key] of page.filter((entry) => normalizeRow(...entry))) {
			// When a partition heals, rows change owner before they are copied, and we may have the only copy of their last write.
			if (!isOurs(key) && !isOurs(key, this.progress.copied.nodes)) continue;
			const [rowVersion, pageVersion, digest] = this.#cluster.versionsOf(key);
			wanted.set(key, [rowVersion, isOurs(key) ? pageVersion : 0, digest]);
		}
		// Rows that are stored everywhere are on their way already.
		const timeoutMs = areEverywhere(this.progress.copied, target) ? CONFIRM_TIMEOUT_MS : 0;
		const lacking = await this.#lackingAfter(timeoutMs, wanted, target);
		const keys = [...lacking.keys()];
		await this.#withHolders(keys, target, (peer, held) => {
			// Rows keep their versions. A fresh write would undo a later one from the other side of a partition.
			const rowsToMerge = held.flatMap((key) => this.#cluster.versionedRow(key) ?? []);
			return askPeer(this.#context, peer, { rowsToMerge });
		});
		const ours = keys.filter((key) => isOurs(key));
		await this.#context.writer.underLocks(ours, (key) => this.#cluster.copyPage(key));
		const { size } = await this.#lackingAfter(CONFIRM_TIMEOUT_MS, lacking, target);
		if (size > 0) throw new Unavailable(`${size} rows have not reached their holders yet`);
		return lacking.size;
	}

	/** Those of which some holder still has neither our copy nor one that wins over it. */
	async #lackingAfter(timeoutMs: number, wanted: VersionsByKey, target: Placement): Promise<VersionsByKey> {
		const { clock } = this.#context;
		const startedAt = clock.monotonic();
		const lacking: VersionsByKey = new Map();
		await this.#withHolders([...wanted.keys()], target, async (peer, keys) => {
			const { versions } = await askPeer(this.#context, peer, { versionsOf: keys });
			for (const [index, theirs] of versions.entries()) {
				const [row, page, digest] = wanted.get(keys[index])!;
				if (!isBehind(theirs, [row, page, digest])) continue;
				// A page that has been removed since will never get there.
				const ours: Versions = [row, Math.min(page, this.#cluster.versionsOf(keys[index])[1]), digest];
				if (isBehind(theirs, ours)) lacking.set(keys[index], ours);
			}
		});
		if (lacking.size === 0 || clock.monotonic() - startedAt >= timeoutMs) return lacking;
		await clock.sleep(CONFIRM_GAP_MS);
		return this.#lackingAfter(startedAt + timeoutMs - clock.monotonic(), lacking, target);
	}

	/** Calls `work` for each peer that is to be filled, with those of the keys that it holds. */
	async #withHolders(
		keys: string[],
		target: Placement,
		work: (peer: string, held: string[]) => Promise<unknown>,
	): Promise<void> {
		const holders = keys.map((key) => holdersOf(key, target));
		const visit = (peer: string): unknown => {
			const held = keys.filter((_, index) => holders[index].includes(peer));
			return peer !== this.#context.node && held.length > 0 && work(peer, held);
		};
		await Promise.all(nodesToFill(this.progress.copied, target).map(visit));
	}

	/** A row's owner is offered it first, so that no row is lost that only this node had. */
	async #shed(page: Page, target: Placement): Promise<number> {
		const { node } = this.#context;
		const rows = page.flatMap((entry) => normalizeRow(...entry) ?? []);
		const ownerOf = ({ cacheKey }: Row): string => holdersOf(cacheKey, target)[0];
		const isSurplus = ({ cacheKey }: Row): boolean => !holdersOf(cacheKey, target).includes(node);
		const hasNewOwner = (row: Row): boolean => !holdersOf(row.cacheKey, this.progress.shed).includes(ownerOf(row));
		const offered = rows
			.filter((row) => ownerOf(row) !== node && (isSurplus(row) || hasNewOwner(row)))
			// A scan also finds placeholders, which have no version of their own.
			.filter(({ cacheKey }) => this.#cluster.versionsOf(cacheKey)[0] > 0);
		const offers = [...groupBy(offered, ownerOf)];
		await Promise.all(offers.map(([owner, offeredRows]) => askPeer(this.#context, owner, { offeredRows })));
		await this.#cluster.evict(rows.filter(isSurplus).map(({ cacheKey }) => cacheKey));
		return offered.length;
	}

	/** Replication can bring back a page that was shed, but not its row. No later render would replace that page. */
	async #shedPagesWithoutRow(target: Placement): Promise<void> {
		const { store, node, clock } = this.#context;
		const pace = pacer(clock);
		for await (const keys of store.pages.scanKeys(PAGE_ROWS)) {
			const surplus = keys.filter((key) => !holdersOf(key, target).includes(node));
			const rows = await store.schedule.read(surplus);
			await this.#cluster.evict(surplus.filter((_, index) => rows[index] === undefined));
			await pace();
		}
	}
}

function jobOf(stage: Stage, owners: string[], target: Placement): string {
	return JSON.stringify([stage, owners, target]);
}
