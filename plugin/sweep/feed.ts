import { pacer } from '../ports/clock.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { StoredRow } from '../domain/row.ts';
import { snapshotOf, type RowSnapshot } from '../domain/row-snapshot.ts';
import type { Subscription } from '../ports/store.ts';
import type { Context } from '../sync/context.ts';
import { reconcile } from '../sync/reconcile.ts';
import type { InvalidRows } from './invalid-rows.ts';
import type { Sweeper } from './sweeper.ts';

/** Past this backlog, as in a base copy of the whole table, a full sweep is the cheaper way to catch up. */
const MAX_PENDING = 250_000;

/** Follows every write to the table, in commit order, and so covers what lands behind the sweep's floor. */
export class Feed {
	readonly #context: Context;
	readonly #sweeper: Sweeper;
	readonly #invalidRows: InvalidRows;
	readonly #wake: () => void;
	#pending = new Map<string, StoredRow | undefined>();
	#subscription: Subscription | undefined;
	#isDraining = false;

	/** `wake` is called when there is something for `open` or `drain` to do. */
	constructor(context: Context, sweeper: Sweeper, invalidRows: InvalidRows, wake: () => void) {
		this.#context = context;
		this.#sweeper = sweeper;
		this.#invalidRows = invalidRows;
		this.#wake = wake;
	}

	get isOpen(): boolean {
		return this.#subscription !== undefined;
	}

	/** Whether memory has yet to take in some change that the feed has heard of. */
	isBehindOn(key: string): boolean {
		return this.#isDraining || this.#pending.has(key);
	}

	/** Subscribes unless it has. What was written before is left to a full sweep that starts afterwards. */
	async open(): Promise<void> {
		const { store, memory, log } = this.#context;
		// This also overrules a former leader that has only now heard of its own feed's break.
		memory.leader.setFeedDown(!this.#subscription);
		if (this.#subscription) return;
		let isBroken = false;
		const subscription = await store.schedule.subscribe({
			onChange: (key, wholeRow) => this.#note(key, wholeRow),
			onBroken: (cause) => {
				if (isBroken) return;
				isBroken = true;
				memory.leader.setFeedDown(true);
				log.warn('the change feed broke and is being reopened', messageOf(cause));
				this.close();
				this.#wake();
			},
		});
		if (isBroken) return subscription.close();
		this.#subscription = subscription;
		memory.leader.setFeedDown(false);
		this.#sweeper.resync();
	}

	close(): void {
		this.#subscription?.close();
		this.#subscription = undefined;
	}

	/** Takes in the changes heard so far. */
	async drain(): Promise<void> {
		const { memory, clock } = this.#context;
		const changes = [...this.#pending];
		const pace = pacer(clock);
		this.#pending = new Map();
		this.#isDraining = true;
		try {
			for (let start = 0; start < changes.length; start += memory.batchSize) {
				await this.#follow(changes.slice(start, start + memory.batchSize));
				await pace();
			}
		} catch (error) {
			this.#sweeper.resync();
			throw error;
		} finally {
			this.#isDraining = false;
		}
	}

	#note(key: string, wholeRow: StoredRow | undefined): void {
		if (this.#pending.size >= MAX_PENDING) {
			this.#pending.clear();
			this.#sweeper.resync();
		}
		// Two events for one key may be out of order, so neither's row can be trusted.
		this.#pending.set(key, this.#pending.has(key) ? undefined : wholeRow);
		this.#wake();
	}

	/** Most events are our own results: a row that is due later and has left memory. Those need no read. */
	async #follow(changes: [string, StoredRow | undefined][]): Promise<void> {
		const { memory, servingMemory, clock, options } = this.#context;
		const now = clock.now();
		const written = changes.map(([key, wholeRow]) => snapshotOf(key, wholeRow, now, options()));
		for (const { hash } of written) servingMemory?.markWritten(hash);
		memory.misses.written.notify();
		const { dismissed, keysToRead } = memory.rows.dismissLater(written);
		const snapshots: RowSnapshot[] = [...dismissed, ...(await reconcile(this.#context, keysToRead))];
		for (const { key, occurrence } of snapshots) this.#sweeper.noteChange(key, occurrence?.dueAt);
		await this.#invalidRows.inspect(snapshots);
	}
}
