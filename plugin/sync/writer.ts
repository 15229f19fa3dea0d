import { messageOf, HttpError, Unavailable } from '../../protocol/errors.ts';
import { hashText } from '../../protocol/hash.ts';
import { MAX_QUEUED_WRITES_PER_THREAD } from '../../protocol/limits.ts';
import type { Row, StoredRow } from '../domain/row.ts';
import type { Context } from './context.ts';
import { reconcile } from './reconcile.ts';

/** A change to one row. From `prepare` until memory shows the change, no other write of ours touches that row. */
export interface Write {
	readonly key: string;
	/** Work that must be done before the commit. If it fails, this write alone fails. */
	prepare?(row: StoredRow | undefined): Promise<void>;
	/** Gives the row to store, null to delete it, or undefined to leave it. It runs again if its group is retried. */
	change(row: StoredRow | undefined): Row | null | undefined;
	/** The token of a lease that ends with this write, although the row will not say so. */
	leaseToEnd?: number;
	/** Whether the stored page goes once this write is committed. `change` may set it. */
	dropsPage?: boolean;
}

interface Pending {
	write: Write;
	keyHash: number;
	keyLock: number;
	settle(error?: unknown): void;
}

/** Past this size a transaction gets no cheaper for each row, and holds up the event loop for longer. */
const GROUP_SIZE = 250;
/** A second group is made ready while the first waits for the disk. */
const MAX_GROUPS_AT_ONCE = 2;
/** A commit costs as much as several rows, so fewer writes than this wait for the one under way. */
const FULL_ENOUGH = 50;
/** While several callers are writing, a small group waits this long for more. A lone caller never waits. */
const GATHER_MS = 3;
const CONTENDED_PAUSE_MS = 1;

/**
 * Commits one thread's writes in groups. Harper has no compare-and-set, so each key is locked across threads from the
 * read to the commit. A write whose key is taken waits for a later group and holds up no other.
 */
export class Writer {
	readonly #context: Context;
	#queue: Pending[] = [];
	#committers = 0;
	#callsSinceCommit = 0;
	#isBusy = false;

	constructor(context: Context) {
		this.#context = context;
	}

	/** Resolves once every write is committed, and rejects with the first failure once all have been tried. */
	async write(writes: readonly Write[]): Promise<void> {
		const [failure] = (await this.attempt(writes)).values();
		if (failure !== undefined) throw failure;
	}

	/** Changes no row. The lock keeps `work` from touching a render that is stored between its read and its write. */
	underLocks(keys: readonly string[], work: (key: string, row: StoredRow | undefined) => Promise<void>): Promise<void> {
		return this.write(keys.map((key) => ({ key, prepare: (row) => work(key, row), change: () => undefined })));
	}

