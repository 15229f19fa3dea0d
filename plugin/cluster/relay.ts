import { randomUUID } from 'node:crypto';
import type { Clock } from '../core/clock.ts';
import { messageOf, Unavailable } from '../core/errors.ts';
import type { Log } from '../core/log.ts';
import type { ClusterStore, Letter } from '../store/cluster-store.ts';
import type { Subscription } from '../store/store.ts';

export type Message = Pick<Letter, 'head' | 'body'>;

export type CallHandler = (call: Message) => Promise<Message>;

export interface RelaySetup {
	node: string;
	cluster: ClusterStore;
	clock: Clock;
	log: Log;
	/** Whether a peer's heartbeats are coming in. */
	isHeard(peer: string): boolean;
	/** Answers a peer's call. Undefined on every thread but one. */
	handler(): CallHandler | undefined;
}

/** The peer did not answer. It may or may not have acted. */
export class PeerUnreachable extends Unavailable {}

const PATIENCE_MS = 30_000;
const RECHECK_MS = 100;

/** Calls to peers, as rows that Harper replicates to the one node they are for. So they need no port and no credentials. */
export class Relay {
	readonly #setup: RelaySetup;
	readonly #waiting = new Map<string, (answer: Message) => void>();
	/** The calls that have been served, until they expire. */
	readonly #served = new Map<string, number>();
	#subscription: Promise<Subscription> | undefined;

	constructor(setup: RelaySetup) {
		this.#setup = setup;
	}

	/** Starts listening, unless it has. */
	open(): Promise<unknown> {
		this.#subscription ??= this.#setup.cluster
			.listen((letter) => this.#receive(letter))
			.catch((error: unknown) => {
				this.#subscription = undefined;
				throw error;
			});
		return this.#subscription;
	}

	/** Gives up as soon as the peer's heartbeats stop. */
	async call(to: string, message: Message): Promise<Message> {
		const { node, cluster, clock, isHeard } = this.#setup;
		const id = randomUUID();
		const answer = new Promise<Message>((resolve) => this.#waiting.set(id, resolve));
		const deadline = clock.steady() + PATIENCE_MS;
		try {
			await this.open();
			if (isHeard(to))
				await cluster.send({ id, to, from: node, isAnswer: false, expiresAt: clock.now() + PATIENCE_MS, ...message });
			while (isHeard(to) && clock.steady() < deadline) {
				const answered = await Promise.race([answer, clock.sleep(RECHECK_MS)]);
				if (answered) return answered;
			}
			throw new PeerUnreachable(`the node ${to} does not answer; try again`);
		} finally {
			this.#waiting.delete(id);
		}
	}

	#receive(letter: Letter): void {
		const { node, cluster, clock, log, handler } = this.#setup;
		const { id, from, expiresAt } = letter;
		if (letter.to !== node) return;
		if (letter.isAnswer) return this.#waiting.get(id)?.(letter);
		const serve = handler();
		if (!serve || expiresAt < clock.now() || this.#served.has(id)) return;
		for (const [oldId, oldExpiresAt] of this.#served) {
			if (oldExpiresAt >= clock.now()) break;
			this.#served.delete(oldId);
		}
		this.#served.set(id, expiresAt);
		serve(letter)
			.then((answer) => cluster.send({ id, to: from, from: node, isAnswer: true, expiresAt, ...answer }))
			.catch((error: unknown) => log.warn('could not answer a peer', messageOf(error)));
	}
}
