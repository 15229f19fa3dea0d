// Staged beside the plugin's own entry. A test turns each fault on with a file in Harper's root.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { harperTable } from '../plugin/harper/api.js';
import { PACKAGE_DIRECTORY } from '../plugin/harper/host.js';

const UNWRITABLE = join(PACKAGE_DIRECTORY, '../../unwritable');
const UNPLACED = join(PACKAGE_DIRECTORY, '../../unplaced');
const schedule = harperTable('render_schedule', 'RenderSchedule');

// This node cannot put the row whose key is in the file.
const { put } = schedule;
schedule.put = function (key, ...rest) {
	if (existsSync(UNWRITABLE) && readFileSync(UNWRITABLE, 'utf8') === key) throw new Error('the disk is full');
	return put.call(this, key, ...rest);
};

// This runs just after the plugin's entry, and Harper may replicate from then on.
queueMicrotask(() => schedule.getResidencyById && writeFileSync(join(PACKAGE_DIRECTORY, '../../placed-at-load'), ''));

// Writes keep their residency, but Harper sends them as it does for a table that has none by key.
for (const table of [schedule, ...['RenderedPage', 'PageAmendment'].map((name) => harperTable('render_pages', name))]) {
	let byKey;
	Object.defineProperty(table, 'getResidencyById', {
		get: () => (existsSync(UNPLACED) ? undefined : byKey),
		set(residency) {
			byKey = residency;
		},
	});
	table.setResidency(({ cacheKey }) => byKey?.(cacheKey));
}
