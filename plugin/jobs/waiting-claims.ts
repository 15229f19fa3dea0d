import { stopsRendering } from '../../protocol/disk.ts';
import { HttpError, Unavailable } from '../../protocol/errors.ts';
import { MAX_WAITING_CLAIMS_PER_THREAD } from '../../protocol/limits.ts';
import type { Grant, GrantRequest } from '../memory/index.ts';
import type { Context } from '../sync/context.ts';

export interface Claim extends GrantRequest {
	waitMs?: number;
	/** Whether the renderer can check a page's inputs. */
	checks?: boolean;
	/** Whether it goes by a page's history. */
	history?: boolean;
	/** Whether the caller has hung up. Nothing is leased to one who has. */
	isGone?: () => boolean;
}

interface Waiter {
	claim: Claim;
	deadline: number;
	resolve(grants: Grant[]): void;
}

/** Bounds a wait that was worked out before a clock step. */
const MAX_SLEEP_MS = 250;

/** One thread's claims. Those that wait are served first come, first served. */
export class Claims {
	/** How often the waiting claims have been sent away, as they are before a stop. */
	dismissals = 0;
	readonly #context: Context;
	#waiters: Waiter[] = [];
	#timer: NodeJS.Timeout | undefined;
	#isListening = false;

	constructor(context: Context) {
		this.#context = context;
	}

	claim(claim: Claim): Grant[] | Promise<Grant[]> {
		if (claim.isGone?.()) return [];
		const grants = this.#grant(claim, claim.askedAt);
		if (grants.length > 0 || !claim.waitMs) return grants;
		if (this.#waiters.length >= MAX_WAITING_CLAIMS_PER_THREAD) {
			throw new HttpError(429, `waitMs: ${MAX_WAITING_CLAIMS_PER_THREAD} claims are waiting on this thread already`);
		}
		const deadline = this.#context.clock.monotonic() + claim.waitMs;
		return new Promise((resolve) => {
			this.#waiters.push({ claim, deadline, resolve });
			this.#serveWaiters();
		});
	}

	/** Answers every waiting claim with no jobs. */
	dismissWaiters(): void {
		this.dismissals++;
		clearTimeout(this.#timer);
		for (const { resolve } of this.#waiters.splice(0)) resolve([]);
	}

	#grant({ limit, worker }: Claim, askedAt?: number): Grant[] {
		const { memory, disk, options, random } = this.#context;
		if (disk && stopsRendering(disk.status)) throw new Unavailable(disk.status.problem!);
		return memory.leases.grant({ limit, worker, askedAt }, options(), random);
	}

	#serveWaiters(): void {
		const { memory } = this.#context;
		const seen = memory.leases.workAvailable.count;
		try {
			const sleepMs = this.#answerWhoCanBe();
			clearTimeout(this.#timer);
			if (this.#waiters.length === 0) return;
			this.#timer = setTimeout(() => this.#serveWaiters(), Math.max(1, Math.ceil(sleepMs)));
		} catch {
			// Memory is being replaced, or the disk is full. The next claim will find out.
			return this.dismissWaiters();
		}
		if (this.#isListening) return;
		this.#isListening = true;
		void memory.leases.workAvailable.after(seen).then(() => {
			this.#isListening = false;
			if (this.#waiters.length > 0) this.#serveWaiters();
		});
	}

	/** Returns how long the others can be left alone, unless work arrives. */
	#answerWhoCanBe(): number {
		const { memory, clock } = this.#context;
		const monotonic = clock.monotonic();
		let isDry = false;
		let sleepMs = MAX_SLEEP_MS;
		this.#waiters = this.#waiters.filter(({ claim, deadline, resolve }) => {
			const isGone = claim.isGone?.() ?? false;
			if (isGone && claim.worker !== undefined) memory.stats.expectRenderer(claim.worker, 0);
			const grants = isDry || isGone ? [] : this.#grant(claim);
			if (!isGone && grants.length === 0) {
				isDry = true;
				if (deadline > monotonic) {
					sleepMs = Math.min(sleepMs, deadline - monotonic);
					return true;
				}
			}
			resolve(grants);
			return false;
		});
		const idleMs = memory.leases.idleForMs();
		return Math.min(sleepMs, idleMs);
	}
}
