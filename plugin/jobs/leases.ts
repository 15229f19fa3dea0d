import { messageOf, quote } from '../../protocol/errors.ts';
import type { LeaseAnswer } from '../../protocol/jobs.ts';
import { parseJobId } from '../domain/job-id.ts';
import type { Context } from '../sync/context.ts';
import { toWrite } from './complete-jobs.ts';

const EXPIRIES_PER_PASS = 2000;

/** Gives each live lease a whole `leaseTime` from now. */
export function extendLeases({ memory, options }: Context, ids: readonly string[]): LeaseAnswer[] {
	const expiries = memory.leases.extend(ids.map(parseJobId), options().leaseTime);
	return ids.map((id, index) => {
		const expiresAt = expiries[index];
		return expiresAt === undefined ? { id, status: 'stale' } : { id, status: 'accepted', expiresAt };
	});
}

export async function releaseLeases(context: Context, ids: readonly string[]): Promise<LeaseAnswer[]> {
	const outcome = { outcome: 'released' } as const;
	const writes = ids.map(parseJobId).map((grant) => grant && toWrite(context, { grant, outcome }));
	await context.writer.write(writes.filter((write) => write !== undefined));
	return ids.map((id, index) => ({ id, status: writes[index]?.decision.status ?? 'stale' }));
}

/** Ends a batch of expired leases, each as a failed attempt. Returns whether there may be more. */
export async function expireLeases(context: Context): Promise<boolean> {
	const { memory, log } = context;
	const expired = memory.leases.expired(EXPIRIES_PER_PASS);
	const outcome = { outcome: 'expired', error: 'the lease expired' } as const;
	const failures = await context.writer.attempt(expired.map((grant) => toWrite(context, { grant, outcome })));
	for (const [{ key }, error] of failures) log.warn('could not expire a lease', `${quote(key)}: ${messageOf(error)}`);
	return expired.length === EXPIRIES_PER_PASS && failures.size === 0;
}
