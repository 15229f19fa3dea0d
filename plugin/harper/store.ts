import type { Store } from '../ports/store.ts';
import { harperTable } from './api.ts';
import { HarperInvalidations } from './invalidations.ts';
import { HarperPages } from './pages.ts';
import { HarperSchedule } from './schedule.ts';
import { hitStore, inquiryStore, verdictStore } from './serving.ts';
import * as smallTables from './small-tables.ts';

export function openHarperStore(mayUseRawStores: () => boolean): Store {
	return {
		schedule: new HarperSchedule(harperTable('render_schedule', 'RenderSchedule'), mayUseRawStores),
		...smallTables,
		invalidations: new HarperInvalidations(openProcessBuffer(4, 'harper-render-sweep invalidations'), mayUseRawStores),
		pages: new HarperPages(mayUseRawStores),
		hits: hitStore(mayUseRawStores),
		inquiries: inquiryStore(mayUseRawStores),
		verdicts: verdictStore(mayUseRawStores),
	};
}

/** Zeroed bytes that all of this process's threads see, for as long as one of them keeps the reference. */
export function openProcessBuffer(byteLength: number, name = 'harper-render-sweep'): ArrayBuffer {
	const { primaryStore } = harperTable('render_sweep', 'LeaseJournal');
	if (!primaryStore?.getUserSharedBuffer) throw new Error('this Harper has no getUserSharedBuffer; use 4.7 or 5');
	return primaryStore.getUserSharedBuffer(name, new ArrayBuffer(byteLength));
}
