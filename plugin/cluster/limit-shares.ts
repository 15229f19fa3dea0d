import type { Heartbeat, HostClaim } from '../ports/cluster-store.ts';
import type { HostShares, LimitedHost } from '../memory/index.ts';
import type { Context } from '../sync/context.ts';

type Claims = Heartbeat['claims'];

const TURN_MS = 2000;
/** Holds are rounded to this, or one that went back and forth between nodes would grow for ever. */
const SAME_HOLD_MS = 100;
const MAX_UNECHOED = 100;

/**
 * Divides each host's limits among the nodes that have rows for it. Slots that do not divide evenly go round in turns.
 *
 * A node announces a claim, and uses it only once every peer has echoed that heartbeat, and only as far as the peers'
 * own claims leave room. It lowers a claim only after it has stopped using it. So the limit holds at every moment.
 */
export class LimitShares {
	turn = 0;
	readonly #context: Context;
	#turnedAt = -Infinity;
	/** Our claims, from the last heartbeat that every peer has echoed onwards. */
	#announced: { sequence: number; claims: Claims }[] = [];

	constructor(context: Context) {
		this.#context = context;
	}

	recordSent({ sequence, claims }: Heartbeat): void {
		this.#announced = [...this.#announced.slice(-MAX_UNECHOED), { sequence, claims }];
	}

	/** Puts in force what the peers' heartbeats allow, and returns what our next heartbeat must say. */
	settle(peers: readonly Heartbeat[]): Pick<Heartbeat, 'claims' | 'holds'> {
		const { memory, clock, node } = this.#context;
		this.#takeTurns(peers);
		const echoed = Math.min(...peers.map(({ heard }) => heard[node] ?? -1));
		const lastEchoed = this.#announced.findLastIndex(({ sequence }) => sequence <= echoed);
		const isEchoed = lastEchoed !== -1;
		if (isEchoed) this.#announced = this.#announced.slice(lastEchoed);

		this.#applyHolds(peers);
		const claims: [string, HostClaim][] = [];
		const held = memory.hosts.divideLimits((host) => {
			const { shares, claim } = this.#divide(host, peers, isEchoed);
			if (claim.wants || claim.leases + claim.rate > 0) claims.push([host.name, claim]);
			return shares;
		});
		const now = clock.now();
		const holds = held.map(([name, heldMs]) => [name, Math.ceil((now + heldMs) / SAME_HOLD_MS) * SAME_HOLD_MS]);
		return { claims: Object.fromEntries(claims), holds: Object.fromEntries(holds) };
	}

	/** What this node may use of a host's limits now, and what it must go on claiming. */
	#divide(host: LimitedHost, peers: readonly Heartbeat[], isEchoed: boolean): { shares: HostShares; claim: HostClaim } {
		const { node } = this.#context;
		const theirs = peers.flatMap((peer) => {
			const claim = claimIn(peer.claims, host.name);
			return claim ? [{ node: peer.node, ...claim }] : [];
		});
		const wanting = [node, ...theirs.filter((claim) => claim.wants).map((claim) => claim.node)].toSorted();
		const place = (wanting.indexOf(node) + this.turn) % wanting.length;
		const shares = { leases: 0, rate: 0 };
		const claim = { wants: host.hasWork, leases: 0, rate: 0 };
		for (const kind of ['leases', 'rate'] as const) {
			const limit = host.limit[kind];
			if (limit === Infinity) continue;
			const fair = host.hasWork ? Math.floor(limit / wanting.length) + Number(place < limit % wanting.length) : 0;
			const announced = this.#announced.map((past) => claimIn(past.claims, host.name)?.[kind] ?? 0);
			const agreed = isEchoed ? Math.min(...announced) : 0;
			const unclaimed = limit - theirs.reduce((sum, other) => sum + other[kind], 0);
			shares[kind] = Math.max(0, Math.min(fair, agreed, unclaimed));
			claim[kind] = Math.max(fair, host.inUse[kind]);
		}
		return { shares, claim };
	}

	/** The first node by name keeps the time, so that no wall clocks have to agree. */
	#takeTurns(peers: readonly Heartbeat[]): void {
		const { clock, node } = this.#context;
		this.turn = Math.max(this.turn, ...peers.map(({ turn }) => turn));
		if (peers.some((peer) => peer.node < node) || clock.monotonic() - this.#turnedAt < TURN_MS) return;
		this.turn++;
		this.#turnedAt = clock.monotonic();
	}

	#applyHolds(peers: readonly Heartbeat[]): void {
		const { memory, clock, options } = this.#context;
		for (const [host, until] of peers.flatMap(({ holds }) => Object.entries(holds))) {
			const ownMs = memory.hosts.heldForMs(host);
			const theirsMs = until - clock.now() - SAME_HOLD_MS / 10;
			if (theirsMs > (ownMs === 0 ? 0 : ownMs + SAME_HOLD_MS)) memory.hosts.hold(host, theirsMs, options());
		}
	}
}

/** A host may be called `constructor`. */
function claimIn(claims: Claims, host: string): HostClaim | undefined {
	return Object.hasOwn(claims, host) ? claims[host] : undefined;
}
