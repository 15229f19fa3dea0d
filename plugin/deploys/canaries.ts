/** Draws a trial's canaries, and passes the trial once they are all the same. Each is stored under the trial's id and its place. */
import { splitCacheKey } from '../../protocol/cache-key.ts';
import { CANARIES_PER_KIND } from '../../protocol/deploys.ts';
import { MINUTE_MS } from '../../protocol/limits.ts';
import { hasCanaries, type Canary, type NewCode, type Trial } from '../domain/kind.ts';
import { ruleForKey } from '../domain/rules.ts';
import { goodPageOf } from '../domain/ruling.ts';
import { readHoldings } from '../pages/holdings.ts';
import { readPrefix } from '../ports/keyed-store.ts';
import { renderNow } from '../schedule/schedule.ts';
import type { Context } from '../sync/context.ts';
import { placeOf, sampleOf } from './members.ts';
import { addFact, factsOf, isOpen, kindOfTrial, MAX_STEPS, readTrial, routeOf } from './trials.ts';

/** Where most pages have changed data, most canaries are void, and few renders could be saved. */
const MAX_CANARIES = 5 * CANARIES_PER_KIND;
const CANDIDATES = 2 * MAX_CANARIES;
/** A canary that has no result by then, as on a node with no worker, is replaced. */
const PATIENCE_MS = 15 * MINUTE_MS;

export async function advanceTrials(context: Context, ids: readonly string[]): Promise<void> {
	const drawn: string[] = [];
	// The lock only keeps this node's threads from drawing twice.
	await context.writer.underLocks([...new Set(ids)], async (id) => {
		drawn.push(...(await advance(context, id)));
	});
	if (drawn.length > 0) await renderNow(context, [...new Set(drawn)].map(splitCacheKey));
}

export async function canariesOf({ store, clock }: Context, id: string): Promise<Record<'all' | 'pending', Canary[]>> {
	const all = [...(await readPrefix(store.canaries, `${id} `)).values()];
	return {
		all,
		pending: all.filter(({ state, drawnAt }) => state === 'pending' && clock.now() - drawnAt < PATIENCE_MS),
	};
}

/** Resolves to the keys of the pages that it has drawn. */
async function advance(context: Context, id: string): Promise<string[]> {
	const { store, memory, clock } = context;
	// A canary that differs fails its trial before it stops being pending, so the trial is read second.
	const { all, pending } = await canariesOf(context, id);
	const trial = await readTrial(context, id, true);
	if (!trial || !isOpen(trial)) return [];
	const same = all.filter(({ state }) => state === 'same');
	// Those that finish first are no random sample, so all are waited for.
	if (same.length >= CANARIES_PER_KIND && pending.length === 0) {
		const newCode = trial.seen?.newCode;
		if (newCode && same.every(({ kind }) => kind === newCode.kind)) await pass(context, id, newCode);
		return [];
	}

	// Owners are picked by a hash, so any node's pages are a random sample. Each draws its part, in case all draw at once.
	const lacking = Math.min(CANARIES_PER_KIND - same.length - pending.length, MAX_CANARIES - all.length);
	const part = Math.ceil(CANARIES_PER_KIND / (memory.cluster.view?.owners.length || 1));
	const wanted = Math.min(lacking, part - memory.cluster.onlyOwned(pending, ({ key }) => key).length);
	if (wanted <= 0) return [];
	const known = new Set(all.map(({ key }) => key));
	const sample = await sampleOf(context, await kindsLeadingTo(context, kindOfTrial(id)), CANDIDATES);
	const candidates = sample.filter((key) => !known.has(key));
	const keys: string[] = [];
	for (const key of candidates.length < lacking ? [] : memory.cluster.onlyOwned(candidates, (key) => key)) {
		if ((await canBeCanary(context, key, trial)) && keys.push(key) === wanted) break;
	}
	if (keys.length < wanted) return [];
	const drawnAt = clock.now();
	await store.canaries.write(keys.map((key) => [`${id} ${placeOf(key)}`, { key, drawnAt, state: 'pending' }]));
	return keys;
}

async function pass(context: Context, id: string, newCode: NewCode): Promise<void> {
	const from = kindOfTrial(id);
	await addFact(context, `${newCode.kind} ${from}`, { fact: 'reached', from });
	await addFact(context, id, { fact: 'passed', at: context.clock.now(), ...newCode });
}

/** Pages that have not had their turn since an earlier deploy are still of the kind before it. */
async function kindsLeadingTo(context: Context, end: string): Promise<Set<string>> {
	const kinds = new Set([end]);
	for (const kind of kinds) {
		if (kinds.size > MAX_STEPS) break;
		for (const from of (await factsOf(context, kind)).reachedFrom) kinds.add(from);
	}
	return kinds;
}

/** Whether the trial could pass the page, and its render would be evidence. */
async function canBeCanary(context: Context, key: string, { id, code }: Trial): Promise<boolean> {
	const { store, memory, options, invalidations } = context;
	if (memory.leases.view(key) || !hasCanaries(options(), key) || ruleForKey(options(), key)?.exclude) return false;
	const holdings = await readHoldings(store, key, (await store.schedule.read([key]))[0]);
	const page = goodPageOf(holdings, invalidations.current);
	if (!holdings.row || holdings.row.failingSince !== undefined || !page?.kind || page.kind.code === code) return false;
	const { end, isClosed } = await routeOf(context, page);
	return end === kindOfTrial(id) && !isClosed;
}
