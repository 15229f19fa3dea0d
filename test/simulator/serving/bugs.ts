import { InvalidationSet } from '../../../plugin/domain/invalidation-set.ts';
import { Invalidations } from '../../../plugin/invalidation/in-force.ts';
import { ServingMemory } from '../../../plugin/memory/index.ts';
import { PageCache } from '../../../plugin/serving/page-cache.ts';
import { PageServer } from '../../../plugin/serving/page-server.ts';

const plantInCache = (replace, spoil) =>
	replace(
		PageCache,
		'set',
		(_, set) => (key, stamp, servable) => set(key, stamp, servable && Object.assign(servable, spoil(servable))),
	);

/** Bugs that only a crawler would notice, in the form that planted-bugs.test.ts takes. */
export const SERVING_BUGS = [
	{
		name: 'a thread that hears of a purge only at its next poll',
		symptom: /^purged page/,
		plant: (replace) => replace(Invalidations, 'refresh', () => async () => {}),
	},
	{
		name: 'an invalidation that holds only once its walk has reached the row',
		symptom: /^stale hit: .* invalidated/,
		plant: (replace) =>
			replace(
				InvalidationSet,
				'validityOf',
				(_, validityOf) => (url, grantedAt) => (validityOf(url, grantedAt) === 'purged' ? 'purged' : 'current'),
			),
	},
	{
		name: 'a cached page that never falls overdue',
		symptom: /^stale hit: .* past due/,
		firstSeed: 14,
		plant: (replace) => plantInCache(replace, ({ staleAt }) => ({ staleAt: staleAt && Infinity })),
	},
	{
		name: 'a redirect that is compared with the normal form, and not with what was asked for',
		symptom: /^redirect to itself/,
		plant: (replace) => replace(PageServer, 'serve', (_, serve) => (url, device) => serve(url.split('?')[0], device)),
	},
	{
		name: 'a cache that is not told of a new render',
		symptom: /^old answer/,
		firstSeed: 48,
		plant: (replace) => replace(ServingMemory, 'markWritten', () => () => {}),
	},
	{
		name: 'a cache that calls a page stale sooner than lists do',
		symptom: /^list disagrees/,
		firstSeed: 19,
		plant: (replace) => plantInCache(replace, ({ renderedAt }) => ({ staleAt: renderedAt })),
	},
];
