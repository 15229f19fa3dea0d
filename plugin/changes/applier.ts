/** Applies each change to this node's rows. One that a crash cuts short starts over, and skips the rows that it has marked. */
import { SECOND_MS } from '../../protocol/limits.ts';
import { areChecksOn } from '../domain/checks.ts';
import { ChangedUrls } from '../domain/input-urls.ts';
import { idBefore } from '../domain/invalidation.ts';
import { isSameList } from '../domain/ownership.ts';
import { paced, pacer } from '../ports/clock.ts';
import type { Context } from '../sync/context.ts';
import { ownersOf } from '../sync/owners.ts';
import { lookUpPages, walkPages, type Found } from './find-pages.ts';
import type { Indexer } from './indexer.ts';
import { markRows } from './mark-rows.ts';
import { readApplied, writeReceipts } from './retire.ts';

const POLL_MS = 50;
const POLL_WITH_CHECKS_OFF_MS = SECOND_MS;
/** A poll reads only the changes that are this recent. A whole read finds any that took longer to come. */
const RECENT_MS = 3 * SECOND_MS;
const WHOLE_READ_GAP_MS = 2 * SECOND_MS;
const CHANGES_PER_READ = 100;
/** Any more wait in the table. */
const MAX_WAITING_INPUTS = 50_000;
/** Searches take turns, so a short one does not wait for a long one. Any more wait, and then share one. */
const MAX_LOOKUPS = 8;
const MAX_WALKS = 2;
const TURN_MS = 20;
/** Requests wait while a commit is staged, so it is kept small. */
const MARKS_PER_TURN = 100;

/** Changes that share a search. */
interface Batch {
	ids: string[];
	/** When each changed. */
	inputs: Map<string, number>;
	needsWalk?: boolean;
}

/** The searches of one kind. */
interface Lane {
	waiting: Batch;
	running: Map<Batch, AsyncIterator<Found[]>>;
}

/** All that is void once the owners change, since this node may have gained rows that it has passed. */
interface Progress {
	owners: string[];
	/** The ids of the changes that are applied, or on their way. */
	heard: Set<string>;
	lookups: Lane;
	walks: Lane;
	polledAt?: number;
	wholeReadAt?: number;
}

export class ChangeApplier {
	readonly #context: Context;
	readonly #indexer: Indexer;
	#progress: Progress | undefined;

	constructor(context: Context, indexer: Indexer) {
		this.#context = context;
		this.#indexer = indexer;
	}

	/** Resolves to how long to sleep. */
	async pass(): Promise<number> {
		const context = this.#context;
		const earlier = this.#progress;
		// A search that throws cannot go on, so after a failure all start over.
		this.#progress = undefined;
		if (!context.memory.cluster.isOwner) return POLL_MS;
		const owners = ownersOf(context);
		const progress: Progress =
			earlier && isSameList(earlier.owners, owners)
				? earlier
				: { owners, heard: new Set(await readApplied(context, owners)), lookups: newLane(), walks: newLane() };
		const { lookups, walks } = progress;
		await this.#hear(progress);

		const lookedUp = await this.#takeTurns(lookups, MAX_LOOKUPS, (changed, batch) => {
			batch.needsWalk = !this.#indexer.isComplete;
			return lookUpPages(context, changed, () => (batch.needsWalk = true));
		});
		for (const { ids, inputs, needsWalk } of lookedUp) if (needsWalk) join(walks.waiting, ids, inputs);
		const walked = await this.#takeTurns(walks, MAX_WALKS, (changed) => walkPages(context, changed));
		const applied = [...lookedUp.filter(({ needsWalk }) => !needsWalk), ...walked].flatMap(({ ids }) => ids);
		if (applied.length > 0) await writeReceipts(context, applied, owners);

		this.#progress = progress;
		if ([lookups, walks].some(({ waiting, running }) => waiting.ids.length + running.size > 0)) return 0;
		return areChecksOn(context.options()) ? POLL_MS : POLL_WITH_CHECKS_OFF_MS;
	}

	async #hear(progress: Progress): Promise<void> {
		const { store, clock } = this.#context;
		const { heard, lookups, walks, polledAt, wholeReadAt = -Infinity } = progress;
		const startedAt = clock.monotonic();
		if (polledAt !== undefined && startedAt - polledAt < POLL_MS / 2) return;
		const isWhole = startedAt - wholeReadAt >= Math.max(WHOLE_READ_GAP_MS, heard.size / 4);
		const stored = new Set<string>();
		const changes = store.changes.scan(CHANGES_PER_READ, isWhole ? '' : idBefore(clock.now() - RECENT_MS));
		for await (const page of paced(clock, changes)) {
			for (const [id, change] of page) {
				stored.add(id);
				if (heard.has(id) || lookups.waiting.inputs.size + walks.waiting.inputs.size > MAX_WAITING_INPUTS) continue;
				heard.add(id);
				// Clocks differ, so a new change counts from when we hear of it. One from before may be half applied.
				const at = polledAt === undefined ? Math.min(change.at, clock.now()) : clock.now();
				join(
					lookups.waiting,
					[id],
					change.inputs.map((input) => [input, at]),
				);
			}
		}
		progress.polledAt = startedAt;
		if (!isWhole) return;
		progress.wholeReadAt = startedAt;
		for (const id of heard) if (!stored.has(id)) heard.delete(id);
	}

	/** Resolves to the batches whose search has ended. */
	async #takeTurns(
		lane: Lane,
		limit: number,
		search: (changed: ChangedUrls, batch: Batch) => AsyncIterable<Found[]>,
	): Promise<Batch[]> {
		const { waiting, running } = lane;
		if (waiting.ids.length > 0 && running.size < limit) {
			running.set(waiting, search(new ChangedUrls(waiting.inputs), waiting)[Symbol.asyncIterator]());
			lane.waiting = newBatch();
		}
		const ended: Batch[] = [];
		// The latest goes first, since most end in their first turn.
		for (const [batch, found] of [...running].toReversed()) if (await this.#takeTurn(found)) ended.push(batch);
		for (const batch of ended) running.delete(batch);
		return ended;
	}

	/** Resolves to whether the search has ended. */
	async #takeTurn(found: AsyncIterator<Found[]>): Promise<boolean> {
		const { clock } = this.#context;
		const deadline = clock.monotonic() + TURN_MS;
		const pace = pacer(clock);
		const marks = new Map<string, number>();
		let step: IteratorResult<Found[], undefined>;
		do {
			step = await found.next();
			for (const [key, at] of step.value ?? []) marks.set(key, Math.max(at, marks.get(key) ?? at));
			await pace();
		} while (!step.done && marks.size < MARKS_PER_TURN && clock.monotonic() < deadline);
		if (marks.size === 0) return step.done === true;
		// A job that is granted in the very millisecond of a mark counts as having come before it.
		await clock.sleep(1);
		await markRows(this.#context, marks);
		return step.done === true;
	}
}

function newBatch(): Batch {
	return { ids: [], inputs: new Map() };
}

function newLane(): Lane {
	return { waiting: newBatch(), running: new Map() };
}

function join(batch: Batch, ids: readonly string[], inputs: Iterable<[input: string, at: number]>): void {
	for (const id of ids) batch.ids.push(id);
	for (const [input, at] of inputs) batch.inputs.set(input, Math.max(at, batch.inputs.get(input) ?? at));
}
