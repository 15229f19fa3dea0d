import { SECOND_MS } from '../../protocol/limits.ts';
import type { Sample } from '../memory/index.ts';

export type Progress = Pick<Sample, 'monotonic' | 'completed' | 'grantable'>;

/** A shorter measurement says too little to judge by. */
const MIN_WINDOW_MS = 2 * SECOND_MS;
/** The window is the shortest that has both this length and this many renders. */
const WINDOW_MS = 15 * SECOND_MS;
const WINDOW_RENDERS = 20;
/** A backlog that has grown by this factor is a new one. */
const GROWTH = 10;

/**
 * Renders a second while the present backlog has been there to work on, or null if it is too early to tell. Seconds that
 * were idle or paused, or came before the first result, say nothing about how fast the renderers are.
 */
export function recentRate(samples: readonly Progress[], now: Progress): number | null {
	const beforeBacklog = samples.findLastIndex(({ grantable }) => grantable * GROWTH <= now.grantable);
	const busy = samples.slice(beforeBacklog + 1);
	if (busy.length === 0) return null;
	const ageOf = ({ monotonic }: Progress): number => now.monotonic - monotonic;
	const rendersSince = ({ completed }: Progress): number => now.completed - completed;

	const working = busy.filter(({ completed }) => completed > busy[0].completed);
	const start = working.findLast((one) => ageOf(one) >= WINDOW_MS && rendersSince(one) >= WINDOW_RENDERS) ?? working[0];
	if (start && rendersSince(start) > 0) {
		return ageOf(start) < MIN_WINDOW_MS ? null : (rendersSince(start) * SECOND_MS) / ageOf(start);
	}
	return ageOf(start ?? busy[0]) < WINDOW_MS ? null : 0;
}