	/** Resolves once all have been tried, to the errors of those that failed. */
	attempt(writes: readonly Write[]): Promise<Map<Write, unknown>> {
		const failures = new Map<Write, unknown>();
		let left = writes.length;
		if (left === 0) return Promise.resolve(failures);
		if (this.#queue.length + left > MAX_QUEUED_WRITES_PER_THREAD) {
			return Promise.reject(new HttpError(429, `over ${MAX_QUEUED_WRITES_PER_THREAD} writes are waiting; try again`));
		}
		this.#callsSinceCommit++;
		return new Promise((resolve) => {
			for (const write of writes) {
				const settle = (error?: unknown): void => {
					if (error !== undefined) failures.set(write, error);
					if (--left === 0) resolve(failures);
				};
				const keyHash = hashText(write.key);
				this.#queue.push({ write, keyHash, keyLock: this.#context.registry.keyLockOf(keyHash), settle });
			}
			const wanted = Math.min(MAX_GROUPS_AT_ONCE, 1 + Math.floor(this.#queue.length / FULL_ENOUGH));
			while (this.#committers < wanted) void this.#drain();
		});
	}

	async #drain(): Promise<void> {
		const { registry, memory, servingMemory, clock } = this.#context;
		this.#committers++;
		while (this.#queue.length > 0) {
			// The requests of this turn of the event loop join the group, and others are not shut out by a long queue.
			await clock.sleep(this.#isBusy && this.#queue.length < FULL_ENOUGH ? GATHER_MS : 0);
			const group = this.#takeGroup();
			if (group.length === 0) {
				await clock.sleep(CONTENDED_PAUSE_MS);
				continue;
			}
			const failures = await this.#commit(group.map(({ write }) => write));
			this.#isBusy = this.#callsSinceCommit > 1;
			this.#callsSinceCommit = 0;
			for (const { keyHash, keyLock } of group) {
				servingMemory?.markWritten(keyHash);
				registry.unlockKey(keyLock);
			}
			memory.misses.written.notify();
			for (const { write, settle } of group) settle(failures.get(write));
		}
		this.#committers--;
	}

	#takeGroup(): Pending[] {
		const queue = this.#queue;
		const group: Pending[] = [];
		const passedOver: Pending[] = [];
		// Once a write is passed over, so are later ones for its key, even if the lock comes free meanwhile.
		const taken = new Set<number>();
		let index = 0;
		for (; index < queue.length && group.length < GROUP_SIZE; index++) {
			const pending = queue[index];
			if (!taken.has(pending.keyLock) && this.#context.registry.tryLockKey(pending.keyLock)) {
				group.push(pending);
			} else {
				taken.add(pending.keyLock);
				passedOver.push(pending);
			}
		}
		this.#queue = passedOver.concat(queue.slice(index));
		return group;
	}

	async #commit(group: Write[]): Promise<Map<Write, unknown>> {
		const failures = new Map<Write, unknown>();
		await this.#prepare(
			group.filter((write) => write.prepare),
			failures,
		);
		const succeeded = (): Write[] => group.filter((write) => !failures.has(write));
		await this.#update(succeeded(), failures);

		for (const write of succeeded()) if (!this.#holdsLock(write)) failures.set(write, lostLock());

		const committed = succeeded();
		const leaseEnds = new Map<string, number>();
		for (const { key, leaseToEnd } of committed) if (leaseToEnd !== undefined) leaseEnds.set(key, leaseToEnd);
		const keys = committed.map(({ key }) => key);
		// The writes stand even if this fails: the change feed or a rebuild will bring them into memory.
		await reconcile(this.#context, keys, leaseEnds).catch((error: unknown) => {
			this.#context.log.warn('could not read back a commit', messageOf(error));
		});
		await this.#dropPages(committed, failures);
		try {
			// A write that is sent again finds nothing to change, and must not vouch for a commit that a crash would undo.
			this.#context.disk?.assertDurable();
		} catch (error) {
			for (const write of group) failures.set(write, error);
		}
		return failures;
	}

	/** The keys are still locked, or a slow drop could take a page that a later render has stored. */
	async #dropPages(committed: Write[], failures: Map<Write, unknown>): Promise<void> {
		const writes = committed.filter(({ dropsPage }) => dropsPage);
		if (writes.length === 0) return;
		await this.#context.store.pages.drop(writes.map(({ key }) => key)).catch((error: unknown) => {
			for (const write of writes) failures.set(write, error);
		});
	}

	#holdsLock({ key }: Write): boolean {
		const { registry } = this.#context;
		return registry.holdsKey(registry.keyLockOf(hashText(key)));
	}

	async #prepare(writes: Write[], failures: Map<Write, unknown>): Promise<void> {
		if (writes.length === 0) return;
		const reading = this.#context.store.schedule.read(writes.map(({ key }) => key));
		const prepare = async (write: Write, index: number): Promise<void> => {
			const rows = await reading;
			if (!this.#holdsLock(write)) throw lostLock();
			await write.prepare?.(rows[index]);
		};
		await Promise.all(
			writes.map((write, index) => prepare(write, index).catch((error: unknown) => failures.set(write, error))),
		);
	}

	/** A group that fails is tried again row by row, so that one bad row stops no other. */
	async #update(writes: Write[], failures: Map<Write, unknown>): Promise<void> {
		if (writes.length === 0) return;
		try {
			await this.#context.store.schedule.update(
				writes.map(({ key }) => key),
				(row, index) => {
					if (!this.#holdsLock(writes[index])) throw lostLock();
					return writes[index].change(row);
				},
			);
		} catch (error) {
			if (writes.length === 1) failures.set(writes[0], error);
			else await Promise.all(writes.map((write) => this.#update([write], failures)));
		}
	}
}

/** A thread that stalls alone is taken for dead. Another may have written its rows since, so it acknowledges none. */
function lostLock(): Unavailable {
	return new Unavailable('the thread that was writing this row stalled; try again');
}
