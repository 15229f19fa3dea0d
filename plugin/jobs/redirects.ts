import { hostOfUrl, pageProblem, splitCacheKey, toCacheKey } from '../../protocol/cache-key.ts';
import { MAX_REDIRECT_HOPS } from '../../protocol/limits.ts';
import { asInherited } from '../../protocol/listed-by.ts';
import { askPeer } from '../cluster/row-calls.ts';
import { rankNodes } from '../domain/ownership.ts';
import { planRow } from '../domain/plan.ts';
import { intervalSourceOf, normalizeRow, type Row, type SlottedRow } from '../domain/row.ts';
import { isExcluded } from '../domain/rules.ts';
import type { Context } from '../sync/context.ts';
import type { ResultStatus } from '../../protocol/results.ts';

/** Schedules the same-host destination of a permanent redirect. */
export async function followRedirect(
	context: Context,
	from: Row,
	status: ResultStatus,
	location: string,
): Promise<void> {
	const { memory, node, peers, options, clock } = context;
	const key = destinationOf(from.cacheKey, location);
	// A page that only a crawler asked for must not add a lasting row.
	if (from.oneOff || from.crawledAt !== undefined) return;
	if (key === undefined || isExcluded(options(), splitCacheKey(key).url)) return;
	const isRecheck = status === 'accepted' && from.lastOutcome === 'moved';
	const redirectHops = isRecheck ? hopsAfterRecheck(from, key) : (from.redirectHops ?? 0) + 1;
	if (redirectHops > MAX_REDIRECT_HOPS) return;

	const plan = {
		interval: from.effectiveInterval,
		intervalSource: intervalSourceOf(from),
		fromSitemap: from.fromSitemap,
	};
	const newRow = (existing?: SlottedRow): Row | undefined => {
		const { change, row } = planRow(key, existing, plan, options(), clock.now());
		const origin = {
			listedBy: asInherited(from.listedBy),
			redirectHops,
			redirectedFrom: splitCacheKey(from.cacheKey).url,
		};
		return change === 'created' ? { ...row, ...origin } : undefined;
	};
	const [owner = node] = rankNodes(key, memory.cluster.view?.owners ?? []);
	if (peers && owner !== node) await askPeer(context, owner, { offeredRows: [newRow()!] });
	else await context.writer.write([{ key, change: (stored) => newRow(normalizeRow(key, stored)) }]);
}

/**
 * An origin that puts a new session id into each redirect would start a new chain at each recheck. So only the first
 * page of a chain may name another destination, which must have no query and is the chain's last.
 */
function hopsAfterRecheck(from: Row, destinationKey: string): number {
	return from.redirectHops === undefined && !destinationKey.includes('?') ? MAX_REDIRECT_HOPS : Infinity;
}

function destinationOf(fromKey: string, location: string): string | undefined {
	const { url, deviceType } = splitCacheKey(fromKey);
	const isRelative = hostOfUrl(location) === undefined && URL.canParse(location, url);
	const destination = isRelative ? new URL(location, url).href : location;
	if (pageProblem(destination, deviceType) || hostOfUrl(destination) !== hostOfUrl(url)) return undefined;
	return toCacheKey(destination, deviceType);
}
