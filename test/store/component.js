// Staged beside the plugin's own entry. It runs one case of the store's suite on the real tables.
import assert from 'node:assert/strict';
import { inTransaction, plain } from '../plugin/harper/api.js';
import { harper } from '../plugin/harper/host.js';
import { openHarperStore } from '../plugin/harper/store.js';
import { runStoreCase } from './store-suite.js';

/** Gives a record the time that a thread or a peer would, whose clock is a minute ahead. */
async function dateAhead(database, name, key) {
	const table = harper.databases[database][name];
	const timestamp = Date.now() + 60_000;
	await inTransaction(table, async (context) => table.put(key, { ...plain(await table.get(key, context)) }, context), {
		timestamp,
	});
}

/** Writes a row that resides elsewhere, of which Harper then keeps only the indexed fields. */
async function leavePlaceholder(row) {
	const table = harper.databases.render_schedule.RenderSchedule;
	const { getResidency } = table;
	table.setResidency(({ cacheKey }) => (cacheKey === row.cacheKey ? ['elsewhere'] : undefined));
	await inTransaction(table, async (context) => table.put(row.cacheKey, row, context)).finally(
		() => (table.getResidency = getResidency),
	);
	assert.equal(Number(table.primaryStore.getEntry(row.cacheKey).value.nextRenderTime), row.nextRenderTime);
}

harper.server.http(
	async (request, next) => {
		if (request.pathname !== '/store-suite') return next(request);
		const { name, indexAccess } = Object.fromEntries(new URLSearchParams(request.url.split('?')[1]));
		const store = openHarperStore(() => indexAccess === 'auto');
		const body = await runStoreCase(name, store, { dateAhead, leavePlaceholder }).then(
			() => 'passed',
			(error) => error.stack,
		);
		return { status: 200, headers: new Map(), body };
	},
	{ name: 'store-suite', after: 'authentication' },
);
