import type { QueueClient } from '../queue-client.ts';
import { Claimer } from './claimer.ts';
import { subscribeToNodes } from './discovery.ts';
import { settingsOf, type WorkerOptions, type WorkerSummary } from './options.ts';
import { WorkerContext } from './context.ts';
import { showPresence } from './presence.ts';
import { whenAborted } from './waiting.ts';

/** How long the last reports and releases may take, after `graceMs`. */
const LAST_REPORTS_TIMEOUT_MS = 5000;
const STOP_SIGNALS = ['SIGTERM', 'SIGINT'];

/**
 * Claims jobs, renders and reports them until it is stopped, and then finishes or releases the jobs that it holds. It
 * retries nodes that are down, and rejects only for bad options or when every node refuses it.
 */
export async function runWorker(options: WorkerOptions): Promise<WorkerSummary> {
	const context = new WorkerContext(settingsOf(options));
	const { nodes = [], mqttUrl, untilIdle, graceMs } = context.settings;
	const listed = nodes.map((url) => context.clientOf(url));
	const claimers = new Map<string, Claimer>();
	const runs: Promise<void>[] = [];

	function claimerOf(client: QueueClient): Claimer {
		let claimer = claimers.get(client.url);
		if (claimer) return claimer;
		claimer = new Claimer(client, context, () => {
			if ([...claimers.values()].every(({ accessError }) => accessError)) context.fail(claimer?.accessError);
		});
		context.nodeCount = Math.max(listed.length, claimers.set(client.url, claimer).size);
		runs.push(claimer.run());
		void showPresence(client, context.reporting.signal);
		return claimer;
	}

	const removeStopListeners = listenForStop(options.signal, () => context.claiming.abort());
	let unsubscribe: (() => void) | undefined;
	try {
		if (mqttUrl) {
			unsubscribe = await subscribeToNodes(mqttUrl, context, {
				onStatus: (url, announced) => claimerOf(context.clientOf(url)).setAnnounced(announced),
				onDisconnect: () => claimers.forEach((claimer) => claimer.setAnnounced(undefined)),
			});
		}
		for (const client of listed) claimerOf(client);
		await Promise.race([whenAborted(context.claiming.signal), ...(untilIdle ? [Promise.all(runs)] : [])]);
		await shutDown(context, runs, graceMs);
	} finally {
		unsubscribe?.();
		removeStopListeners();
	}
	if (context.fatalError) throw context.fatalError;
	return context.summary;
}

async function shutDown(context: WorkerContext, runs: readonly Promise<void>[], graceMs: number): Promise<void> {
	const giveUp = (): void => context.reporting.abort(new Error('the node did not answer before the worker stopped'));
	const timers = [
		setTimeout(() => context.rendering.abort(), graceMs),
		setTimeout(giveUp, graceMs + LAST_REPORTS_TIMEOUT_MS),
	];
	context.claiming.abort();
	await Promise.all(runs);
	timers.forEach(clearTimeout);
	giveUp();
}

/** Returns a function that removes the listeners. A second Ctrl-C is not caught, and so ends the process. */
function listenForStop(signal: AbortSignal | undefined, stop: () => void): () => void {
	if (!signal) {
		for (const name of STOP_SIGNALS) process.once(name, stop);
		return () => STOP_SIGNALS.forEach((name) => process.off(name, stop));
	}
	if (signal.aborted) stop();
	signal.addEventListener('abort', stop);
	return () => signal.removeEventListener('abort', stop);
}
