/** The rules of membership, as a function of what a node has heard. */
import { isSamePlacement, type ClusterView, type Placement } from '../domain/ownership.ts';
import type { FleetNode, NodeState } from '../../protocol/cluster.ts';
import type { Peer } from './peer-list.ts';

export interface Membership {
	view: Pick<ClusterView, 'self' | 'state' | 'incarnation' | 'owners'>;
	peers: readonly Peer[];
	/** The nodes that Harper replicates with. */
	named: readonly string[];
	replicas: number | null;
	isDrainAsked: boolean;
	/** Where this node has copied its rows to. */
	copied: Placement;
	/** Peers are expected, and Harper has not named one yet. */
	isAwaitingPeers: boolean;
}

export interface Decision {
	state: NodeState;
	owners: string[];
	/** Where the rows are to be once every join and drain under way is over. */
	target: Placement;
	placements: Placement[];
	yieldsTo: Record<string, number>;
}

export function isOwning(state: FleetNode['state'] | undefined): boolean {
	return state === 'live' || state === 'draining';
}

function isStaying(state: NodeState | undefined): boolean {
	return state === 'live' || state === 'joining';
}

/**
 * Two nodes never grant the same row while they can hear each other, because a node starts to grant only once every
 * living peer has announced that it leaves that node the rows that it wins, and the node leaves each peer its own.
 */
export function decide(membership: Membership): Decision {
	const { view, peers, named, replicas, isDrainAsked } = membership;
	const { self } = view;
	const alive = peers.filter(({ isSilent }) => !isSilent);
	const placementOf = (state: NodeState, others: readonly Peer[]): Placement => {
		const staying = others.filter(({ heartbeat }) => isStaying(heartbeat?.state)).map(({ name }) => name);
		return { nodes: [...staying, ...(isStaying(state) ? [self] : [])].toSorted(), replicas };
	};
	const target = placementOf(view.state, alive);
	// Ownership moves only after the rows have, so a new owner never misses a row that it should grant.
	const areRowsInPlace =
		(view.state === 'drained' || isSamePlacement(membership.copied, target)) &&
		alive.every(
			({ heartbeat }) =>
				!heartbeat || heartbeat.state === 'drained' || isSamePlacement(heartbeat.handover.copied, target),
		);

	const peerOwners = alive.filter(({ name, heartbeat, isCaughtUp }) => {
		const wasOwner = view.owners.includes(name);
		if (heartbeat?.state === 'drained') return wasOwner && !isCaughtUp;
		if (heartbeat?.state === 'joining') return wasOwner || areRowsInPlace;
		return heartbeat !== undefined;
	});

	let { state } = view;
	const hasSuccessor = alive.some(({ heartbeat }) => heartbeat?.state === 'live');
	if (state === 'joining' && mayStart(membership, alive, peerOwners)) state = 'live';
	else if (state === 'live' && isDrainAsked && hasSuccessor) state = 'draining';
	else if (state === 'draining' && !(isDrainAsked && hasSuccessor)) state = 'live';
	else if (state === 'draining' && areRowsInPlace) state = 'drained';
	else if (state === 'drained' && !isDrainAsked) state = 'joining';

	const owners = [...peerOwners.map(({ name }) => name), ...(isOwning(state) ? [self] : [])].toSorted();
	// A silent node goes on being sent its rows, so that replication brings it up to date when it returns.
	const expected = peers.filter(({ name, isSilent }) => !isSilent || named.includes(name));
	const newTarget = placementOf(state, alive);
	return {
		state,
		owners,
		target: newTarget,
		placements: [{ nodes: owners, replicas }, newTarget, placementOf(state, expected)],
		yieldsTo: Object.fromEntries(peerOwners.map(({ name, heartbeat }) => [name, heartbeat!.incarnation])),
	};
}

function mayStart({ view, isAwaitingPeers }: Membership, alive: readonly Peer[], peerOwners: readonly Peer[]): boolean {
	const hasAnnouncedUs = (peer: Peer): boolean =>
		peer.isCaughtUp &&
		peer.heartbeat!.yieldsTo[view.self] === view.incarnation &&
		(peerOwners.includes(peer) || peer.heartbeat!.state === 'drained');
	return !isAwaitingPeers && alive.every(hasAnnouncedUs);
}
