import { randomUUID } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { Clock } from '../ports/clock.ts';
import { messageOf, Unavailable } from '../../protocol/errors.ts';
import type { Log } from '../ports/log.ts';
import type { ClusterStore, RpcMessage, RpcPayload } from '../ports/cluster-store.ts';

export interface PeerRpcSetup {
	node: string;
	cluster: ClusterStore;
	clock: Clock;
	log: Log;
	/** Whether a peer's heartbeats are coming in. */
	isHeard(peer: string): boolean;
	/** Answers a peer's call, and throws only if that is safe to repeat. Undefined on every thread but the leader. */
	handler(): ((call: RpcPayload) => Promise<RpcPayload>) | undefined;
}

/** The peer did not answer. It may or may not have acted. */
export class PeerUnreachable extends Unavailable {}

export const TIMEOUT_MS = 30_000;
const RECHECK_MS = 100;
/** A message that arrives in a base copy raises no event. The gap doubles, to spare a peer that is only slow. */
const FIRST_RESEND_GAP_MS = 1000;
const LONGEST_RESEND_GAP_MS = 4000;
/** Answers can hold whole pages. A lost one is asked for again after a second, so the newest are those to keep. */
export const MAX_KEPT_BYTES = 64 * 2 ** 20;

/** Calls to peers, as rows that Harper replicates to the one node they are for. So calls need no port and no credentials. */
export class PeerRpc {
	readonly #setup: PeerRpcSetup;
	readonly #waiting = new Map<string, (answer: RpcPayload) => void>();
	/** When each call that has come expires. A repeated call gets the same answer, and is not run twice. */
	readonly #received = new Map<string, number>();
	readonly #answers = new LRUCache<string, RpcMessage>({
		maxSize: MAX_KEPT_BYTES,
		sizeCalculation: ({ head, body }): number => JSON.stringify(head).length + body.byteLength,
	});
	#subscribed: Promise<unknown> | undefined;

	constructor(setup: PeerRpcSetup) {
		this.#setup = setup;
	}

	/** Starts listening, unless it is listening already. To be called often, so that a broken subscription is replaced. */
	open(): Promise<unknown> {
		const { cluster, log } = this.#setup;
		const onBroken = (cause: unknown): void => {
			log.warn('the subscription to calls from peers broke and is being reopened', messageOf(cause));
			this.#subscribed = undefined;
		};
		this.#subscribed ??= cluster.listen(this.#receive.bind(this), onBroken).catch((error: unknown) => {
			this.#subscribed = undefined;
			throw error;
		});
		return this.#subscribed;
	}

	/** Gives up as soon as the peer's heartbeats stop. */
	async call(to: string, payload: RpcPayload): Promise<RpcPayload> {
		const { node, cluster, clock, isHeard } = this.#setup;
		const id = randomUUID();
		const message = { id, to, from: node, isAnswer: false, expiresAt: clock.now() + TIMEOUT_MS, ...payload };
		const answer = new Promise<RpcPayload>((resolve) => this.#waiting.set(id, resolve));
		const deadline = clock.monotonic() + TIMEOUT_MS;
		let [sendAt, resendGapMs] = [-Infinity, FIRST_RESEND_GAP_MS];
		try {
			while (isHeard(to) && clock.monotonic() < deadline) {
				if (clock.monotonic() >= sendAt) {
					await this.open();
					await cluster.send(message);
					[sendAt, resendGapMs] = [clock.monotonic() + resendGapMs, Math.min(2 * resendGapMs, LONGEST_RESEND_GAP_MS)];
				}
				const answered = await Promise.race([answer, clock.sleep(RECHECK_MS)]);
				if (answered) return answered;
			}
			throw new PeerUnreachable(`the node ${to} does not answer; try again`);
		} finally {
			this.#waiting.delete(id);
		}
	}

	#receive(message: RpcMessage): void {
		const { node, log } = this.#setup;
		if (message.to !== node) return;
		if (message.isAnswer) return this.#waiting.get(message.id)?.(message);
		this.#answer(message).catch((error: unknown) => log.warn('could not answer a peer', messageOf(error)));
	}

	async #answer(call: RpcMessage): Promise<void> {
		const { node, cluster, clock, handler } = this.#setup;
		const { id, from, expiresAt } = call;
		const serve = handler();
		const now = clock.now();
		if (!serve || expiresAt < now) return;
		if (this.#received.has(id)) {
			const kept = this.#answers.peek(id);
			return kept && cluster.send(kept);
		}
		this.#forgetExpired(now);
		this.#received.set(id, expiresAt);
		const payload = await serve(call).catch((error: unknown) => {
			// Its next repeat tries again, so the caller need not wait for its timeout.
			this.#received.delete(id);
			throw error;
		});
		const answer = { id, to: from, from: node, isAnswer: true, expiresAt, ...payload };
		if (this.#received.has(id)) this.#answers.set(id, answer);
		await cluster.send(answer);
	}

	#forgetExpired(now: number): void {
		for (const [id, expiresAt] of this.#received) {
			if (expiresAt >= now) return;
			this.#received.delete(id);
			this.#answers.delete(id);
		}
	}
}
