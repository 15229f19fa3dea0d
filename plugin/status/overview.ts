import { readStatus } from './status.ts';
import type { Context } from '../sync/context.ts';
import { assessCapacity, withFailures } from './capacity.ts';
import { SAMPLE_SIZE, surveyBacklog } from './lateness.ts';
import { countIndexed, type Counted } from './indexed-counts.ts';
import { surveyRenderers } from './renderers.ts';
import { readServingStatus } from '../serving/status.ts';
import type { Overview, Upcoming } from '../../protocol/status.ts';
import { sayDuration, sayNumber } from '../../protocol/words.ts';

/** All that `status` tells. It reads memory, and a bounded stretch of two indexes. */
export async function readOverview(context: Context): Promise<Overview> {
	const { memory, clock } = context;
	const parked = await countIndexed(context, 'parked');
	const failing = await countIndexed(context, 'failing');
	const status = readStatus(context);
	const { lateness, isSampled } = surveyBacklog(context);
	const upcoming = readTableStats(context);
	const hosts = memory.stats.hosts();
	const renderers = surveyRenderers(memory);
	const adaptive = context.options().adaptive === false ? null : memory.cadence.outlook();
	const censusAge = upcoming ? `counted ${sayDuration(upcoming.ageMs)} ago` : 'not counted yet';
	const notes = {
		due: !status.ranked && `a lower bound: ${status.spilled ? 'memory is full' : 'the first sweep is under way'}`,
		parked: noteOn(parked),
		failing: noteOn(failing),
		lateness: isSampled && `p50 and p95 are from a sample of about ${sayNumber(SAMPLE_SIZE)} rows`,
		upcoming: censusAge,
		capacity: `a forecast; its demand was ${censusAge}`,
		adaptive: adaptive !== null && `estimates, surveyed ${sayDuration(clock.now() - adaptive.surveyedAt)} ago`,
		hosts: noteOnList(hosts.hosts, hosts.hostCounts.known),
		renderers: noteOnList(renderers.renderers, renderers.rendererCounts.known),
	};
	return {
		...status,
		now: clock.now(),
		parked: parked.count,
		failing: failing.count,
		lateness,
		upcoming,
		capacity: withFailures(context, assessCapacity(context), failing.count, hosts.hostCounts.down),
		adaptive,
		serving: readServingStatus(context),
		...hosts,
		...renderers,
		approximate: Object.fromEntries(
			Object.entries(notes).filter((note): note is [string, string] => note[1] !== false),
		),
	};
}

function readTableStats({ memory, clock }: Context): Upcoming | null {
	const count = memory.stats.tableCount();
	if (!count) return null;
	const { countedAt, rows, hours } = count;
	const total = hours.reduce((sum, inHour) => sum + inHour);
	return { countedAt, ageMs: Math.max(0, clock.now() - countedAt), rows, total, hours };
}

function noteOn({ ageMs }: Counted): string | false {
	if (ageMs === undefined) return false;
	return ageMs === null ? 'a lower bound: the count is under way' : `counted ${sayDuration(ageMs)} ago`;
}

function noteOnList(listed: readonly unknown[], known: number): string | false {
	return listed.length < known && `${listed.length} of ${sayNumber(known)} are listed`;
}
