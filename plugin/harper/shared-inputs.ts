import type { Input } from '../../protocol/inputs.ts';
import type { SharedInput, SharedInputStore } from '../ports/page-store.ts';
import { harperTable, writeRecords } from './api.ts';
import { VersionedTable } from './versioned-table.ts';

/** The SharedInput table. An id is a digest of its input, so writes that overlap store the same thing. */
export class HarperSharedInputs implements SharedInputStore {
	readonly #table = harperTable('render_pages', 'SharedInput');
	readonly #records: VersionedTable;

	constructor(mayUseRawStores: () => boolean) {
		this.#records = new VersionedTable(this.#table, mayUseRawStores);
	}

	async read(ids: readonly string[]): Promise<(SharedInput | undefined)[]> {
		return (await this.#records.read(ids)).map(({ value }, index) =>
			value
				? { id: ids[index], input: JSON.parse(String(value.input)) as Input, storedAt: Number(value.storedAt) }
				: undefined,
		);
	}

	write(inputs: readonly SharedInput[]): Promise<void> {
		return writeRecords(
			this.#table,
			inputs.map(({ id, input, storedAt }) => [id, { input: JSON.stringify(input), storedAt }]),
		);
	}
}
