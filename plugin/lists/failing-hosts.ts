import { hostOfKey } from '../../protocol/cache-key.ts';
import type { FailingHost } from '../../protocol/failures.ts';
import { maskPasswords } from '../../protocol/secrets.ts';
import type { Context } from '../sync/context.ts';

/** `keys` are of failing rows, longest failing first. It reads one row for each host. */
export async function countByHost({ store, memory }: Context, keys: readonly string[]): Promise<FailingHost[]> {
	const tallies = new Map<string, { failing: number; lastKey: string }>();
	for (const key of keys) {
		const host = hostOfKey(key);
		if (host !== undefined) tallies.set(host, { failing: (tallies.get(host)?.failing ?? 0) + 1, lastKey: key });
	}
	const rows = await store.schedule.read([...tallies.values()].map(({ lastKey }) => lastKey));
	const hosts = [...tallies].map(([host, { failing, lastKey }], index): FailingHost => {
		const error = rows[index]?.lastError;
		const { blockedBy } = memory.stats.leaseAndBlockOf(lastKey, host);
		return { host, failing, lastError: typeof error === 'string' ? maskPasswords(error) : null, blockedBy };
	});
	return hosts.toSorted((one, other) => other.failing - one.failing || one.host.localeCompare(other.host));
}
