import { URGENT } from '../../domain/score.ts';
import { NONE, Structure, type Layout } from '../shm/layout.ts';
import type { Groups } from './groups.ts';
import type { Ranking } from './ranking.ts';
import { TOP } from './tree.ts';

/** So many render-now rows in one run go before the scheduled ones. The rest take turns with them. */
const LONGEST_RUN = 1000;
/** Even a `missShare` of 1 leaves the other rows something. */
const MAX_MISS_SHARE = 0.99;

/**
 * Shares the grants between misses, render-now rows and scheduled rows, so that none can shut another out. It keeps an
 * account for the whole node, at TOP, and one for each host, whose limit they compete for too. Written under the lock.
 */
export class Ration extends Structure {
	readonly #missShare = this.layout.f64(1);
	/** A miss that goes before another row runs up a debt, which the grants of other rows pay off. */
	readonly #missDebt = this.layout.f64(this.length);
	/** How many render-now rows have gone before a scheduled one since the last time that none was waiting. */
	readonly #run = this.layout.u16(this.length);
	/** 1 if a render-now row has gone before the scheduled row that is next. */
	readonly #wasPassed = this.layout.bytes(this.length);
	readonly #groups: Groups;
	readonly #ranking: Ranking;

	constructor(layout: Layout, nodeCount: number, groups: Groups, ranking: Ranking) {
		super(layout, nodeCount);
		this.#groups = groups;
		this.#ranking = ranking;
	}

	setMissShare(share: number): void {
		this.#missShare[0] = Math.min(share, MAX_MISS_SHARE);
	}

	/** The group whose turn it is, or NONE. `scheduled` is the best scheduled one that may be granted. */
	takeTurn(scheduled: number, now: number): number {
		const { host: hostOf, isMiss } = this.#groups;
		const ranking = this.#ranking;
		let group = this.choose(TOP, ranking.oldestMiss(TOP), scheduled);
		if (group === NONE) return NONE;
		const host = hostOf[group];
		const scheduledOfHost = group === scheduled || scheduled === NONE ? scheduled : ranking.bestOf(host, now);
		if (group !== scheduled) group = this.choose(host, isMiss[group] === 1 ? group : NONE, scheduledOfHost);
		this.#count(TOP, group, scheduled);
		this.#count(host, group, scheduledOfHost);
		return group;
	}

	choose(owner: number, miss: number, scheduled: number): number {
		const request = this.#ranking.oldestRequest(owner);
		const isOwed = scheduled !== NONE && this.#wasPassed[owner] === 1 && this.#run[owner] >= LONGEST_RUN;
		const other = request === NONE || isOwed ? scheduled : request;
		return miss !== NONE && (other === NONE || this.#missDebt[owner] < this.#missShare[0]) ? miss : other;
	}

	/** A render-now row that fails ends the run, for it may be asked for again and again. */
	endRun(host: number): void {
		this.#run[TOP] = this.#run[host] = LONGEST_RUN;
	}

	#count(owner: number, group: number, scheduled: number): void {
		const share = this.#missShare[0];
		const debt = this.#missDebt[owner];
		const hasRequest = this.#ranking.oldestRequest(owner) !== NONE;
		if (this.#groups.isMiss[group] === 1) {
			this.#missDebt[owner] = hasRequest || scheduled !== NONE ? debt + 1 - share : 0;
			return;
		}
		if (debt > 0) this.#missDebt[owner] = Math.max(0, debt - share);
		const isPassed = scheduled !== NONE && this.#groups.weight[group] === URGENT;
		this.#wasPassed[owner] = Number(isPassed);
		if (!hasRequest) this.#run[owner] = 0;
		else if (isPassed && this.#run[owner] < LONGEST_RUN) this.#run[owner]++;
	}
}
