import { SECOND_MS } from '../../../protocol/limits.ts';
import type { Options } from '../../../protocol/options.ts';
import type { GrantRef, LeaseView, SavedLease } from '../../domain/job-id.ts';
import type { JobOutcome } from '../../domain/result.ts';
import { canGrant, grantBest, isRestored, type Grant } from '../leases/granting.ts';
import { NO_TOKEN, RESERVATION } from '../leases/leases.ts';
import { findLease, imposeLease, renewLease, reportToHost, saveLease, viewLease } from '../leases/leasing.ts';
import { NONE } from '../shm/layout.ts';
import type { Notifier } from '../shm/notifier.ts';
import type { Policy } from '../shm/shared-memory.ts';
import { MemoryApi } from './memory-api.ts';

export interface GrantRequest {
	limit: number;
	/** The name that the renderer goes by. */
	worker?: string;
	/** The monotonic time at which the claim arrived. With it, the claim is timed. */
	askedAt?: number;
}

export interface HeldLease {
	/** The id of the renderer that holds it. */
	holder: number;
	heldMs: number;
}

/** By lease id, the lease that it now stands for, or undefined if it is free. */
export type LeaseChanges = [id: number, lease: SavedLease | undefined][];

/** Claims wait while the lock is held, so the journal takes this many leases at a time. */
const LEASES_PER_STEP = 200;

/** Grants, and each lease until its row is read again. */
export class LeasesApi extends MemoryApi {
	/** Notified when a waiting claim may find work. */
	get workAvailable(): Notifier {
		return this.shm.workNotifier;
	}

	/** Whether the leases of an earlier run are back. */
	get areRestored(): boolean {
		return this.shm.state.grants.leasesRestored === 1;
	}

	/** Whether the pauses are back too, so that claims can be answered. */
	get isReady(): boolean {
		return isRestored(this.shm);
	}

	get journalFlushes(): number {
		return this.shm.state.grants.journalFlushes;
	}

	/** Picks the best rows, takes their hosts' capacity and leases them. */
	grant({ limit, worker, askedAt }: GrantRequest, options: Options, random: () => number): Grant[] {
		const { meters, clock } = this.shm;
		return this.shm.locked((moment) => {
			meters.beginClaim(worker, options.defaultInterval);
			const grants = grantBest(this.shm, Math.min(limit, options.maxClaim), options.leaseTime, random, moment);
			meters.endClaim();
			if (askedAt !== undefined) meters.claimSeconds.observe((clock.monotonic() - askedAt) / SECOND_MS);
			return grants;
		});
	}

	/** After an empty claim: how long until the passing of time alone could make a row grantable. */
	idleForMs(): number {
		const { set, state } = this.shm;
		return this.shm.locked(({ now, monotonic }) => {
			if (state.grants.paused === 1) return Infinity;
			const reopensAt = Math.min(set.ranking.nextReopening, set.hosts.nextRateRelief);
			return Math.min(set.queues.firstTime(set.retryQueue) - now, reopensAt - monotonic);
		});
	}

	/** True once each time that a job can be granted after none could. */
	takeWakeUp(): boolean {
		const { grants } = this.shm.state;
		return this.shm.locked((moment) => {
			const hadRunDry = grants.ranDry === 1;
			const hasWork = canGrant(this.shm, moment);
			grants.ranDry = Number(!hasWork);
			return hasWork && hadRunDry;
		});
	}

	/** The lease that is out on a row, if any. */
	view(key: string): LeaseView | undefined {
		return this.shm.locked(({ monotonic }) => viewLease(this.shm, key, monotonic));
	}

	/** Gives the new expiry of each lease, or undefined if it has ended. */
	extend(grants: readonly (GrantRef | undefined)[], leaseTimeMs: number): (number | undefined)[] {
		const { leases, queues } = this.shm.set;
		return this.shm.locked(({ now, monotonic }) =>
			grants.map((grant) => {
				const lease = grant ? findLease(this.shm, grant) : NONE;
				if (lease === NONE || queues.timeOf(leases.entry[lease]) <= monotonic) return undefined;
				renewLease(this.shm, lease, leaseTimeMs, monotonic);
				return now + leaseTimeMs;
			}),
		);
	}

