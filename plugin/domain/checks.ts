/** When a check may stand in for a render. */
import { splitCacheKey } from '../../protocol/cache-key.ts';
import type { UncheckableReason } from '../../protocol/inputs.ts';
import type { Options } from '../../protocol/options.ts';
import { isMarkedSince } from './invalidation.ts';
import { InvalidationSet } from './invalidation-set.ts';
import { grantTimeOfPage, type PageHead } from './page.ts';
import type { Row } from './row.ts';
import { ruleForKey } from './rules.ts';
import { standingOf } from './standing.ts';

export type RenderReason =
	| UncheckableReason
	| 'no-record'
	| 'requested'
	| 'invalidated'
	| 'changed'
	| 'troubled'
	| 'too-old';

export function areChecksOn({ maxRenderAge, rules }: Options): boolean {
	return maxRenderAge > 0 || rules.some((rule) => rule.maxRenderAge);
}

/** 0 if the page is never checked. */
export function maxRenderAgeOf(options: Options, key: string): number {
	return ruleForKey(options, key)?.maxRenderAge ?? options.maxRenderAge;
}

/** Why a job that is granted at `time` has to render the page in full. Undefined if a check will do. */
export function reasonToRender(
	row: Row,
	page: PageHead | undefined,
	invalidations: InvalidationSet,
	options: Options,
	time: number,
): RenderReason | undefined {
	if (page?.inputs === undefined) return page?.uncheckable ?? 'no-record';
	if (row.requestedAt !== undefined) return 'requested';
	const standing = standingOf({ key: row.cacheKey, row, page }, invalidations, options, time);
	if (standing === 'invalidated' || standing === 'purged') return 'invalidated';
	if (standing === 'expired' || time - grantTimeOfPage(page) > maxRenderAgeOf(options, row.cacheKey)) return 'too-old';
	if (row.owesCheck && !isMarkedSince(row.changedAt, row.renderGrantedAt ?? 0, time)) return 'changed';
	const hasRedirected = row.lastOutcome === 'redirected' || row.lastOutcome === 'moved';
	return row.failingSince !== undefined || hasRedirected || standing === 'missing' ? 'troubled' : undefined;
}

/** Whether a job had to render in full when it was granted. What was asked for since keeps the row due by itself. */
export function wasFullRenderOwed(
	{ row, token, grantedAt }: { row: Row; token: number; grantedAt: number },
	page: PageHead | undefined,
	invalidations: InvalidationSet,
	options: Options,
): boolean {
	const atGrant = { ...row, failingSince: undefined };
	if (row.followUpOf === token) atGrant.requestedAt = undefined;
	if ((row.invalidatedAt ?? 0) >= grantedAt) atGrant.invalidatedAt = atGrant.purgedAt = undefined;
	if ((row.changedAt ?? 0) >= grantedAt) atGrant.owesCheck = undefined;
	const isJobCurrent = invalidations.validityOf(splitCacheKey(row.cacheKey).url, grantedAt) === 'current';
	const earlier = isJobCurrent ? invalidations : new InvalidationSet([]);
	return reasonToRender(atGrant, page, earlier, options, grantedAt) !== undefined;
}
