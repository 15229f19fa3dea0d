import { canGrant } from '../memory/granting.ts';
import type { Context } from '../sync/context.ts';
import { outlookOf, type Outlook } from './status.ts';

const MIN_GAP_MS = 250;
const HEARTBEAT_MS = 10_000;

/** Keeps this node's retained message current, and repeats it to wake renderers that went to sleep on an empty claim. */
export class Reporter {
	readonly #context: Context;
	#published: Outlook | undefined;
	#publishedAt = -Infinity;
	#owesWakeUp = false;

	constructor(context: Context) {
		this.#context = context;
	}

	async report(): Promise<void> {
		const { memory, clock } = this.#context;
		const sinceLastMs = clock.steady() - this.#publishedAt;
		if (sinceLastMs < MIN_GAP_MS) return;
		const outlook = memory.locked((moment) => {
			const hasWork = canGrant(memory, moment);
			this.#owesWakeUp ||= hasWork && memory.board.ranDry === 1;
			memory.board.ranDry = Number(!hasWork);
			return outlookOf(memory, moment);
		});
		const hasChanged =
			outlook.status !== this.#published?.status ||
			outlook.earliestUpcomingMinute !== this.#published.earliestUpcomingMinute;
		if (hasChanged || this.#owesWakeUp || sinceLastMs >= HEARTBEAT_MS) await this.#publish(outlook);
	}

	async #publish(outlook: Outlook): Promise<void> {
		const { store, clock, node } = this.#context;
		await store.fleet.publish({ hostname: node, ...outlook, updatedTime: clock.now() });
		this.#published = outlook;
		this.#publishedAt = clock.steady();
		this.#owesWakeUp = false;
	}
}
