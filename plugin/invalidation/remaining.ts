/** Counts the pages that one invalidation has yet to get rendered. A later invalidation of them changes nothing in it. */
import { splitCacheKey } from '../../protocol/cache-key.ts';
import { HttpError, quote } from '../../protocol/errors.ts';
import type { Invalidation, Remaining } from '../../protocol/invalidation.ts';
import { defineCommand, runOn } from '../cluster/commands.ts';
import { settledOwners } from '../cluster/routing.ts';
import { toWhole, type StoredRow } from '../domain/row.ts';
import { findPages } from '../lists/find-pages.ts';
import { stateOf } from '../lists/page-facts.ts';
import type { Context } from '../sync/context.ts';

type Fate = Exclude<keyof Remaining, 'examples'>;

const MAX_EXAMPLES = 10;

const COUNT = defineCommand({
	name: 'countRemaining',
	async run(context, { match, at, after }: Invalidation & { after: string }) {
		const part = nothingRemaining();
		const next = await findPages(context, { match }, { after }, (rows) => {
			for (const [key, row] of rows) {
				const fate = fateOf(context, key, row, at);
				if (fate) part[fate]++;
				const isStuck = fate === 'failing' || fate === 'excluded';
				if (isStuck && part.examples.length < MAX_EXAMPLES) part.examples.push({ ...splitCacheKey(key), fate });
			}
			return true;
		});
		return { part, next };
	},
});

export async function countRemaining(context: Context, id: string): Promise<Remaining> {
	await context.invalidations.refresh();
	const invalidation = context.invalidations.all.find((one) => one.id === id);
	if (!invalidation) throw new HttpError(404, `id: there is no invalidation ${quote(id)}, or it has been retired`);
	const total = nothingRemaining();
	const countAt = async (owner: string, after: string): Promise<void> => {
		const { part, next } = await runOn(context, owner, COUNT, { ...invalidation, after });
		for (const fate of ['done', 'waiting', 'failing', 'excluded'] as const) total[fate] += part[fate];
		total.examples = [...total.examples, ...part.examples].slice(0, MAX_EXAMPLES);
		if (next !== null) await countAt(owner, next);
	};
	await Promise.all(settledOwners(context).map((owner) => countAt(owner, '')));
	return total;
}

/** Undefined if the row had nothing to invalidate. */
function fateOf(context: Context, key: string, row: StoredRow, at: number): Fate | undefined {
	if ((toWhole(row.renderGrantedAt) ?? 0) > at) return 'done';
	if (toWhole(row.lastRenderedAt) === undefined && (toWhole(row.invalidatedAt) ?? 0) < at) return undefined;
	const state = stateOf(context, key, row);
	if (state === 'invalid') return undefined;
	if (state === 'excluded') return state;
	return toWhole(row.failingSince) === undefined ? 'waiting' : 'failing';
}

function nothingRemaining(): Remaining {
	return { done: 0, waiting: 0, failing: 0, excluded: 0, examples: [] };
}
