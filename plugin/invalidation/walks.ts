import { groupBy } from '../../protocol/batches.ts';
import { splitCacheKey } from '../../protocol/cache-key.ts';
import type { Invalidation } from '../../protocol/invalidation.ts';
import { SECOND_MS } from '../../protocol/limits.ts';
import { InvalidationSet } from '../domain/invalidation-set.ts';
import { dueForRetirement, invalidateRow } from '../domain/invalidation.ts';
import { isSameList } from '../domain/ownership.ts';
import { normalizeRow, type Row, type StoredRow } from '../domain/row.ts';
import { markStalePages } from './retire.ts';
import type { Context } from '../sync/context.ts';
import { checkpointName, readProgress, stagesOf, type Progress, type Stage } from './progress.ts';
import { ownersOf } from '../sync/owners.ts';
import { walkMostHitFirst, type HitRowEdit } from '../sync/most-hit.ts';

const IDLE_MS = 100;
/** Walks take turns, so a short one does not wait for a long one. Any more wait, and then share one walk. */
const MAX_WALKS_AT_ONCE = 4;
const TIDY_GAP_MS = 5 * SECOND_MS;

/** Applies each invalidation to this node's rows, and retires old ones. Those at the same key share a walk. */
export class InvalidationWalks {
	readonly #context: Context;
	/** This node's, by the id of the invalidation. Undefined until it has been read. */
	#progress: Map<string, Progress> | undefined;
	#tidiedAt = -Infinity;

	constructor(context: Context) {
		this.#context = context;
	}

	/** Resolves to how long to sleep. */
	async pass(): Promise<number> {
		const { invalidations, memory, clock } = this.#context;
		if (invalidations.isBehind) await invalidations.refresh();
		const { all } = invalidations;
		if ((all.length === 0 && !this.#progress?.size) || !memory.cluster.isOwner) return IDLE_MS;
		const owners = ownersOf(this.#context);
		const progress = await this.#resume(all, owners);
		const retirable = dueForRetirement(all, clock.now()).filter(({ id }) => progress.get(id)!.stage === 'applied');
		const oldestGrantedAt = retirable.length > 0 ? memory.leases.oldestGrantedAt : Infinity;
		for (const { id, at } of retirable) {
			// A job from before it may still bring a page that it concerns.
			if (at < oldestGrantedAt) progress.set(id, { ...progress.get(id)!, stage: 'pages' });
		}
		// A peer's clock may be ahead. A render that was granted here before `at` would only be stale again.
		const inStage = (stage: Stage): Invalidation[] =>
			all.filter(({ id, at }) => at < clock.now() && progress.get(id)!.stage === stage);
		const placeOf = ({ id }: Invalidation): string => progress.get(id)!.after;
		const pending = new InvalidationSet(inStage('rows'));
		const rowWalks = [...groupBy(pending.all, placeOf).values()];
		for (const group of rowWalks.slice(0, MAX_WALKS_AT_ONCE)) await this.#stepRows(group, pending);
		const [pageWalk] = groupBy(inStage('pages'), placeOf).values();
		if (pageWalk) await this.#stepPages(pageWalk);
		if (clock.monotonic() - this.#tidiedAt >= TIDY_GAP_MS) await this.#tidy(all, owners);
		return rowWalks.length > 0 || pageWalk ? 0 : IDLE_MS;
	}

	/** Gives every invalidation its progress: the one that was saved, or a start. */
	async #resume(all: readonly Invalidation[], owners: string[]): Promise<Map<string, Progress>> {
		const { store, node } = this.#context;
		const saved = this.#progress ? undefined : await readProgress(store.checkpoints);
		const entries = all.map(({ id }): [string, Progress] => {
			const known = this.#progress?.get(id) ?? saved?.get(id)?.get(node);
			const isValid = known !== undefined && isSameList(known.owners, owners);
			return [id, isValid ? known : { stage: 'rows', after: '', owners, queued: known?.queued ?? 0 }];
		});
		return (this.#progress = new Map(entries));
	}

	/** A row gets all the `pending` invalidations in one write, so the walks of the others need not write it again. */
	async #stepRows(group: Invalidation[], pending: InvalidationSet): Promise<void> {
		const progress = this.#progress!;
		const patterns = group.map(({ match }) => match);
		const { after } = progress.get(group[0].id)!;
		const edit: HitRowEdit = (key, stored, wasHit) => this.#invalidate(pending, key, stored, wasHit);
		const { next, changedKeys } = await walkMostHitFirst(this.#context, patterns, after, edit);
		for (const key of changedKeys) progress.get(pending.latest(splitCacheKey(key).url)!.id)!.queued++;
		await this.#save(group, next === null ? 'applied' : 'rows', next ?? '');
	}

	async #stepPages(group: Invalidation[]): Promise<void> {
		const { after } = this.#progress!.get(group[0].id)!;
		const next = await markStalePages(this.#context, new InvalidationSet(group), after);
		await this.#save(group, next === null ? 'retired' : 'pages', next ?? '');
		if (next === null) this.#tidiedAt = -Infinity;
	}

	async #save(group: readonly Invalidation[], stage: Stage, after: string): Promise<void> {
		const { store, node } = this.#context;
		const progress = this.#progress!;
		for (const { id } of group) progress.set(id, { ...progress.get(id)!, stage, after });
		await store.checkpoints.write(new Map(group.map(({ id }) => [checkpointName(id, node), progress.get(id)!])));
	}

	#invalidate(set: InvalidationSet, key: string, stored: StoredRow, wasHit?: boolean): Row | undefined {
		const { memory, clock } = this.#context;
		const { url } = splitCacheKey(key);
		const latest = set.latest(url);
		const row = latest && normalizeRow(key, stored);
		if (!row) return undefined;
		const isLeased = (): boolean => memory.leases.view(key) !== undefined;
		const purge = latest.purge ? undefined : set.latestPurge(url);
		const purged = purge && invalidateRow(row, purge, isLeased, clock.now(), wasHit);
		return invalidateRow(purged ?? row, latest, isLeased, clock.now(), wasHit) ?? purged;
	}

	/** Deletes what every owner has retired, and repeats any write that a peer seems to have missed. */
	async #tidy(all: readonly Invalidation[], owners: readonly string[]): Promise<void> {
		const { store, clock, node, memory, options } = this.#context;
		this.#tidiedAt = clock.monotonic();
		const fleet = await readProgress(store.checkpoints);
		const unheard = all.filter(
			({ id, at }) =>
				clock.now() - at > TIDY_GAP_MS && owners.some((owner) => owner !== node && !fleet.get(id)?.has(owner)),
		);
		if (unheard.length > 0) await store.invalidations.add(unheard);

		// With `replicas`, a silent node may hold pages that no owner has, and would bring them back unmarked.
		const mayHidePages =
			options().replicas !== null && memory.cluster.view?.fleet.some(({ state }) => state === 'silent');
		const retired = all.filter(
			({ id }) => !mayHidePages && stagesOf(fleet, id, owners).every((stage) => stage === 'retired'),
		);
		if (retired.length > 0) await store.invalidations.remove(retired.map(({ id }) => id));

		const isGone = (id: string, holder: string): boolean =>
			retired.some((invalidation) => invalidation.id === id) || (holder === node && !this.#progress!.has(id));
		const names = [...fleet].flatMap(([id, byNode]) =>
			[...byNode.keys()].filter((holder) => isGone(id, holder)).map((holder) => checkpointName(id, holder)),
		);
		if (names.length > 0) await store.checkpoints.write(new Map(names.map((name) => [name, null])));
	}
}
