/** Loaded into each of Harper's threads beside the plugin. It is staged by the benchmark only, and never published. */
import { BroadcastChannel } from 'node:worker_threads';
import { harper } from '../../../plugin/harper/host.ts';
import { currentRuntime, startRuntime } from '../../../plugin/app/runtime.ts';
import { freshContext, harperTable, inTransaction } from '../../../plugin/harper/api.ts';
import { openProcessBuffer } from '../../../plugin/harper/store.ts';
import { ThreadRegistry } from '../../../plugin/memory/index.ts';
import { systemClock } from '../../../plugin/ports/clock.ts';
import { readJson, type HarperRequest } from '../../../resources/http.ts';
import { sendBarePage } from './bare-pages.ts';
import { until } from './measuring.ts';
import type { Site } from './site.ts';
import { runTask, type TaskName } from './tasks.ts';

export interface Order {
	thread: number;
	task: TaskName;
	input: unknown;
}

export interface Outcome {
	output?: unknown;
	error?: string;
}

type Message = { id: string; order: Order } | { id: string; outcome: Outcome };

/** A stopped thread counts for a few seconds as a peer that may have the ready set, and a start would wait for it. */
async function stop(): Promise<void> {
	await currentRuntime().stop();
	const registry = new ThreadRegistry(openProcessBuffer(ThreadRegistry.BYTE_LENGTH), systemClock);
	await until('every thread to fall silent', () => !registry.hasLivePeer);
}

function openSite(): Site {
	const table = harperTable('render_schedule', 'RenderSchedule');
	return {
		storage: /rocks/i.test(table.primaryStore?.constructor.name ?? '') ? 'rocksdb' : 'lmdb',
		harperTable: table,
		supervisor: () => currentRuntime().supervisor,
		start: () => void startRuntime(),
		stop,
		rowsFrom(floor) {
			const conditions = [{ attribute: 'nextRenderTime', comparator: 'greater_than_equal', value: floor }];
			const select = ['cacheKey', 'nextRenderTime', 'fromSitemap', 'effectiveInterval'];
			return table.search({ conditions, select }, freshContext(table));
		},
		put: (records) =>
			inTransaction(table, async (context) => {
				for (const record of records) await table.put(String(record.cacheKey), record, context);
			}),
	};
}

async function carryOut({ task, input }: Order): Promise<Outcome> {
	try {
		return { output: await runTask(openSite(), task, input) };
	} catch (error) {
		return { error: (error as Error).stack ?? String(error) };
	}
}

/** A request lands on any thread, so an order is passed on to the one that it names. */
function connectThreads(): (order: Order) => Promise<Outcome> {
	const { workerIndex } = harper.server;
	const channel = new BroadcastChannel('queue-index benchmark');
	const waiting = new Map<string, (outcome: Outcome) => void>();
	let sent = 0;
	// oxlint-disable-next-line prefer-add-event-listener -- Node 20's types lack the other form.
	channel.onmessage = async (event): Promise<void> => {
		const { id, ...message } = (event as { data: Message }).data;
		if ('outcome' in message) {
			waiting.get(id)?.(message.outcome);
			waiting.delete(id);
		} else if (message.order.thread === workerIndex) {
			channel.postMessage({ id, outcome: await carryOut(message.order) });
		}
	};
	channel.unref();
	return (order) => {
		if (order.thread === workerIndex) return carryOut(order);
		const id = `${workerIndex} ${sent++}`;
		channel.postMessage({ id, order });
		return new Promise((resolve) => waiting.set(id, resolve));
	};
}

if (harper.server.workerIndex !== undefined) {
	const dispatch = connectThreads();
	const answer = async (request: HarperRequest): Promise<object> => {
		if (!request.user?.role?.permission?.super_user) return { status: 401, headers: new Map() };
		if (request.url === '/bench/empty') return { status: 204, headers: new Map() };
		const body = JSON.stringify(await dispatch((await readJson(request)) as Order));
		return { status: 200, headers: new Map([['content-type', 'application/json']]), body };
	};
	harper.server.http(
		(request: HarperRequest, next: (request: HarperRequest) => unknown) =>
			request.url.startsWith('/bench/') ? answer(request) : next(request),
		{ name: 'queue-index-benchmark', after: 'authentication' },
	);
	harper.server.http(sendBarePage, { name: 'queue-index-bare-pages', before: 'authentication', runFirst: true });
}
