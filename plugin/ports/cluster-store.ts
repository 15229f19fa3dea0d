/** What a cluster asks of storage. Harper's replication carries all of it. */
import type { NodeState } from '../../protocol/cluster.ts';
import type { Placement } from '../domain/ownership.ts';
import type { Versions } from '../domain/versions.ts';

/** A node's part in the limits of one host. */
export interface HostClaim {
	/** It has rows of the host to grant. */
	wants: boolean;
	/** The most leases, and grants in a second, that it may be using. */
	leases: number;
	rate: number;
}

/** How far a node has come in moving rows to their holders. */
export interface HandoverProgress {
	/** The rows that it owns have been copied to their holders under this. With 0 replicas, no copy can be relied on. */
	copied: Placement;
	/** It has given up the rows that it does not hold under this. */
	shed: Placement;
	/** A restart, or another placement in force if only for a moment, may have left copies here. */
	mayHoldSurplus?: boolean;
	/** The job under way, and the last key that it has dealt with. */
	cursor?: { job: string; after: string };
}

/** A node's ownership announcement. Peers may act on it once their copy of the schedule has the barrier of this revision. */
export interface Announcement {
	revision: number;
	state: NodeState;
	incarnation: number;
	/** The peers to which it leaves the rows that they win, each with its incarnation. */
	yieldsTo: Record<string, number>;
}

export interface Heartbeat extends Announcement {
	node: string;
	sequence: number;
	/** The last sequence that it has read of each peer. Unless the peer is silent, it has acted on it. */
	heard: Record<string, number>;
	/** Decides who gets the slots of a limit that do not divide evenly. */
	turn: number;
	claims: Record<string, HostClaim>;
	/** The wall time until which each held host is to be left alone. */
	holds: Record<string, number>;
	handover: HandoverProgress;
	summary: { status: string; due: number; leased: number };
}

/** `head` travels as JSON. */
export interface RpcPayload {
	head: object;
	body: Uint8Array;
}

/** A call to a peer, or the answer to one. */
export interface RpcMessage extends RpcPayload {
	id: string;
	to: string;
	from: string;
	isAnswer: boolean;
	/** The wall time after which nobody is waiting for it. */
	expiresAt: number;
}

export type Excerpted = 'pauses' | 'schedule' | 'pages';

export interface VersionedRecord {
	key: string;
	version: number;
	/** Null once it has been deleted. */
	value: object | null;
}

/** A stretch of a table: every record of the pauses, and only the deleted ones of the others. */
export interface Excerpt {
	records: VersionedRecord[];
	/** The key to go on after, or null at the table's end. */
	next: string | null;
}

export interface ClusterStore {
	/** The nodes that Harper replicates with. Undefined if there are none and none are expected. */
	peers(): string[] | undefined;
	readHeartbeats(): Promise<Heartbeat[]>;
	writeHeartbeat(heartbeat: Heartbeat): Promise<void>;
	/** A barrier travels with the schedule, so whoever sees it has every schedule write that its node made before. */
	readBarriers(): Promise<Map<string, number>>;
	writeBarrier(node: string, revision: number): Promise<void>;
	send(message: RpcMessage): Promise<void>;
	/** Messages may repeat, may be missed, and may be for other nodes. No more will come after `onBroken`. */
	listen(onMessage: (message: RpcMessage) => void, onBroken: (cause: unknown) => void): Promise<unknown>;
	versionsOf(key: string): Versions;
	/** Undefined if this node does not store the row. */
	versionedRow(key: string): VersionedRecord | undefined;
	excerpt(table: Excerpted, after: string): Excerpt;
	/** Stores those that win over this node's own, and resolves to how many did. */
	merge(table: Excerpted, records: readonly VersionedRecord[]): Promise<number>;
	/** Drops this node's copies of these rows and their pages, and tells no peer. */
	evict(keys: readonly string[]): Promise<void>;
	/** From now on, writes of rows and pages go only to the nodes that this names; undefined means all. */
	place(residency: (key: string) => string[] | undefined): void;
	/** Writes a stored page again, which sends it to its present holders. */
	copyPage(key: string): Promise<void>;
}
