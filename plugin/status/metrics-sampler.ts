import { MINUTE_MS, SECOND_MS } from '../../protocol/limits.ts';
import type { Sample } from '../memory/index.ts';
import type { Context } from '../sync/context.ts';
import { assessCapacity, countGrantable } from './capacity.ts';
import { surveyBacklog } from './lateness.ts';
import type { Series } from '../../protocol/history.ts';
import { rounded } from '../../protocol/words.ts';

const SAMPLE_GAP_MS = SECOND_MS;
/** A burst, such as an import, is no cause for a warning. */
const WARN_AFTER_MS = 2 * MINUTE_MS;
const WARNING_GAP_MS = 15 * MINUTE_MS;

/** Samples the queue for the charts and the rates, passes on the headline figures, and warns of a growing backlog. */
export class MetricsSampler {
	readonly #context: Context;
	#warnAt: number | undefined;

	constructor(context: Context) {
		this.#context = context;
	}

	/** Returns how long to rest. */
	take(): number {
		const { memory, clock, log, recordAnalytics } = this.#context;
		const { lateness } = surveyBacklog(this.#context);
		const { due, leased, retrying } = memory.stats.status();
		const late = { latenessP50: lateness.p50, latenessP95: lateness.p95 };
		const counts = { due, leased, retrying, grantable: countGrantable(memory, due, memory.stats.blockedRows()) };
		const sample = { monotonic: clock.monotonic(), ...counts, ...late, ...memory.stats.flow() };
		memory.stats.addSample(sample);
		const capacity = assessCapacity(this.#context);
		recordAnalytics?.(sample.due, 'render-sweep-due');
		recordAnalytics?.(sample.leased, 'render-sweep-leased');
		recordAnalytics?.(lateness.p95, 'render-sweep-lateness');
		recordAnalytics?.(capacity.throughputPerSecond, 'render-sweep-throughput');
		if (capacity.demandPerSecond !== null) recordAnalytics?.(capacity.demandPerSecond, 'render-sweep-demand');

		const isBehind = capacity.verdict === 'falling-behind' && !memory.hosts.isNodePaused;
		this.#warnAt = isBehind ? (this.#warnAt ?? sample.monotonic + WARN_AFTER_MS) : undefined;
		if (this.#warnAt !== undefined && sample.monotonic >= this.#warnAt) {
			log.warn('the backlog outgrows the renderers', capacity.summary);
			this.#warnAt = sample.monotonic + WARNING_GAP_MS;
		}
		return SAMPLE_GAP_MS;
	}
}

/** The samples of the last `lastMs`. A rate needs the sample before it, so the very first is left out. */
export function readSeries({ memory, clock }: Context, lastMs: number): Series {
	const samples = memory.stats.samples(lastMs + SAMPLE_GAP_MS);
	const clockOffset = clock.now() - clock.monotonic();
	const column = (read: (sample: Sample, before: Sample) => number): number[] =>
		samples.slice(1).map((sample, index) => read(sample, samples[index]));
	const rateOf = (field: 'completed' | 'failed'): number[] =>
		column((one, before) =>
			rounded(((one[field] - before[field]) * SECOND_MS) / Math.max(1, one.monotonic - before.monotonic)),
		);
	return {
		time: column(({ monotonic }) => Math.round(monotonic + clockOffset)),
		due: column(({ due }) => due),
		leased: column(({ leased }) => leased),
		retrying: column(({ retrying }) => retrying),
		completedPerSecond: rateOf('completed'),
		failedPerSecond: rateOf('failed'),
		latenessP50: column(({ latenessP50 }) => latenessP50),
		latenessP95: column(({ latenessP95 }) => latenessP95),
	};
}
