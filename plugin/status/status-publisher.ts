import type { Context } from '../sync/context.ts';
import type { StatusMessage } from '../../protocol/status.ts';

type Published = Pick<StatusMessage, 'status' | 'earliestUpcomingMinute'>;

const MIN_GAP_MS = 250;
const HEARTBEAT_MS = 10_000;

/** Keeps this node's retained message current, and repeats it to wake renderers that went to sleep on an empty claim. */
export class StatusPublisher {
	readonly #context: Context;
	#published: Published | undefined;
	#publishedAt = -Infinity;
	#owesWakeUp = false;

	constructor(context: Context) {
		this.#context = context;
	}

	async report(): Promise<void> {
		const { memory, store, clock, node } = this.#context;
		const sinceLastMs = clock.monotonic() - this.#publishedAt;
		if (sinceLastMs < MIN_GAP_MS) return;
		if (memory.leases.takeWakeUp()) this.#owesWakeUp = true;
		const { status, earliestUpcomingMinute } = memory.stats.status();
		const nodeStatus = { status, earliestUpcomingMinute };
		const hasChanged =
			nodeStatus.status !== this.#published?.status ||
			nodeStatus.earliestUpcomingMinute !== this.#published.earliestUpcomingMinute;
		if (!hasChanged && !this.#owesWakeUp && sinceLastMs < HEARTBEAT_MS) return;
		await store.fleet.publish({ hostname: node, ...nodeStatus, updatedTime: clock.now() });
		this.#published = nodeStatus;
		this.#publishedAt = clock.monotonic();
		this.#owesWakeUp = false;
	}
}
