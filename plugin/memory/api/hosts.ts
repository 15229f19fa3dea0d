import { ensureHost } from '../ready/admission.ts';
import { NONE } from '../shm/layout.ts';
import type { Policy } from '../shm/shared-memory.ts';
import { MemoryApi } from './memory-api.ts';

/** A node's part of a host's limits: leases at once, and grants in a second. */
export interface HostShares {
	leases: number;
	rate: number;
}

export interface LimitedHost {
	name: string;
	/** Whether this node has rows of the host to grant. */
	hasWork: boolean;
	limit: HostShares;
	inUse: HostShares;
}

/** What keeps a host from being granted rows: pauses, holds, and its share of a limit. */
export class HostsApi extends MemoryApi {
	get isNodePaused(): boolean {
		return this.shm.state.grants.paused === 1;
	}

	/** `ticket` was drawn before the pauses were read, so that an old read cannot undo a newer one. */
	setPauses(pauses: { isNodePaused: boolean; hosts: readonly string[] }, ticket: number, policy: Policy): void {
		const { grants } = this.shm.state;
		const { hosts } = this.shm.set;
		this.shm.locked(({ monotonic }) => {
			if (ticket < grants.pausesTicket) return;
			grants.pausesTicket = ticket;
			grants.paused = Number(pauses.isNodePaused);
			for (let host = hosts.paused.indexOf(1); host >= 0; host = hosts.paused.indexOf(1, host))
				hosts.setPaused(host, false);
			for (const name of pauses.hosts) {
				const host = ensureHost(this.shm, name, policy, monotonic);
				if (host !== NONE) hosts.setPaused(host, true);
			}
			this.shm.workNotifier.notify();
		});
	}

	/** 0 if the host is not held. */
	heldForMs(name: string): number {
		const { hosts } = this.shm.set;
		return this.shm.locked(({ monotonic }) => {
			const host = hosts.find(name);
			return host === NONE ? 0 : Math.max(0, hosts.heldUntil[host] - monotonic);
		});
	}

	/** Holds the host for at least this long. */
	hold(name: string, durationMs: number, policy: Policy): void {
		this.shm.locked(({ monotonic }) => {
			const host = ensureHost(this.shm, name, policy, monotonic);
			if (host !== NONE) this.shm.set.hosts.hold(host, monotonic + durationMs);
		});
	}

	/** Returns how many different pages have shown this cause of a possible accident. */
	countSighting(causeHash: number, pageHash: number): number {
		return this.shm.locked(() => this.shm.sightings.add(causeHash, pageHash));
	}

	/** Gives each host that has a limit the shares that `sharesOf` returns. Returns how long each held host has left. */
	divideLimits(sharesOf: (host: LimitedHost) => HostShares): [name: string, heldForMs: number][] {
		const { hosts } = this.shm.set;
		return this.shm.locked(({ monotonic }) => {
			const holds: [string, number][] = [];
			hosts.forgetOldGrants(monotonic);
			for (const host of hosts.all()) {
				if (hosts.heldUntil[host] > monotonic) holds.push([hosts.nameOf(host), hosts.heldUntil[host] - monotonic]);
				if (hosts.concurrency[host] === Infinity && hosts.perSecond[host] === Infinity) continue;
				const shares = sharesOf({
					name: hosts.nameOf(host),
					hasWork: hosts.ready[host] > 0 && hosts.paused[host] === 0,
					limit: { leases: hosts.concurrency[host], rate: hosts.rateSlots(host) },
					inUse: { leases: hosts.leased[host], rate: hosts.rateSlotsInUse(host, monotonic) },
				});
				this.#setShares(host, shares);
			}
			return holds;
		});
	}

	#setShares(host: number, { leases, rate }: HostShares): void {
		const { hosts, tree } = this.shm.set;
		if (leases !== hosts.leaseShare[host] || rate !== hosts.rateShare[host]) tree.markStale(host);
		if (leases > hosts.leaseShare[host] || rate > hosts.rateShare[host]) this.shm.workNotifier.notify();
		hosts.leaseShare[host] = leases;
		hosts.rateShare[host] = rate;
	}
}
