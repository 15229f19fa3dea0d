import type { QueueClient } from '../queue-client.ts';
import { Claimer } from './claimer.ts';
import { followFleet } from './fleet.ts';
import { settingsOf, type WorkerOptions, type WorkerSummary } from './options.ts';
import { Shift } from './shift.ts';
import { whenAborted } from './waiting.ts';

/** After the grace, for the last reports and releases. */
const LAST_WORDS_MS = 5000;
const STOP_SIGNALS = ['SIGTERM', 'SIGINT'];

/**
 * Claims jobs, renders and reports them until it is stopped, and then finishes or releases those in hand. It rides out
 * nodes that are down, and rejects only for bad options or when every node refuses it.
 */
export async function runWorker(options: WorkerOptions): Promise<WorkerSummary> {
	const shift = new Shift(settingsOf(options));
	const { nodes = [], mqttUrl, untilIdle, graceMs } = shift.settings;
	const listed = nodes.map((url) => shift.clientOf(url));
	const claimers = new Map<string, Claimer>();
	const runs: Promise<void>[] = [];

	function claimerOf(client: QueueClient): Claimer {
		let claimer = claimers.get(client.url);
		if (claimer) return claimer;
		claimer = new Claimer(client, shift, () => {
			if ([...claimers.values()].every(({ refusal }) => refusal)) shift.fail(claimer?.refusal);
		});
		shift.nodeCount = Math.max(listed.length, claimers.set(client.url, claimer).size);
		runs.push(claimer.run());
		return claimer;
	}

	const ignoreStops = heedStops(options.signal, () => shift.claiming.abort());
	let leaveFleet: (() => void) | undefined;
	try {
		if (mqttUrl) {
			leaveFleet = await followFleet(mqttUrl, shift, {
				onOutlook: (url, outlook) => claimerOf(shift.clientOf(url)).hear(outlook),
				onSilence: () => claimers.forEach((claimer) => claimer.hear(undefined)),
			});
		}
		for (const client of listed) claimerOf(client);
		await Promise.race([whenAborted(shift.claiming.signal), ...(untilIdle ? [Promise.all(runs)] : [])]);
		await windDown(shift, runs, graceMs);
	} finally {
		leaveFleet?.();
		ignoreStops();
	}
	if (shift.fault) throw shift.fault;
	return shift.summary;
}

async function windDown(shift: Shift, runs: readonly Promise<void>[], graceMs: number): Promise<void> {
	const giveUp = (): void => shift.reporting.abort(new Error('the node did not answer before the worker stopped'));
	const timers = [setTimeout(() => shift.rendering.abort(), graceMs), setTimeout(giveUp, graceMs + LAST_WORDS_MS)];
	shift.claiming.abort();
	await Promise.all(runs);
	timers.forEach(clearTimeout);
	giveUp();
}

/** Returns the function that stops listening. A second Ctrl-C is not caught, and so ends the process. */
function heedStops(signal: AbortSignal | undefined, stop: () => void): () => void {
	if (!signal) {
		for (const name of STOP_SIGNALS) process.once(name, stop);
		return () => STOP_SIGNALS.forEach((name) => process.off(name, stop));
	}
	if (signal.aborted) stop();
	signal.addEventListener('abort', stop);
	return () => signal.removeEventListener('abort', stop);
}
