import { isDeepStrictEqual } from 'node:util';
import { drawToken } from '../domain/job-id.ts';
import { isSameList, isSamePlacement, type ClusterView } from '../domain/ownership.ts';
import type { FleetNode } from '../../protocol/cluster.ts';
import { pacer } from '../ports/clock.ts';
import type { Announcement, ClusterStore, Heartbeat } from '../ports/cluster-store.ts';
import type { Context } from '../sync/context.ts';
import { CatchUp } from './catch-up.ts';
import { decide, isOwning, type Decision } from './decision.ts';
import { Handover, type Goal } from './handover.ts';
import { PeerList, type Peer } from './peer-list.ts';
import { LimitShares } from './limit-shares.ts';
import { adoptLeases, endOvertakenLeases } from './takeover.ts';

const TICK_MS = 100;
const HEARTBEATS_PER_TIMEOUT = 10;
/** A barrier is repeated because a peer that missed it would wait for ever. */
const BARRIERS_PER_TIMEOUT = 5;
/** The sequence jumps at a start, because a crash may have lost our own copy of heartbeats that peers did get. */
const SEQUENCE_LEAP = 1000;
/** How many `nodeTimeout`s a node waits for Harper to name its first peer. */
const PEERLESS_TIMEOUTS = 6;

/** This node's part in a cluster. The leader thread runs each of its three public methods in a loop. */
export class Member {
	readonly #context: Context;
	readonly #cluster: ClusterStore;
	readonly #peers: PeerList;
	readonly #shares: LimitShares;
	readonly #catchUp: CatchUp;
	readonly #handover: Handover;
	readonly #startedAt: number;
	/** The peers that Harper named when `#peers` was last updated. */
	#named: readonly string[] = [];
	#announcement: Announcement | undefined;
	#goal: Goal | undefined;
	#hasUnownedRows = true;
	/** The part of the last heartbeat that peers must hear of at once when it changes. */
	#lastUrgentFields: unknown;
	#sentAt = -Infinity;
	#barrierWrittenAt = Infinity;
	#sequence: number;

	static async open(context: Context, cluster: ClusterStore): Promise<Member> {
		const last = (await cluster.readHeartbeats()).find(({ node }) => node === context.node);
		const member = new Member(context, cluster, last);
		await member.#readPeers();
		return member;
	}

	private constructor(context: Context, cluster: ClusterStore, last: Heartbeat | undefined) {
		const { state, owners, fleet } = context.memory.cluster.view!;
		const alone = { nodes: [context.node], replicas: context.options().replicas };
		// On catching up, Harper may send a node rows that it does not hold.
		const progress = { copied: alone, shed: alone, ...last?.handover, mayHoldSurplus: alone.replicas !== null };
		// Peers hand nothing over until we say that we have copied, which comes after the catch-up.
		if (state === 'joining') progress.copied = { ...alone, nodes: [] };
		this.#context = context;
		this.#cluster = cluster;
		this.#catchUp = new CatchUp(context, cluster);
		this.#handover = new Handover(context, cluster, progress);
		this.#sequence = (last?.sequence ?? 0) + SEQUENCE_LEAP;
		this.#peers = new PeerList(context.clock, isOwning(state) && fleet.length > 0 ? owners : undefined);
		this.#shares = new LimitShares(context);
		this.#startedAt = context.clock.monotonic();
	}

