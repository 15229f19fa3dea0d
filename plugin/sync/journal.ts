import { batchesOf } from '../../protocol/batches.ts';
import type { SavedLease } from '../domain/job-id.ts';
import type { JournalRecord } from '../ports/store.ts';
import type { Context } from './context.ts';
import { restoreHolds } from './holds.ts';
import { readSnapshots, reconcile } from './reconcile.ts';

/** Well inside the second of grants that a crash may forget. */
const FLUSH_GAP_MS = 200;
const CLOCK_STEP_MS = 1000;
const LEASES_PER_RECORD = 2000;
/** The journal is rewritten once it holds this many changes more than twice the leases that are out. */
const SLACK = 2000;
/** More than a journal can use, so that the last write of the sweeper before, if it lands late, replaces none of ours. */
const SEQUENCES_PER_MS = 10;
const SEQUENCE_GAP = 1000;

export function replayJournal(records: readonly JournalRecord[]): SavedLease[] {
	const live = new Map<number, SavedLease>();
	for (const { opened, endedTokens } of records) {
		for (const token of endedTokens) live.delete(token);
		for (const lease of opened) live.set(lease.token, lease);
	}
	return [...live.values()];
}

/**
 * Keeps a copy of the leases on disk, off the claim's path. The sweeping thread flushes it a few times a second, and a
 * lease that begins and ends between two flushes is never written.
 */
export class Journal {
	readonly #context: Context;
	readonly #leaderEpoch: number;
	/** The token that the journal holds for each lease id. */
	readonly #saved = new Map<number, number>();
	#sequences: number[] = [];
	#nextSequence = 1;
	#changes = 0;
	#mustRewrite = true;
	/** The wall time less the monotonic time at the last pass. Undefined until the journal is open. */
	#clockOffset: number | undefined;

	constructor(context: Context) {
		this.#context = context;
		this.#leaderEpoch = context.memory.leader.epoch;
	}

	async pass(): Promise<number> {
		const { clock } = this.#context;
		if (this.#clockOffset === undefined) await this.#open();
		const offset = clock.now() - clock.monotonic();
		// Stored expiries are wall times, so they are wrong after a clock step.
		if (Math.abs(offset - (this.#clockOffset ?? offset)) > CLOCK_STEP_MS) this.#mustRewrite = true;
		this.#clockOffset = offset;
		await this.flush();
		return FLUSH_GAP_MS;
	}

	/** Puts the stored leases and holds back if memory is new. */
	async #open(): Promise<void> {
		const { memory, store, node, clock } = this.#context;
		const records = await store.journal.read(node);
		this.#sequences = records.map(({ sequence }) => sequence);
		this.#nextSequence = Math.max((this.#sequences.at(-1) ?? 0) + SEQUENCE_GAP, clock.now() * SEQUENCES_PER_MS);
		if (memory.leases.areRestored) return;
		await restoreHolds(this.#context);
		// Newest first: such a late write may hold an ended lease of a row that has been leased again.
		const leases = replayJournal(records).toReversed();
		const options = this.#context.options();
		for (const batch of batchesOf(leases, memory.batchSize)) {
			memory.leases.restore(await this.#withoutCharged(batch), options);
		}
		// This ends the leases whose results were committed after the last flush.
		await reconcile(
			this.#context,
			leases.map(({ key }) => key),
		);
		memory.leases.finishRestoring();
	}

	async flush(): Promise<void> {
		const { memory, store, node } = this.#context;
		if (memory.leader.epoch !== this.#leaderEpoch) return;
		// A peer that is taking over rows needs the leases that ended lately too.
		const isLong = this.#changes > 2 * this.#saved.size + SLACK && !memory.cluster.view?.isHandingOver;
		const isRewrite = this.#mustRewrite || isLong;
		const { opened, endedTokens } = this.#collect(isRewrite);
		const changes = [...batchesOf(opened, LEASES_PER_RECORD)].map((batch) => ({ opened: batch, endedTokens: [] }));
		const records = [...(endedTokens.length > 0 ? [{ opened: [], endedTokens }] : []), ...changes].map(
			(change): JournalRecord => ({ sequence: this.#nextSequence++, ...change }),
		);
		const dropped = isRewrite ? [...this.#sequences] : [];
		this.#sequences.push(...records.map(({ sequence }) => sequence));
		// If the write fails, the marks of what was unsaved are gone, and only a rewrite can make up for them.
		this.#mustRewrite = true;
		if (records.length + dropped.length > 0) await store.journal.write(node, records, dropped);
		this.#mustRewrite = false;
		this.#sequences.splice(0, dropped.length);
		this.#changes = (isRewrite ? 0 : this.#changes) + opened.length + endedTokens.length;
		memory.leases.countJournalFlush();
	}

	/** A row with more attempts than its lease knew has counted that lease's end, even if it now names a later grant. */
	async #withoutCharged(leases: readonly SavedLease[]): Promise<SavedLease[]> {
		const keys = leases.map(({ key }) => key);
		const snapshots = await readSnapshots(this.#context, keys);
		return leases.filter(({ attempts }, index) => (snapshots[index].occurrence?.attempts ?? 0) <= attempts);
	}

	#collect(isRewrite: boolean): Omit<JournalRecord, 'sequence'> {
		const { memory } = this.#context;
		const opened: SavedLease[] = [];
		const endedTokens: number[] = [];
		if (isRewrite) this.#saved.clear();
		for (const [id, lease] of memory.leases.takeChanges(isRewrite ? 'all' : 'unsaved')) {
			const before = this.#saved.get(id);
			if (before !== undefined && before !== lease?.token) endedTokens.push(before);
			if (lease) {
				opened.push(lease);
				this.#saved.set(id, lease.token);
			} else {
				this.#saved.delete(id);
			}
		}
		return { opened, endedTokens };
	}
}
