import { hostOfUrl, pageProblem, splitCacheKey, toCacheKey } from '../core/cache-key.ts';
import { rankNodes } from '../core/ownership.ts';
import { planRow } from '../core/plan.ts';
import { normalizeRow, type Row, type SlottedRow } from '../core/row.ts';
import { viewOf } from '../memory/ownership.ts';
import type { Context } from '../sync/context.ts';
import type { Writer } from '../sync/writer.ts';
import type { LeaseEnd } from './lease-end.ts';

/** Schedules the same-host destination of a permanent redirect. A duplicate does too, in case the first was cut short. */
export async function followRedirect(context: Context, writer: Writer, end: LeaseEnd, location: string): Promise<void> {
	const { memory, node, peers, options, clock } = context;
	const key = destinationOf(end.key, location);
	if (key === undefined || end.status === 'stale' || !end.row || end.row.oneOff) return;
	const plan = { interval: end.row.effectiveInterval, fromSitemap: end.row.fromSitemap };
	const newRow = (existing?: SlottedRow): Row | undefined => {
		const { verdict, row } = planRow(key, existing, plan, options().defaultInterval, clock.now());
		return verdict === 'created' ? row : undefined;
	};
	const [owner = node] = rankNodes(key, viewOf(memory)?.owners ?? []);
	if (peers && owner !== node) await peers.offerRows(owner, [newRow()!]);
	else await writer.write([{ key, change: (stored) => newRow(normalizeRow(key, stored)) }]);
}

function destinationOf(fromKey: string, location: string): string | undefined {
	const { url, deviceType } = splitCacheKey(fromKey);
	const isRelative = hostOfUrl(location) === undefined && URL.canParse(location, url);
	const destination = isRelative ? new URL(location, url).href : location;
	if (pageProblem(destination, deviceType) || hostOfUrl(destination) !== hostOfUrl(url)) return undefined;
	return toCacheKey(destination, deviceType);
}
