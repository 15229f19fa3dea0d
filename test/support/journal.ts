import { replayJournal } from '../../plugin/sync/journal.ts';

/** The leases that a restart of this Harper would bring back. */
export async function journaledLeases(harper) {
	const everything = { search_attribute: 'id', search_value: '*', get_attributes: ['*'] };
	const table = { database: 'render_sweep', table: 'LeaseJournal' };
	const rows = await harper.operation({ operation: 'search_by_value', ...table, ...everything });
	return replayJournal(rows.map(({ changes }) => JSON.parse(changes)).toSorted((a, b) => a.sequence - b.sequence));
}
