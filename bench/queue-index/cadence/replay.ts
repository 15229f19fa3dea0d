/** Plays a trace against a policy. The policy sees only what a node would: hits, and whether a render found a change. */
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../../protocol/limits.ts';
import { slotAfter, spreadAnchor } from '../../../plugin/domain/slots.ts';
import type { Look } from '../../../plugin/domain/cadence/history.ts';
import { ladderOf } from '../../../plugin/domain/cadence/ladder.ts';
import { drawHits, type Random } from './hits.ts';
import type { Trace } from './trace.ts';

/** The plugin's defaults. */
export const LADDER = ladderOf(DAY_MS, HOUR_MS, 7 * DAY_MS);
/** A page that is made due at once is rendered at the start of the next step. */
export const STEP_MS = 15 * MINUTE_MS;

/** A policy calls this to set the next render of a page, which it knows by its place in `keys`. */
export type Reschedule = (page: number, dueAt: number) => void;

export interface Policy {
	/** It must reschedule the page. */
	onLook(page: number, look: Look): void;
	/** At the end of each step, with the renders of that step. */
	onStep?(now: number, renders: number): void;
}

/** Every page starts on its daily slot. */
export type PolicyFactory = (keys: readonly string[], start: number, reschedule: Reschedule) => Policy;

export interface Outcome {
	/** For each page, the scored time in which it had changed since its render. */
	staleMs: Float64Array;
	/** As shares of one render a page a day: in the scored days together, and on each day of the replay. */
	renders: number;
	dailyRenders: number[];
}

export function replay(trace: Trace, hitsPerDay: readonly number[], random: Random, factory: PolicyFactory): Outcome {
	const { pages, start, scoredFrom, end } = trace;
	const keys = pages.map(({ name }) => `https://trace.example/${name}|desktop`);
	const calendar = new Calendar(start, keys.length);
	for (const [page, key] of keys.entries()) calendar.set(page, slotAfter(spreadAnchor(key), DAY_MS, start));
	const policy = factory(keys, start, (page, dueAt) => calendar.set(page, dueAt));
	const renderedAt = new Float64Array(keys.length).fill(start);
	const changesSeen = new Int32Array(keys.length);
	const staleMs = new Float64Array(keys.length);
	const dailyRenders = Array.from({ length: (end - start) / DAY_MS }, () => 0);

	/** Returns whether the page had changed. */
	const refresh = (page: number, at: number): boolean => {
		const { changes } = pages[page];
		const seen = changesSeen[page];
		while (changesSeen[page] < changes.length && changes[changesSeen[page]] <= at) changesSeen[page]++;
		if (changesSeen[page] === seen) return false;
		staleMs[page] += Math.max(0, at - Math.max(scoredFrom, changes[seen]));
		return true;
	};

	for (let from = start; from < end; from += STEP_MS) {
		let renders = 0;
		calendar.runStep((page, at) => {
			const hits = drawHits((hitsPerDay[page] * (at - renderedAt[page])) / DAY_MS, random);
			renderedAt[page] = at;
			renders++;
			policy.onLook(page, { at, hasChanged: refresh(page, at), hits, cost: 1 });
		});
		dailyRenders[Math.floor((from - start) / DAY_MS)] += renders / keys.length;
		policy.onStep?.(from + STEP_MS, renders);
	}
	for (const page of keys.keys()) refresh(page, end);
	const scored = dailyRenders.slice((scoredFrom - start) / DAY_MS);
	const renders = scored.reduce((sum, share) => sum + share) / scored.length;
	return { staleMs, renders, dailyRenders };
}

/** The pages that are due in each step. */
class Calendar {
	readonly #start: number;
	readonly #dueAt: Float64Array;
	readonly #steps = new Map<number, number[]>();
	#nextStep = 0;

	constructor(start: number, pages: number) {
		this.#start = start;
		this.#dueAt = new Float64Array(pages);
	}

	set(page: number, dueAt: number): void {
		this.#dueAt[page] = Math.max(dueAt, this.#start + this.#nextStep * STEP_MS);
		const step = this.#stepOf(page);
		if (!this.#steps.has(step)) this.#steps.set(step, []);
		this.#steps.get(step)!.push(page);
	}

	runStep(render: (page: number, at: number) => void): void {
		const step = this.#nextStep++;
		const pages = this.#steps.get(step) ?? [];
		this.#steps.delete(step);
		// In order of time, so that no render is known to a policy before it has happened.
		pages.sort((one, other) => this.#dueAt[one] - this.#dueAt[other]);
		for (const page of pages) if (this.#stepOf(page) === step) render(page, this.#dueAt[page]);
	}

	#stepOf(page: number): number {
		return Math.floor((this.#dueAt[page] - this.#start) / STEP_MS);
	}
}
