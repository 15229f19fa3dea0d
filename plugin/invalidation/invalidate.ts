import { HttpError } from '../../protocol/errors.ts';
import type { Invalidated, InvalidationList } from '../../protocol/invalidation.ts';
import { MAX_INVALIDATIONS } from '../../protocol/limits.ts';
import { invalidationId } from '../domain/invalidation.ts';
import { drawToken, secureRandom } from '../domain/job-id.ts';
import type { Clock } from '../ports/clock.ts';
import { readProgress, stagesOf } from './progress.ts';
import { ownersOf } from '../sync/owners.ts';
import type { Context } from '../sync/context.ts';

/** Stores one record, which every node's leader then applies to its rows. It does not wait for the scheduler. */
export async function invalidate(
	{ store, invalidations }: Pick<Context, 'store' | 'invalidations'>,
	clock: Clock,
	match: string,
	purge: boolean,
): Promise<Invalidated> {
	await invalidations.refresh();
	if (invalidations.all.length >= MAX_INVALIDATIONS) {
		throw new HttpError(429, `${MAX_INVALIDATIONS} invalidations are in force; try again once older ones are retired`);
	}
	const at = clock.now();
	const id = invalidationId(at, drawToken(secureRandom));
	await store.invalidations.add([{ id, match, purge, at }]);
	return { id, at };
}

export async function listInvalidations(context: Context): Promise<InvalidationList> {
	await context.invalidations.refresh();
	const fleet = await readProgress(context.store.checkpoints);
	const owners = ownersOf(context);
	const invalidations = context.invalidations.all.toReversed().map((invalidation) => {
		const stages = stagesOf(fleet, invalidation.id, owners);
		const queued = [...(fleet.get(invalidation.id)?.values() ?? [])].reduce((sum, one) => sum + one.queued, 0);
		const isApplied = stages.length > 0 && stages.every((stage) => stage !== undefined && stage !== 'rows');
		return { ...invalidation, queued, isApplied };
	});
	return { invalidations };
}
