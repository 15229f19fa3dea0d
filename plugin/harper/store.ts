import type { Store } from '../ports/store.ts';
import { DATABASES, harperTable, tablesOf } from './api.ts';
import { openInvalidations, openKeyedStores } from './keyed-stores.ts';
import { mendConditions } from './lmdb-conditions.ts';
import { HarperPages } from './pages.ts';
import { HarperSchedule } from './schedule.ts';
import * as smallTables from './small-tables.ts';
import { allowRawStores } from './versioned-table.ts';

export function openHarperStore(mayUseRawStores: () => boolean): Store {
	allowRawStores(mayUseRawStores);
	for (const table of DATABASES.flatMap((name) => tablesOf(name))) mendConditions(table);
	return {
		schedule: new HarperSchedule(harperTable('render_schedule', 'RenderSchedule')),
		pages: new HarperPages(),
		invalidations: openInvalidations(new Int32Array(openProcessBuffer(4, 'harper-render-sweep invalidations'))),
		...openKeyedStores(),
		...smallTables,
	};
}

/** Zeroed bytes that all of this process's threads see, for as long as one of them keeps the reference. */
export function openProcessBuffer(byteLength: number, name = 'harper-render-sweep'): ArrayBuffer {
	const { primaryStore } = harperTable('render_sweep', 'LeaseJournal');
	if (!primaryStore?.getUserSharedBuffer) throw new Error('this Harper has no getUserSharedBuffer; use 4.7 or 5');
	return primaryStore.getUserSharedBuffer(name, new ArrayBuffer(byteLength));
}
