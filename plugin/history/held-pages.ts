/** The leader's service. It makes this node's pages due that an endpoint held up, once that is dead or answers again. */
import { hostOfKey } from '../../protocol/cache-key.ts';
import { MINUTE_MS, SECOND_MS } from '../../protocol/limits.ts';
import { deathOf, isFailing, type EndpointHistory } from '../domain/endpoint.ts';
import { toWhole } from '../domain/row.ts';
import { goodPageOf } from '../domain/ruling.ts';
import { readHoldings } from '../pages/holdings.ts';
import { paced } from '../ports/clock.ts';
import { readAll, type IndexEntry } from '../ports/store.ts';
import { makeDue } from '../schedule/make-due.ts';
import { scanOwnEntries } from '../status/indexed-counts.ts';
import type { Context } from '../sync/context.ts';
import { ownersOf } from '../sync/owners.ts';
import { idOfEndpoint, withAnswers } from './endpoints.ts';

const ENTRIES_PER_READ = 250;
const GAP_PER_ENDPOINT_MS = 5;
/** The jobs that were out at a death have ended after this long, and the pages are gone through once more. */
const SETTLING_MS = 2 * MINUTE_MS;
/** Every node has seen the end of a run by then. */
const ENDED_KEPT_MS = 10 * MINUTE_MS;

export class HeldPages {
	readonly #context: Context;
	#followedUp = new Set<string>();

	constructor(context: Context) {
		this.#context = context;
	}

	/** Resolves to how long to sleep. */
	async pass(): Promise<number> {
		const context = this.#context;
		const { store, memory, clock } = context;
		const runs = await withAnswers(context, [...(await readAll(store.endpointFailures)).values()]);
		const now = clock.now();
		const turns = new Map<string, EndpointHistory>();
		for (const run of runs) {
			const deaths = [deathOf(run, false), deathOf(run, true)];
			const times = isFailing(run) ? deaths.flatMap((at) => [at, at + SETTLING_MS]) : [run.failingSince];
			const last = times.findLast((at) => at <= now);
			if (last !== undefined) turns.set(`${idOfEndpoint(run)} ${last} ${ownersOf(context).join()}`, run);
		}
		const news = [...turns].filter(([name]) => !this.#followedUp.has(name)).map(([, run]) => run);
		if (news.length > 0) await this.#release(news);
		this.#followedUp = new Set(turns.keys());

		const ended = runs.filter((run) => !isFailing(run) && now - run.answeredAt! > ENDED_KEPT_MS);
		await store.endpointFailures.drop(memory.cluster.onlyOwned(ended, ({ host }) => host).map(idOfEndpoint));
		return SECOND_MS + runs.length * GAP_PER_ENDPOINT_MS;
	}

	async #release(runs: EndpointHistory[]): Promise<void> {
		const context = this.#context;
		const hosts = new Set(runs.map(({ host }) => host));
		const time = runs.reduce((first, run) => Math.min(first, isFailing(run) ? 0 : startOf(run)), Infinity);
		const failing = scanOwnEntries(context, 'failingSince', { time }, ENTRIES_PER_READ);
		for await (const page of paced(context.clock, failing, 0)) {
			const entries = page.filter(({ key }) => hosts.has(hostOfKey(key)!));
			const areHeld = await Promise.all(entries.map((entry) => this.#isHeld(entry, runs)));
			await makeDue(
				context,
				entries.filter((_, index) => areHeld[index]).map(({ key }) => key),
			);
		}
	}

	async #isHeld({ key, time: failingSince }: IndexEntry, runs: EndpointHistory[]): Promise<boolean> {
		const { store, invalidations, clock } = this.#context;
		const [account] = await store.accounts.read([key]);
		const host = hostOfKey(key);
		const causes = runs.filter((run) => run.host === host && account?.failed.includes(run.hash));
		if (causes.length === 0) return false;
		const [row] = await store.schedule.read([key]);
		const good = goodPageOf(await readHoldings(store, key, row), invalidations.current);
		const triedAt = toWhole(row?.attemptGrantedAt) ?? 0;
		return causes.some((run) => {
			// One broken product makes its endpoint fail and recover without end, and is released only the first time.
			if (!isFailing(run)) return failingSince > startOf(run) && triedAt <= run.answeredAt!;
			const diedAt = deathOf(run, good !== undefined && !good.partial);
			return triedAt < diedAt && diedAt <= clock.now();
		});
	}
}

/** A page's failure is committed just before its endpoint's. */
function startOf({ failingSince }: EndpointHistory): number {
	return failingSince - 5 * SECOND_MS;
}
