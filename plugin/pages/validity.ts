/** What the invalidations in force say about a stored page. */
import { splitCacheKey } from '../../protocol/cache-key.ts';
import type { Row } from '../domain/row.ts';
import type { PageHead } from '../ports/page-store.ts';
import type { Context } from '../sync/context.ts';
import type { Validity } from '../invalidation/in-force.ts';

export function validityOfPage({ invalidations }: Context, { cacheKey }: Row, page: PageHead): Validity {
	return invalidations.validityOfPage(splitCacheKey(cacheKey).url, page);
}

/** The row remembers a purge after its invalidation has been retired. */
export function isPurged(context: Context, row: Row, page: PageHead): boolean {
	return row.purgedAt !== undefined || validityOfPage(context, row, page) === 'purged';
}
