/** This node's failing pages, counted by host. */
import { useQuery } from '@tanstack/preact-query';
import type { FailingHost, FailingHosts } from '../../protocol/failures.ts';
import { batches, get } from '../api.ts';
import { useStatus } from '../queries.ts';

export interface Failing {
	/** Those with the most failing pages first. */
	hosts: FailingHost[];
	/** False if the count stopped before the last failing page. */
	isWhole: boolean;
}

const REFRESH_MS = 5000;
/** An outage can fail a million pages, which is too many to count every few seconds. */
const MAX_LIVE_BATCHES = 10;
const NONE: Failing = { hosts: [], isWhole: true };

export async function countFailing(maxBatches: number, signal: AbortSignal): Promise<Failing> {
	const byHost = new Map<string, FailingHost>();
	let isWhole = false;
	let batchesLeft = maxBatches;
	for await (const { hosts, next } of batches((after) => get<FailingHosts>('failing_hosts', { after }, signal))) {
		for (const host of hosts) {
			const known = byHost.get(host.host);
			const latest = known && known.lastFailedAt > host.lastFailedAt ? known : host;
			byHost.set(host.host, { ...latest, failing: host.failing + (known?.failing ?? 0) });
		}
		isWhole = next === null;
		if (--batchesLeft === 0) break;
	}
	return { hosts: [...byHost.values()].toSorted((one, other) => other.failing - one.failing), isWhole };
}

export function useFailingHosts(): Failing {
	const enabled = useStatus().failing > 0;
	const { data = NONE } = useQuery({
		queryKey: ['failing_hosts', 'live', enabled],
		queryFn: ({ signal }) => countFailing(MAX_LIVE_BATCHES, signal),
		refetchInterval: REFRESH_MS,
		enabled,
		gcTime: 0,
	});
	return enabled ? data : NONE;
}
