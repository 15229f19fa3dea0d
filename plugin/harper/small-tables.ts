/** The tables of render_sweep that are written a few records at a time. docs/storage.md describes them. */
import type { CheckpointStore } from '../ports/invalidation-store.ts';
import type { JournalRecord, Store } from '../ports/store.ts';
import { harperTable, searchAll, type HarperRecord, type HarperTable } from './api.ts';
import { writeRecords } from './versioned-table.ts';

const tableOf = (name: string): HarperTable => harperTable('render_sweep', name);

function recordsStartingWith(name: string, attribute: string, value: string): Promise<HarperRecord[]> {
	return searchAll(tableOf(name), { conditions: [{ attribute, comparator: 'starts_with', value }] });
}

export const journal: Store['journal'] = {
	async read(node) {
		const records = await recordsStartingWith('LeaseJournal', 'id', `${node} `);
		return records.map(({ changes }) => JSON.parse(String(changes)) as JournalRecord);
	},
	write(node, records, droppedSequences) {
		// Padded, so that the table's order is the journal's.
		const idOf = (sequence: number): string => `${node} ${String(sequence).padStart(15, '0')}`;
		return writeRecords(tableOf('LeaseJournal'), [
			...records.map((record) => [idOf(record.sequence), { changes: JSON.stringify(record) }] as const),
			...droppedSequences.map((sequence) => [idOf(sequence), null] as const),
		]);
	},
};

export const pauses: Store['pauses'] = {
	async read() {
		return (await searchAll(tableOf('QueuePause'), {})).map(({ host, node }) => ({
			host: typeof host === 'string' ? host : undefined,
			node: typeof node === 'string' ? node : undefined,
		}));
	},
	set({ host, node }, isPaused) {
		const record = isPaused ? { host: host ?? null, node: node ?? null } : null;
		return writeRecords(tableOf('QueuePause'), [[`${node ?? '*'} ${host ?? '*'}`, record]]);
	},
};

/** Harper serves each row of an exported table as a retained MQTT message. */
export const fleet: Store['fleet'] = {
	publish: (message) => writeRecords(tableOf('QueueStatus'), [[message.hostname, message]]),
};

export const checkpoints: CheckpointStore = {
	async read(prefix) {
		const records = await recordsStartingWith('WalkCheckpoint', 'name', prefix);
		return new Map(records.map(({ name, json }) => [String(name), JSON.parse(String(json))]));
	},
	write: (changes) =>
		writeRecords(
			tableOf('WalkCheckpoint'),
			[...changes].map(([name, value]) => [name, value && { json: JSON.stringify(value) }]),
		),
};
