import { MINUTE_MS, SECOND_MS } from '../../protocol/limits.ts';
import type { Insight, Renderer } from '../../protocol/status.ts';
import { rounded } from '../../protocol/words.ts';
import type { Memory, RendererReading } from '../memory/index.ts';

const LISTED_RENDERERS = 100;
/** Longer than a claim may wait. */
const ACTIVE_WITHIN_MS = 2 * MINUTE_MS;

/** The renderers that were seen last, by name. */
export function surveyRenderers(memory: Memory): Pick<Insight, 'renderers' | 'rendererCounts'> {
	const { latest, ...rendererCounts } = memory.stats.renderers(LISTED_RENDERERS, ACTIVE_WITHIN_MS);
	return { renderers: latest.map(describe).toSorted((one, other) => (one.id < other.id ? -1 : 1)), rendererCounts };
}

function describe({ name, recent, ...totals }: RendererReading): Renderer {
	const ended = recent.completed + recent.failed;
	return {
		id: name,
		...totals,
		perSecond: rounded((recent.completed * SECOND_MS) / Math.max(SECOND_MS, recent.spanMs)),
		failureRate: ended === 0 ? null : rounded(recent.failed / ended),
	};
}
