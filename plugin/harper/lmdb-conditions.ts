/**
 * On LMDB, Harper nests one `ifVersion` for each write of a transaction, and tries again if the innermost fails. But one for
 * a new key reports success when an outer one has failed. The whole transaction is then lost, be it ours or a peer's.
 */
import type { HarperTable } from './api.ts';

type Outcome = PromiseLike<boolean>;

/** Undocumented. */
interface ConditionalStore {
	ifVersion(...args: unknown[]): Outcome;
}

const mended = new WeakSet<ConditionalStore>();
/** The outcomes of the conditions that are being nested. A transaction may span tables. */
let nest: Outcome[] | undefined;

/** Has a nested condition for a new key report the failure of any other. */
export function mendConditions({ primaryStore }: HarperTable): void {
	const store = primaryStore as ConditionalStore | undefined;
	if (typeof store?.ifVersion !== 'function' || mended.has(store)) return;
	mended.add(store);
	const ifVersion = store.ifVersion.bind(store);
	store.ifVersion = (key, version, ...rest): Outcome => {
		const outer = nest;
		const outcomes = (nest ??= []);
		try {
			const outcome = ifVersion(key, version, ...rest);
			const isInnermost = outcomes.push(outcome) === 1;
			if (!outer || !isInnermost || version !== null) return outcome;
			// The outer ones have all returned by the time that this one is settled.
			return outcome.then(async () => (await Promise.all(outcomes)).every(Boolean));
		} finally {
			nest = outer;
		}
	};
}
