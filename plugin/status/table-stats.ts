import { paced, SLOW_REST_MS } from '../ports/clock.ts';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../../protocol/limits.ts';
import type { Options } from '../../protocol/options.ts';
import { toDueTime } from '../../protocol/time.ts';
import { anchorFor, intervalFieldsOf, toInterval, toWhole, type StoredRow } from '../domain/row.ts';
import { phaseOf } from '../domain/phase.ts';
import { intervalUnder, ruleForKey } from '../domain/rules.ts';
import { slotAfter } from '../domain/slots.ts';
import type { Context } from '../sync/context.ts';
import { HOURS_AHEAD } from '../memory/index.ts';

/** A row takes a few microseconds to count, so with this gap the censuses take under a hundredth in all. */
const GAP_PER_ROW_MS = 0.5;
const MIN_GAP_MS = 2 * SECOND_MS;
const MAX_GAP_MS = 30 * MINUTE_MS;
const ORIGIN = /^[^/]*\/\/[^/]*\//;

/** What the schedule asks for, if every render is on time. */
class Tally {
	rows = 0;
	parked = 0;
	failing = 0;
	failingHosts = 0;
	demandPerSecond = 0;
	readonly hours = new Float64Array(HOURS_AHEAD);
	readonly #from: number;
	readonly #options: Options;
	/** Rows come in order of key, so those of one origin come together. `lead` is its failing rows less its others. */
	#origin = { prefix: '|', lead: 0 };

	constructor(from: number, options: Options) {
		this.#from = from;
		this.#options = options;
	}

	add(key: string, row: StoredRow): void {
		const dueAt = toDueTime(row.nextRenderTime);
		if (dueAt === undefined) return;
		this.rows++;
		const rule = ruleForKey(this.#options, key);
		const isFailing = toWhole(row.failingSince) !== undefined && !rule?.exclude;
		if (isFailing) this.failing++;
		if (row.oneOff === true) return;
		this.#addToOrigin(key, isFailing);
		const phase = phaseOf(row, this.#from);
		const isParked = phase === 'parked';
		if (isParked) this.parked++;
		if (rule?.exclude || phase === 'dormant') return;
		const { recheckInterval, defaultInterval } = this.#options;
		const adaptedMs = toInterval(row.adaptedInterval);
		const intervalMs = isParked
			? recheckInterval
			: (adaptedMs ?? intervalUnder(rule, intervalFieldsOf(row), defaultInterval).intervalMs);
		this.demandPerSecond += SECOND_MS / intervalMs;
		const anchor = isParked || adaptedMs ? dueAt : (toWhole(row.slotAnchor) ?? anchorFor(key, dueAt));
		if (dueAt > this.#from) this.#addRun(dueAt, Infinity);
		this.#addRun(slotAfter(anchor, intervalMs, Math.max(dueAt, this.#from)), intervalMs);
	}

	#addToOrigin(key: string, isFailing: boolean): void {
		if (!key.startsWith(this.#origin.prefix)) this.#origin = { prefix: ORIGIN.exec(key)?.[0] ?? key, lead: 0 };
		if (isFailing && ++this.#origin.lead === 1) this.failingHosts++;
		if (!isFailing && --this.#origin.lead === 0) this.failingHosts--;
	}

	/** Counts `first`, and each `intervalMs` after it, an hour at a time. */
	#addRun(first: number, intervalMs: number): void {
		for (let sinceMs = first - this.#from; sinceMs < HOURS_AHEAD * HOUR_MS;) {
			const hour = Math.floor(sinceMs / HOUR_MS);
			const count = Math.max(1, Math.ceil(((hour + 1) * HOUR_MS - sinceMs) / intervalMs));
			this.hours[hour] += count;
			sinceMs += count * intervalMs;
		}
	}
}

/** Counts all of this node's rows, slowly. Returns how long to rest before the next count. */
export async function countTable(
	context: Context,
	signal?: AbortSignal,
	onPage?: (page: [string, StoredRow][]) => Promise<void>,
): Promise<number> {
	const { memory, store, clock, options } = context;
	const countedAt = clock.now();
	const startedAt = clock.monotonic();
	const tally = new Tally(countedAt, options());
	for await (const page of paced(clock, store.schedule.scanRows(memory.batchSize), SLOW_REST_MS, signal)) {
		for (const [key, row] of memory.cluster.onlyOwned(page, ([key]) => key)) tally.add(key, row);
		await onPage?.(page);
	}
	const { rows, failingHosts, demandPerSecond } = tally;
	memory.stats.setTableCount({ countedAt, rows, failingHosts, demandPerSecond, hours: [...tally.hours] });
	memory.stats.setIndexedCount('parked', tally.parked, startedAt);
	memory.stats.setIndexedCount('failing', tally.failing, startedAt);
	return Math.min(MAX_GAP_MS, Math.max(MIN_GAP_MS, rows * GAP_PER_ROW_MS));
}
