import type { Invalidation } from '../../protocol/invalidation.ts';
import type { InvalidationStore } from '../ports/invalidation-store.ts';
import { harperTable, writeRecords } from './api.ts';
import { VersionedTable } from './versioned-table.ts';

const RECORDS_PER_READ = 5000;

/** The Invalidation table. */
export class HarperInvalidations implements InvalidationStore {
	readonly #table = harperTable('render_sweep', 'Invalidation');
	readonly #records: VersionedTable;
	readonly #revision: Int32Array;

	/** `revisionBuffer` has four bytes that all threads share. */
	constructor(revisionBuffer: ArrayBuffer, mayUseRawStores: () => boolean) {
		this.#records = new VersionedTable(this.#table, mayUseRawStores, 'id');
		this.#revision = new Int32Array(revisionBuffer);
	}

	get revision(): number {
		return Atomics.load(this.#revision, 0);
	}

	async read(afterId?: string): Promise<Invalidation[]> {
		const invalidations: Invalidation[] = [];
		for await (const page of this.#records.scan(RECORDS_PER_READ, afterId)) {
			for (const [id, { match, purge, at }] of page) {
				invalidations.push({ id, match: String(match), purge: purge === true, at: Number(at) });
			}
		}
		return invalidations;
	}

	async add(invalidations: readonly Invalidation[]): Promise<void> {
		await writeRecords(
			this.#table,
			invalidations.map((invalidation) => [invalidation.id, invalidation]),
		);
		Atomics.add(this.#revision, 0, 1);
	}

	remove(ids: readonly string[]): Promise<void> {
		return writeRecords(
			this.#table,
			ids.map((id) => [id, null]),
		);
	}
}
