import { Structure } from '../shm/layout.ts';

/**
 * Keeps an old read of the table from overruling a newer one. A reader draws a ticket before it reads, and what it read
 * counts only if no later ticket has been stamped on the key. Whoever commits a write reads again afterwards, so a row
 * read before that commit can never be brought back. Keys share stamps by hash, which at worst costs a second read.
 */
export class ReadStamps extends Structure {
	readonly #lastTicket = this.layout.f64(1);
	readonly #stampOnAll = this.layout.f64(1);
	/** Its length is a power of two. */
	readonly #stamps = this.layout.f64(this.length);

	drawTicket(): number {
		return ++this.#lastTicket[0];
	}

	isOvertaken(keyHash: number, ticket: number): boolean {
		return this.#stamps[keyHash & (this.#stamps.length - 1)] > ticket || this.#stampOnAll[0] > ticket;
	}

	/** Every read that is under way has to be made again. */
	overtakeAll(): void {
		this.#stampOnAll[0] = this.drawTicket();
	}

	stamp(keyHash: number, ticket: number): void {
		this.#stamps[keyHash & (this.#stamps.length - 1)] = ticket;
	}
}
