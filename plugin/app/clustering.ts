import { serveCommand } from '../cluster/commands.ts';
import { Member } from '../cluster/member.ts';
import { takeOfferedRows } from '../cluster/handover.ts';
import { PeerRpc, type PeerRpcSetup } from '../cluster/peer-rpc.ts';
import { messageOf } from '../../protocol/errors.ts';
import { drawToken } from '../domain/job-id.ts';
import { residencyOf, type ClusterView } from '../domain/ownership.ts';
import type { Row } from '../domain/row.ts';
import type { Versions } from '../domain/versions.ts';
import type { Pass } from './maintenance.ts';
import type { Extension, Scheduler } from './scheduler.ts';
import type { ClusterStore, Excerpt, Excerpted, RpcPayload, VersionedRecord } from '../ports/cluster-store.ts';
import type { Peers } from '../sync/context.ts';

/**
 * The head of a call that moves rows between nodes. A call with none of these fields is a command. Every release must
 * keep these shapes, because an upgraded node cannot rejoin its cluster without them.
 */
interface HandoverCall {
	offeredRows?: Row[];
	rowsToMerge?: VersionedRecord[];
	versionsOf?: string[];
	excerptOf?: { table: Excerpted; after: string };
}

const NOTHING = new Uint8Array();
const DISCOVERY_GAP_MS = 250;

/** Joins one thread's scheduler to its peers. Until there are any, it listens to nothing and writes nothing. */
export class Clustering implements Extension, Peers {
	readonly #rpc: PeerRpc;
	readonly #cluster: ClusterStore;
	readonly #whenReady: () => Promise<Scheduler>;
	#scheduler: Scheduler | undefined;
	#isPlacing = false;

	constructor(setup: Omit<PeerRpcSetup, 'isHeard' | 'handler'>, whenReady: () => Promise<Scheduler>) {
		this.#cluster = setup.cluster;
		this.#whenReady = whenReady;
		this.#rpc = new PeerRpc({
			...setup,
			isHeard: (peer) => this.#view?.fleet.some(({ hostname, isSuspect }) => hostname === peer && !isSuspect) ?? false,
			handler: () => (this.#scheduler?.isLeader ? (call): Promise<RpcPayload> => this.#answer(call) : undefined),
		});
	}

	tick(scheduler: Scheduler): void {
		const { memory, options, log } = scheduler.context;
		this.#scheduler = scheduler;
		if (!memory.cluster.isClustered) return;
		this.#rpc.open().catch((error: unknown) => log.warn('cannot listen to peers', messageOf(error)));
		// Left alone, a table keeps whatever residency the host application gave it.
		if (this.#isPlacing || options().replicas === null) return;
		this.#isPlacing = true;
		this.#cluster.spread.place((key) => residencyOf(key, this.#view?.placements ?? []));
	}

	/** On a single node these only poll for a peer. The first look comes before any grant, since a joining node owns nothing. */
	services({ context, writer }: Scheduler, signal: AbortSignal): Record<string, Pass> {
		const { memory, node, random } = context;
		let member: Member | undefined;
		let hadRows = false;
		const lookForPeers = (): void => {
			if (memory.cluster.isClustered) return;
			if (this.#cluster.peers() === undefined) {
				hadRows = !memory.rows.isEmpty;
				return;
			}
			// A node that was serving its own rows when a peer came goes on serving them. An empty one is the newcomer.
			const start = hadRows ? { state: 'live' as const, owners: [node] } : { state: 'joining' as const, owners: [] };
			const incarnation = drawToken(random);
			memory.cluster.join({ self: node, ...start, incarnation, placements: [], isHandingOver: false, fleet: [] });
		};
		lookForPeers();
		return {
			heartbeat: async (): Promise<number> => {
				lookForPeers();
				if (!memory.cluster.isClustered) return DISCOVERY_GAP_MS;
				member ??= await Member.open(context, writer, this.#cluster);
				return member.exchangeHeartbeats();
			},
			ownership: async () => member?.updateOwnership(signal) ?? DISCOVERY_GAP_MS,
			handover: async () => member?.moveRows() ?? DISCOVERY_GAP_MS,
		};
	}

	call(node: string, payload: RpcPayload): Promise<RpcPayload> {
		return this.#rpc.call(node, payload);
	}

	async offerRows(owner: string, rows: Row[]): Promise<void> {
		await this.#rpc.call(owner, { head: { offeredRows: rows }, body: NOTHING });
	}

	async mergeRowsAt(node: string, records: VersionedRecord[]): Promise<void> {
		await this.#rpc.call(node, { head: { rowsToMerge: records }, body: NOTHING });
	}

	async versionsAt(node: string, keys: string[]): Promise<Versions[]> {
		const { head } = await this.#rpc.call(node, { head: { versionsOf: keys }, body: NOTHING });
		return (head as { versions: Versions[] }).versions;
	}

	async excerptAt(node: string, table: Excerpted, after: string): Promise<Excerpt> {
		const { head } = await this.#rpc.call(node, { head: { excerptOf: { table, after } }, body: NOTHING });
		return head as Excerpt;
	}

	get #view(): ClusterView | undefined {
		const memory = this.#scheduler?.context.memory;
		return memory && !memory.isAbandoned ? memory.cluster.view : undefined;
	}

	async #answer(call: RpcPayload): Promise<RpcPayload> {
		const { offeredRows, rowsToMerge, versionsOf, excerptOf } = call.head as HandoverCall;
		if (excerptOf) return { head: this.#cluster.excerpt(excerptOf.table, excerptOf.after), body: NOTHING };
		if (versionsOf)
			return { head: { versions: versionsOf.map((key) => this.#cluster.versionsOf(key)) }, body: NOTHING };
		if (rowsToMerge) return { head: { taken: await this.#cluster.merge('schedule', rowsToMerge) }, body: NOTHING };
		if (!offeredRows) return serveCommand(call, this.#scheduler!.context, this.#whenReady);
		await takeOfferedRows(this.#scheduler!.writer, this.#cluster, offeredRows);
		return { head: {}, body: NOTHING };
	}
}
