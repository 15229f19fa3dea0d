/** The leader's service. When a trial fails that had passed, it makes this node's pages due that were passed by it. */
import { groupBy } from '../../protocol/batches.ts';
import { hostOfKey } from '../../protocol/cache-key.ts';
import { DAY_MS, MINUTE_MS, SECOND_MS } from '../../protocol/limits.ts';
import { rowsOfHost } from '../accidents/sample.ts';
import type { Trial } from '../domain/kind.ts';
import { makeDue } from '../schedule/make-due.ts';
import type { Context } from '../sync/context.ts';
import { ownersOf } from '../sync/owners.ts';
import { FACTS_CACHED_MS, latestEvents, readTrial } from './trials.ts';

const MAX_FAILURES = 200;
const GAP_PER_FAILURE_MS = 20;
/** Every thread has heard of a failure after this long, and the pages are gone through once more. */
const SETTLING_MS = MINUTE_MS;

export class Recall {
	readonly #context: Context;
	#done = new Set<string>();

	constructor(context: Context) {
		this.#context = context;
	}

	/** Resolves to how long to sleep. */
	async pass(): Promise<number> {
		const context = this.#context;
		const now = context.clock.now();
		const failures = (await latestEvents(context, 'failed', MAX_FAILURES)).filter(({ at }) => now - at < DAY_MS);
		const turns = new Map<string, Trial>();
		for (const { trial: id, at } of failures) {
			const trial = await readTrial(context, id);
			if (trial?.passed && trial.failed)
				turns.set(`${id} ${now - at > SETTLING_MS} ${ownersOf(context).join()}`, trial);
		}
		const news = [...turns].filter(([name]) => !this.#done.has(name)).map(([, trial]) => trial);
		// A thread that has yet to hear of the failure would settle a recalled page by a check.
		if (news.length > 0) await context.clock.sleep(FACTS_CACHED_MS);
		for (const [host, trials] of groupBy(news, ({ failed }) => hostOfKey(failed!.key)!)) {
			await this.#recall(host, new Set(trials.map(({ id }) => id)));
		}
		this.#done = new Set(turns.keys());
		return SECOND_MS + failures.length * GAP_PER_FAILURE_MS;
	}

	async #recall(host: string, ids: Set<string>): Promise<void> {
		const context = this.#context;
		for await (const rows of rowsOfHost(context, host)) {
			const keys = context.memory.cluster.onlyOwned(rows, ([key]) => key).map(([key]) => key);
			const pages = await Promise.all(keys.map((key) => context.store.pages.read(key)));
			const passed = keys.filter(
				(_, index) => !pages[index]?.isDisplaced && pages[index]?.passedBy?.some((id) => ids.has(id)),
			);
			await makeDue(context, passed);
		}
	}
}
