import { serveCommand } from '../cluster/commands.ts';
import { Member } from '../cluster/member.ts';
import { answerRowCall } from '../cluster/row-calls.ts';
import { PeerRpc, type PeerRpcSetup } from '../cluster/peer-rpc.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { Options } from '../../protocol/options.ts';
import { drawToken } from '../domain/job-id.ts';
import { residencyOf, type ClusterView } from '../domain/ownership.ts';
import type { Pass } from './maintenance.ts';
import type { Context } from '../sync/context.ts';
import type { Scheduler } from './scheduler.ts';
import type { ClusterStore, RpcPayload } from '../ports/cluster-store.ts';

const DISCOVERY_GAP_MS = 250;

/** Joins one thread's scheduler to its peers. Until there are any, it listens to nothing and writes nothing. */
export class Clustering {
	readonly #rpc: PeerRpc;
	readonly #cluster: ClusterStore;
	readonly #whenReady: () => Promise<Context>;
	#scheduler: Scheduler | undefined;
	#isPlacing = false;

	constructor(setup: Omit<PeerRpcSetup, 'isHeard' | 'handler'>, whenReady: () => Promise<Context>) {
		this.#cluster = setup.cluster;
		this.#whenReady = whenReady;
		this.#rpc = new PeerRpc({
			...setup,
			isHeard: (peer) => this.#view?.fleet.some(({ hostname, isSuspect }) => hostname === peer && !isSuspect) ?? false,
			handler: () => (this.#scheduler?.isLeader ? (call): Promise<RpcPayload> => this.#answer(call) : undefined),
		});
	}

	/** To be called on every thread, several times a second. */
	tick(scheduler: Scheduler): void {
		const { memory, options, log } = scheduler.context;
		this.#scheduler = scheduler;
		if (!memory.cluster.isClustered) return;
		this.#rpc.open().catch((error: unknown) => log.warn('cannot listen to peers', messageOf(error)));
		this.place(options());
	}

	/** To be called as the plugin loads. Until then, Harper sends placeholders to the peers that do not hold a row. */
	place({ replicas }: Options): void {
		// Left alone, a table keeps whatever residency the host application gave it.
		if (this.#isPlacing || replicas === null) return;
		this.#isPlacing = true;
		this.#cluster.place((key) => residencyOf(key, this.#view?.placements ?? []));
	}

	/** On a single node these only poll for a peer. The first look comes before any grant, since a joining node owns nothing. */
	services(context: Context, signal: AbortSignal): Record<string, Pass> {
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
				member ??= await Member.open(context, this.#cluster);
				return member.exchangeHeartbeats();
			},
			ownership: async () => member?.updateOwnership(signal) ?? DISCOVERY_GAP_MS,
			handover: async () => member?.moveRows() ?? DISCOVERY_GAP_MS,
		};
	}

	call(node: string, payload: RpcPayload): Promise<RpcPayload> {
		return this.#rpc.call(node, payload);
	}

	get #view(): ClusterView | undefined {
		const memory = this.#scheduler?.context.memory;
		return memory && !memory.isAbandoned ? memory.cluster.view : undefined;
	}

	async #answer(call: RpcPayload): Promise<RpcPayload> {
		const { context } = this.#scheduler!;
		const head = await answerRowCall(context, this.#cluster, call.head);
		return head ? { head, body: new Uint8Array() } : serveCommand(call, context, this.#whenReady);
	}
}
