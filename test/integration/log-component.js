// Staged beside the plugin's own entry. It reads Harper's logs, and plays the part of a peer.
import { follow, harperTable, inTransaction } from '../plugin/harper/api.js';
import { harper } from '../plugin/harper/host.js';
import { openHarperStore } from '../plugin/harper/store.js';
import { KEPT_MS, startTrimming } from '../plugin/harper/trimming.js';

const store = openHarperStore(() => true);
const schedule = harperTable('render_schedule', 'RenderSchedule');
const verdicts = harperTable('render_pages', 'PageVerdict');
const HEAD = { statusCode: 200, headers: {}, encoding: 'identity', digest: '', etag: '', modifiedAt: 1, renderedAt: 1 };

async function entriesFrom(table, start) {
	const entries = [];
	table.primaryStore.resetReadTxn?.();
	for await (const { id, localTime } of table.getHistory(start)) entries.push({ key: id, position: localTime });
	return entries;
}

function put(table, cacheKey, fields, settings) {
	return inTransaction(table, async (context) => table.put(cacheKey, { cacheKey, ...fields }, context), settings);
}

const heard = [];
let subscription;

const ACTIONS = {
	keys: async () => (await entriesFrom(verdicts, 1)).map(({ key }) => key),

	/** RocksDB trims whole files of 16 MB, once their writes are flushed. */
	async fill(key) {
		await put(verdicts, key, {});
		if (!verdicts.primaryStore.purgeLogs) return;
		for (let count = 0; count < 18; count++) await put(verdicts, 'filler', { body: Buffer.alloc(2 ** 20) });
		await verdicts.primaryStore.flush();
	},

	async subscribe() {
		subscription = await follow(verdicts, ({ id }) => heard.push(id), console.error);
	},
	unsubscribe: () => subscription.close(),
	write: (key) => put(verdicts, key, {}),
	heard: () => heard,

	async 'expect-peers'() {
		process.env.RENDER_SWEEP_EXPECTS_PEERS = 'true';
		// Writes look for peers ten times a second.
		await new Promise((resolve) => setTimeout(resolve, 110));
	},

	async 'trim-everything'() {
		KEPT_MS.render_pages = -1000;
		await startTrimming()['trimming logs']();
	},

	/** What a peer gets that has all there is, loses its connection, and resumes after our next writes. */
	async resume() {
		await put(schedule, 'seen', {});
		await put(verdicts, 'seen', {});
		const { position } = (await entriesFrom(verdicts, 1)).at(-1);
		await store.schedule.update(['row'], () => ({ cacheKey: 'row' }));
		await store.schedule.update(['row'], () => null);
		await store.pages.write('page', HEAD, Buffer.alloc(10));
		await (await store.pages.read('page')).amend({ confirmedAt: 2 });
		const tables = [schedule, ...['RenderedPage', 'PageAmendment'].map((name) => harperTable('render_pages', name))];
		return (await Promise.all(tables.map((table) => entriesFrom(table, position)))).flat().map(({ key }) => key);
	},

	/** How far ahead of the clock our write is, after that of a peer whose clock is fast. */
	async 'follow-fast-clock'() {
		await put(schedule, 'ahead', {}, { timestamp: Date.now() + 300 });
		await store.schedule.update(['ahead'], () => ({ cacheKey: 'ahead', attempts: 1 }));
		const { value, version } = schedule.primaryStore.getEntry('ahead');
		return { attempts: value.attempts, aheadMs: version - Date.now() };
	},
};

harper.server.http(
	async (request, next) => {
		const [, prefix, action, argument] = request.pathname.split('/');
		if (prefix !== 'logs') return next(request);
		return { status: 200, headers: new Map(), body: JSON.stringify((await ACTIONS[action](argument)) ?? null) };
	},
	{ name: 'logs', after: 'authentication' },
);
