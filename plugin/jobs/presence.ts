/** A renderer keeps one request open for as long as it runs, so the node sees at once when it is stopped or killed. */
import { PRESENCE_MS } from '../../protocol/jobs.ts';
import type { Context } from '../sync/context.ts';

const POLL_MS = 250;
/** For the renderer's next request to arrive. */
const GRACE_MS = 5000;

export async function holdPresence(
	{ memory, claims, clock }: Context,
	worker: string,
	isGone: () => boolean,
): Promise<void> {
	if (isGone()) return;
	const deadline = clock.monotonic() + PRESENCE_MS;
	const { dismissals } = claims;
	memory.stats.expectRenderer(worker, PRESENCE_MS + GRACE_MS);
	while (clock.monotonic() < deadline && claims.dismissals === dismissals) {
		await clock.sleep(POLL_MS);
		if (isGone()) return memory.stats.expectRenderer(worker, 0);
	}
}
