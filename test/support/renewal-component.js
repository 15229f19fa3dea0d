// Staged beside the plugin's own entry. Its steps start the plugin anew on every thread, with empty tables and empty memory.
import { BroadcastChannel } from 'node:worker_threads';
import { currentRuntime, startRuntime } from '../plugin/app/runtime.js';
import { searchAll } from '../plugin/harper/api.js';
import { DATABASES } from '../plugin/harper/disk.js';
import { harper } from '../plugin/harper/host.js';
import { openProcessBuffer } from '../plugin/harper/store.js';
import { writeRecords } from '../plugin/harper/versioned-table.js';
import { ServingMemory, ThreadRegistry } from '../plugin/memory/index.js';
import { breakFeed, mendFeed } from './feed-component.js';

const STEPS = {
	saveHits: () => currentRuntime().pageServer.hits.save(currentRuntime().supervisor.scheduler?.context),
	stop: () => currentRuntime().stop(),
	start: () => (mendFeed(), startRuntime()),
	unplace: () => tables().forEach((table) => table.databaseName !== 'render_relay' && table.setResidencyById()),
	breakFeed,
	mendFeed,
};
const tables = () => Object.keys(DATABASES).flatMap((name) => Object.values(harper.databases[name]));
const channel = new BroadcastChannel('renewal').unref();
let onDone;

async function onEveryThread(step, threads) {
	let left = threads - 1;
	const others = new Promise((resolve) => (onDone = () => --left === 0 && resolve()));
	channel.postMessage(step);
	await Promise.all([STEPS[step](), others]);
}

/** Returns how many records there were. */
async function empty() {
	let removed = 0;
	for (const table of tables()) {
		const records = await searchAll(table, { select: [table.primaryKey] });
		await writeRecords(
			table,
			records.map((record) => [record[table.primaryKey], null]),
		);
		removed += records.length;
	}
	zeroBuffer(ThreadRegistry.BYTE_LENGTH);
	ServingMemory.open(zeroBuffer, Date.now());
	return removed;
}

function zeroBuffer(byteLength, name) {
	return new Uint8Array(openProcessBuffer(byteLength, name)).fill(0).buffer;
}

channel.addEventListener('message', async ({ data: step }) => {
	if (step === 'done') return onDone?.();
	await STEPS[step]();
	channel.postMessage('done');
});
harper.server.http(
	async (request, next) => {
		const [, prefix, threads, step] = request.pathname.split('/');
		if (prefix !== 'renewal') return next(request);
		const work = step === 'empty' ? empty() : onEveryThread(step, Number(threads));
		return work.then(
			(result = null) => ({ status: 200, headers: new Map(), body: JSON.stringify(result) }),
			(error) => ({ status: 500, headers: new Map(), body: error.stack }),
		);
	},
	{ name: 'renewal', after: 'authentication' },
);
