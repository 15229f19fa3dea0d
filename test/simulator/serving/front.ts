import { PageServer } from '../../../plugin/serving/page-server.ts';
import { Unavailable } from '../../../protocol/errors.ts';
import { SECOND } from '../../support/samples.ts';

const READY_TIMEOUT_MS = 10 * SECOND;

/** What plugin/app/runtime.ts gives a real thread for serving: its page server, and two chores that resolve to their rests. */
export function openFront(thread) {
	const { clock, invalidations } = thread.setup;
	const pageServer = new PageServer(thread.setup, async () => {
		for (const deadline = clock.monotonic() + READY_TIMEOUT_MS; !thread.scheduler; await clock.sleep(10)) {
			if (clock.monotonic() > deadline) throw new Unavailable('the scheduler is not ready; try again');
		}
		return thread.scheduler.context;
	});
	// An invalidation must hold from its answer on, so it is rarely left to a poll.
	const poll = () => invalidations.poll().then(() => 3 * SECOND);
	return { pageServer, chores: [poll, () => pageServer.hits.save(thread.scheduler?.context)] };
}