	/** Up to `limit` leases that have expired, or will within `withinMs`. */
	expired(limit: number, withinMs = 0): GrantRef[] {
		const { entries, leases, queues, leaseQueue } = this.shm.set;
		return this.shm.locked(({ monotonic }) => {
			const expired: GrantRef[] = [];
			let entry = queues.first[leaseQueue];
			while (entry !== NONE && queues.timeOf(entry) <= monotonic + withinMs && expired.length < limit) {
				expired.push({ token: leases.token[entries.lease[entry]], key: entries.keys.read(entry) });
				entry = queues.after(entry);
			}
			return expired;
		});
	}

	/** Counts results towards their hosts' health. Gives the lease of each, or undefined if it is no longer out. */
	report(results: readonly { grant: GrantRef; outcome: JobOutcome }[], firstHoldMs: number): (HeldLease | undefined)[] {
		const { holder, grantedAt } = this.shm.set.leases;
		return this.shm.locked(({ now, monotonic }) =>
			results.map(({ grant, outcome }) => {
				const lease = findLease(this.shm, grant);
				if (lease === NONE) return undefined;
				reportToHost(this.shm, lease, outcome, firstHoldMs, monotonic);
				return { holder: holder[lease], heldMs: Math.max(0, now - grantedAt[lease]) };
			}),
		);
	}

	/** Keeps a row from being granted. False if it is leased, unless by the grant `replacedToken`, which then ends. */
	reserve(reservation: SavedLease, policy: Policy, replacedToken = NO_TOKEN): boolean {
		const { set } = this.shm;
		return this.shm.locked((moment) => {
			const replaced = findLease(this.shm, { key: reservation.key, token: replacedToken });
			const entry = set.leases.entry[replaced];
			if (replaced !== NONE) {
				set.detach(entry);
				set.makeReady(entry);
			}
			return imposeLease(this.shm, reservation, RESERVATION, policy, moment);
		});
	}

	/** Takes on a lease that a peer granted. */
	adopt(lease: SavedLease, policy: Policy): void {
		this.shm.locked((moment) => imposeLease(this.shm, lease, 0, policy, moment));
	}

	/** When the oldest job that is still out was granted. */
	get oldestGrantedAt(): number {
		const { ids, token, grantedAt } = this.shm.set.leases;
		const older = (oldest: number, at: number, lease: number): number => (token[lease] ? Math.min(oldest, at) : oldest);
		return this.shm.locked(() => grantedAt.subarray(0, ids.highest + 1).reduce(older, Infinity));
	}

	/** Takes on leases of an earlier run, unless another leader has finished doing so. */
	restore(leases: readonly SavedLease[], policy: Policy): void {
		this.shm.locked((moment) => {
			if (!this.areRestored) for (const lease of leases) imposeLease(this.shm, lease, 0, policy, moment);
		});
	}

	finishRestoring(): void {
		this.shm.locked(() => (this.shm.state.grants.leasesRestored = 1));
		this.workAvailable.notify();
	}

	/** The leases that began, changed or ended since the last call, or `all` of them. */
	takeChanges(which: 'unsaved' | 'all'): LeaseChanges {
		const { unsaved, ids } = this.shm.set.leases;
		const changes: LeaseChanges = [];
		const end = ids.highest + 1;
		for (let start = 1; start < end; start += LEASES_PER_STEP) {
			this.shm.locked((moment) => {
				for (let id = start; id < Math.min(end, start + LEASES_PER_STEP); id++) {
					if (unsaved[id] === 0 && which === 'unsaved') continue;
					unsaved[id] = 0;
					changes.push([id, saveLease(this.shm, id, moment)]);
				}
			});
		}
		return changes;
	}

	/** Has the journal save every lease again. */
	markAllUnsaved(): void {
		this.shm.locked(() => this.shm.set.leases.unsaved.fill(1));
	}

	countJournalFlush(): void {
		this.shm.locked(() => this.shm.state.grants.journalFlushes++);
	}
}
