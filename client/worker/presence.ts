import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { PRESENCE_MS } from '../../protocol/jobs.ts';
import type { QueueClient } from '../queue-client.ts';
import { backoffMs, REQUEST_TIMEOUT_MS, sleep, withTimeout } from './waiting.ts';

/** Containers may share both a host name and a process id. */
export function newWorkerId(): string {
	return `${encodeURIComponent(hostname())}-${process.pid}-${randomBytes(2).toString('hex')}`;
}

/** Keeps a request open until the signal fires. The claims report any trouble, and an older node lacks the route. */
export async function showPresence(client: QueueClient, signal: AbortSignal): Promise<void> {
	for (let failures = 0; !signal.aborted; await sleep(backoffMs(failures), signal)) {
		const call = (limited: AbortSignal): Promise<unknown> => client.call('presence', {}, limited);
		failures = await withTimeout(PRESENCE_MS + REQUEST_TIMEOUT_MS, signal, call).then(
			() => 0,
			() => failures + 1,
		);
	}
}
