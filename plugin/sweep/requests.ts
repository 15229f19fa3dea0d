/** Any thread may ask for a sweep, which the leader then runs. */
import { Unavailable } from '../../protocol/errors.ts';
import type { SweepReport } from '../../protocol/sweep.ts';
import type { Context } from '../sync/context.ts';

/** Poll too: nobody notifies waiters once the buffer is replaced. */
const POLL_MS = 250;
const TIMEOUT_MS = 110_000;

/** Has the leader run a sweep that begins after this call. Callers who ask together share one. */
export async function askForSweep({ memory: { sweeps }, clock }: Context, isFull: boolean): Promise<SweepReport> {
	const request = sweeps.request(isFull);
	const deadline = clock.monotonic() + TIMEOUT_MS;
	while (clock.monotonic() < deadline) {
		const seen = sweeps.answered.count;
		const report = sweeps.reportFor(request, isFull);
		if (report) return report;
		await Promise.race([sweeps.answered.after(seen), clock.sleep(POLL_MS)]);
	}
	throw new Unavailable('the sweep has not finished yet; status.lastSweep will show it');
}
