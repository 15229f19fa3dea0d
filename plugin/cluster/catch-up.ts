import { rankNodes } from '../domain/ownership.ts';
import type { ClusterStore, Excerpted } from '../ports/cluster-store.ts';
import type { Context } from '../sync/context.ts';
import { askPeer } from './row-calls.ts';

const TABLES: readonly Excerpted[] = ['pauses', 'schedule', 'pages'];
/** Every node gets every pause and delete. A second peer is asked in case the first has only just started too. */
const SOURCE_COUNT = 2;

/**
 * A thread of harperdb 4.7 that is starting can lose its place in a peer's log, and a base copy carries no deletes. Owners
 * send a node the rows that it lacks. This fetches the rest: the pauses, and which rows and pages have been removed.
 */
export class CatchUp {
	readonly #context: Context;
	readonly #cluster: ClusterStore;
	/** Where the next excerpt starts, for each peer that is being read. */
	readonly #cursors = new Map<string, { table: number; after: string }>();
	#isStarting = true;

	constructor(context: Context, cluster: ClusterStore) {
		this.#context = context;
		this.#cluster = cluster;
	}

	/**
	 * At a start it asks any owners, and later only `reconnected`: the owners that were on the other side of a partition.
	 * Resolves to the number of records that it took, or to undefined if there is nothing more to do.
	 */
	async step(owners: readonly string[], reconnected: readonly string[]): Promise<number | undefined> {
		const { node } = this.#context;
		const others = (this.#isStarting ? owners : reconnected).filter((owner) => owner !== node);
		if (others.length === 0) this.#cursors.clear();
		const unread = rankNodes(node, others)
			.slice(0, SOURCE_COUNT)
			.filter((source) => this.#cursors.get(source)?.table !== TABLES.length);
		this.#isStarting &&= unread.length > 0;
		if (unread.length === 0) return undefined;
		const counts = await Promise.all(unread.map((source) => this.#takeExcerpt(source)));
		return counts.reduce((sum, count) => sum + count, 0);
	}

	async #takeExcerpt(source: string): Promise<number> {
		const { table, after } = this.#cursors.get(source) ?? { table: 0, after: '' };
		const { records, next } = await askPeer(this.#context, source, { excerptOf: { table: TABLES[table], after } });
		const taken = await this.#cluster.merge(TABLES[table], records);
		this.#cursors.set(source, next === null ? { table: table + 1, after: '' } : { table, after: next });
		return taken;
	}
}