	/** Reads the peers' heartbeats, divides host limits with them, and writes our own heartbeat. */
	async exchangeHeartbeats(): Promise<number> {
		const { memory, clock, node, options } = this.#context;
		await this.#readPeers();
		if (!this.#announcement) return TICK_MS;
		const { owners } = memory.cluster.view!;
		// A silent peer's claims stand until its leases have been adopted.
		const peers = this.#peers.all.filter(({ name, isSilent }) => !isSilent || owners.includes(name));
		const heartbeats = peers.flatMap(({ heartbeat }) => heartbeat ?? []);
		const { status, due, leased } = memory.stats.status();
		const heartbeat: Heartbeat = {
			node,
			...this.#announcement,
			...this.#shares.settle(heartbeats),
			turn: this.#shares.turn,
			sequence: this.#sequence + 1,
			heard: this.#peers.echoes,
			handover: this.#handover.progress,
			summary: { status, due, leased },
		};
		const isDue = clock.monotonic() - this.#sentAt >= options().nodeTimeout / HEARTBEATS_PER_TIMEOUT;
		const urgentFields = [
			heartbeat.revision,
			heartbeat.holds,
			heartbeat.claims,
			heartbeats.map(({ claims }) => claims),
		];
		if (isDue || !isDeepStrictEqual(urgentFields, this.#lastUrgentFields)) {
			this.#sequence++;
			this.#shares.recordSent(heartbeat);
			await this.#cluster.writeHeartbeat(heartbeat);
			[this.#lastUrgentFields, this.#sentAt] = [urgentFields, clock.monotonic()];
		}
		memory.cluster.update({ fleet: this.#describeFleet(heartbeat) });
		return TICK_MS;
	}

	/** Decides which rows this node owns, and brings memory in line before it announces that. */
	async updateOwnership(signal?: AbortSignal): Promise<number> {
		const { memory, clock, options, random } = this.#context;
		if (!memory.leases.areRestored) return TICK_MS;
		const view = memory.cluster.view!;
		const { replicas, nodeTimeout } = options();
		const peers = this.#peers.all;
		const decision = decide({
			view,
			peers,
			named: this.#named,
			replicas,
			isDrainAsked: memory.cluster.isDrainRequested,
			copied: this.#handover.progress.copied,
			isAwaitingPeers: peers.length === 0 && clock.monotonic() - this.#startedAt < PEERLESS_TIMEOUTS * nodeTimeout,
		});
		const { state, owners, target, placements, yieldsTo } = decision;
		const incarnation = state === 'joining' && view.state !== 'joining' ? drawToken(random) : view.incarnation;
		const isAgreed = this.#peers.alive.every((peer) => agreesOnOwners(peer, owners));
		const hasMoved = !isSameList(owners, view.owners);
		const isHandingOver = hasMoved || !isAgreed;
		if (hasMoved) await this.#gainRows(view, decision);
		signal?.throwIfAborted();
		memory.cluster.update({ state, incarnation, owners, placements, isHandingOver }, hasMoved && isOwning(state));
		const isCopied = this.#peers.alive.every(
			({ heartbeat }) => heartbeat && isSamePlacement(heartbeat.handover.copied, target),
		);
		// A peer that is back from a partition makes a new announcement, and so a new barrier, once it hears us.
		const isCaughtUp = this.#peers.alive.every(
			(peer) =>
				!isOwning(state) ||
				!isOwning(peer.heartbeat?.state) ||
				(peer.isCaughtUp && view.self in peer.heartbeat!.yieldsTo),
		);
		this.#handover.forgetCopiesOn(peers.filter(({ isSilent }) => isSilent).map(({ name }) => name));
		this.#goal = { owners, target, isCaughtUp, isSettled: !isHandingOver && isCopied };

		const announcement = { state, incarnation, yieldsTo };
		this.#hasUnownedRows ||= hasMoved;
		if (!isDeepStrictEqual({ ...announcement, revision: this.#announcement?.revision }, this.#announcement)) {
			await this.#announce({ ...announcement, revision: drawToken(random) }, signal);
		} else if (this.#hasUnownedRows && isAgreed) {
			await memory.rows.dropUnowned(true, pacer(clock));
			this.#hasUnownedRows = false;
		} else if (clock.monotonic() - this.#barrierWrittenAt >= nodeTimeout / BARRIERS_PER_TIMEOUT) {
			await this.#writeBarrier(this.#announcement!);
		}
		return TICK_MS;
	}

	/** Catches up with the peers, and then moves stored rows to their holders, no faster than `handoverRate`. */
	async moveRows(): Promise<number> {
		if (!this.#goal) return TICK_MS;
		const { owners, target } = this.#goal;
		// A node that joins becomes an owner only after we have copied to it.
		const { copied } = this.#handover.progress;
		const reconnected = owners.filter((owner) => target.nodes.includes(owner) && !copied.nodes.includes(owner));
		const moved = (await this.#catchUp.step(owners, reconnected)) ?? (await this.#handover.step(this.#goal));
		return moved === undefined ? TICK_MS : (moved / this.#context.options().handoverRate) * 1000;
	}

	async #readPeers(): Promise<void> {
		const { node, options } = this.#context;
		const [heartbeats, barriers] = await Promise.all([this.#cluster.readHeartbeats(), this.#cluster.readBarriers()]);
		const theirs = heartbeats.filter((heartbeat) => heartbeat.node !== node);
		this.#named = this.#cluster.peers() ?? [];
		const records = { named: this.#named, heartbeats: theirs, barriers };
		this.#peers.update(records, { node, sequence: this.#sequence }, options().nodeTimeout);
	}

	async #gainRows(before: ClusterView, { state, owners }: Decision): Promise<void> {
		if (!isOwning(state)) return;
		if (!isOwning(before.state)) await endOvertakenLeases(this.#context);
		await adoptLeases(this.#context, this.#peers.all, owners);
	}

	/** A peer that reads this announcement has our leases in the journal, and, once it has the barrier, our results too. */
	async #announce(announcement: Announcement, signal?: AbortSignal): Promise<void> {
		const { memory, clock } = this.#context;
		// Leases stay, and so stay in the journal, until their new owner has had its chance to adopt them.
		await memory.rows.dropUnowned(false, pacer(clock));
		// A peer that has just started may have skipped the journal's older records, so every lease is saved again.
		memory.leases.markAllUnsaved();
		// The flush that is under way may have begun before the last grant.
		const flushes = memory.leases.journalFlushes + 2;
		while (memory.leases.journalFlushes < flushes) {
			await clock.sleep(TICK_MS / 2);
			signal?.throwIfAborted();
		}
		await this.#writeBarrier(announcement);
		this.#announcement = announcement;
	}

	async #writeBarrier({ revision }: Announcement): Promise<void> {
		const { clock, node } = this.#context;
		await this.#cluster.writeBarrier(node, revision);
		this.#barrierWrittenAt = clock.monotonic();
	}

	#describeFleet(own: Heartbeat): FleetNode[] {
		const { memory, clock, node } = this.#context;
		const { owners } = memory.cluster.view!;
		// A peer is shown as silent only once its rows and leases have been taken over.
		const peers = this.#peers.all.map((peer) => ({ ...peer, isSilent: peer.isSilent && !owners.includes(peer.name) }));
		const self = { name: node, heartbeat: own, heardAt: clock.monotonic(), isSuspect: false, isSilent: false };
		return [self, ...peers.filter(({ name, isSilent }) => !isSilent || this.#named.includes(name))]
			.map(({ name, heartbeat, heardAt, isSuspect, isSilent }): FleetNode => ({
				hostname: name,
				state: isSilent ? 'silent' : (heartbeat?.state ?? 'joining'),
				...(heartbeat?.summary ?? { status: 'unready', due: 0, leased: 0 }),
				heardAt: heartbeat && Number.isFinite(heardAt) ? Math.round(clock.now() - clock.monotonic() + heardAt) : null,
				isSuspect,
				isCopying: heartbeat?.handover.cursor !== undefined,
			}))
			.toSorted((one, other) => (one.hostname < other.hostname ? -1 : 1));
	}
}

function agreesOnOwners({ name, heartbeat }: Peer, owners: readonly string[]): boolean {
	if (heartbeat === undefined || heartbeat.state === 'joining') return !owners.includes(name);
	return isSameList(
		[...Object.keys(heartbeat.yieldsTo), ...(isOwning(heartbeat.state) ? [name] : [])].toSorted(),
		owners,
	);
}
