// Staged beside the plugin's own entry. It starts the plugin anew on every thread, with empty tables and empty memory.
import { BroadcastChannel } from 'node:worker_threads';
import { currentRuntime, startRuntime } from '../plugin/app/runtime.js';
import { searchAll } from '../plugin/harper/api.js';
import { DATABASES } from '../plugin/harper/disk.js';
import { harper } from '../plugin/harper/host.js';
import { openProcessBuffer } from '../plugin/harper/store.js';
import { writeRecords } from '../plugin/harper/versioned-table.js';
import { ServingMemory, ThreadRegistry } from '../plugin/memory/index.js';
import { breakFeed, mendFeed } from './feed-component.js';

const STEPS = { stop: () => currentRuntime().stop(), start: () => (mendFeed(), startRuntime()), breakFeed, mendFeed };
const channel = new BroadcastChannel('renewal').unref();
let onDone;

function onEveryThread(step, threads) {
	let left = threads - 1;
	const others = new Promise((resolve) => (onDone = () => --left === 0 && resolve()));
	channel.postMessage(step);
	return Promise.all([STEPS[step](), others]);
}

async function emptyTables() {
	for (const table of Object.keys(DATABASES).flatMap((name) => Object.values(harper.databases[name]))) {
		const records = await searchAll(table, { select: [table.primaryKey] });
		await writeRecords(
			table,
			records.map((record) => [record[table.primaryKey], null]),
		);
	}
}

function zeroBuffer(byteLength, name) {
	return new Uint8Array(openProcessBuffer(byteLength, name)).fill(0).buffer;
}

async function renew(threads) {
	await onEveryThread('stop', threads);
	await emptyTables();
	zeroBuffer(ThreadRegistry.BYTE_LENGTH);
	ServingMemory.open(zeroBuffer, Date.now());
	await onEveryThread('start', threads);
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
		const work = step === 'renew' ? renew(Number(threads)) : onEveryThread(step, Number(threads));
		return {
			status: 200,
			headers: new Map(),
			body: await work.then(
				() => 'done',
				(error) => error.stack,
			),
		};
	},
	{ name: 'renewal', after: 'authentication' },
);
