import { readStatus } from './status.ts';
import type { Context } from '../sync/context.ts';
import { assessCapacity, withFailures } from './capacity.ts';
import { SAMPLE_SIZE, surveyBacklog } from './lateness.ts';
import { risksOf } from './risks.ts';
import { countIndexed } from './indexed-counts.ts';
import { readServingStatus } from '../serving/status.ts';
import type { Insight, Overview, Upcoming } from '../../protocol/status.ts';
import { sayDuration, sayNumber } from '../../protocol/words.ts';
import type { Accident } from '../../protocol/accidents.ts';
import type { HostLoad } from '../../protocol/hosts.ts';
import { readAccidents } from '../accidents/inquiries.ts';
import { listDeploys } from '../deploys/list-deploys.ts';
import { listFailingEndpoints } from '../history/endpoints.ts';

const IDLE_HOST = {
	due: 0,
	leased: 0,
	concurrency: null,
	perSecond: null,
	paused: false,
	heldUntil: null,
	blockedBy: null,
};

/** All that `status` tells. It reads memory, and a bounded stretch of two indexes. */
export async function readOverview(context: Context): Promise<Overview> {
	const { memory, clock } = context;
	const parked = await countIndexed(context, 'parked');
	const failing = await countIndexed(context, 'failing');
	const status = readStatus(context);
	const { lateness, isSampled } = surveyBacklog(context);
	const upcoming = readTableStats(context);
	const hosts = withAccidents(memory.stats.hosts(), await readAccidents(context.store));
	const renderers = memory.stats.renderers();
	const adaptive = context.options().adaptive === false ? null : memory.cadence.outlook();
	const censusAge = upcoming ? `counted ${sayDuration(upcoming.ageMs)} ago` : 'not counted yet';
	const notes = {
		due: !status.ranked && `a lower bound: ${status.spilled ? 'memory is full' : 'the first sweep is under way'}`,
		parked: parked.note,
		failing: failing.note,
		lateness: isSampled && `p50 and p95 are from a sample of about ${sayNumber(SAMPLE_SIZE)} rows`,
		upcoming: censusAge,
		capacity: `a forecast; its demand was ${censusAge}`,
		adaptive: adaptive !== null && `estimates, surveyed ${sayDuration(clock.now() - adaptive.surveyedAt)} ago`,
		hosts: noteOnList(hosts.hosts, hosts.hostCounts.known),
		renderers: noteOnList(renderers.renderers, renderers.rendererCounts.known),
	};
	const troubledHosts = hosts.hostCounts.down + hosts.hostCounts.suspect;
	const figures = {
		...status,
		now: clock.now(),
		parked: parked.count,
		failing: failing.count,
		lateness,
		upcoming,
		capacity: withFailures(context, assessCapacity(context), failing.count, troubledHosts),
		adaptive,
		serving: readServingStatus(context),
		...hosts,
		endpoints: await listFailingEndpoints(context),
		deploys: await listDeploys(context),
		...renderers,
		approximate: Object.fromEntries(Object.entries(notes).filter((note): note is [string, string] => Boolean(note[1]))),
	};
	return { ...figures, risks: risksOf(figures) };
}

/** A suspect host comes first, even if this node has not had a row of it in memory. */
function withAccidents(
	{ hosts, hostCounts }: Pick<Insight, 'hosts' | 'hostCounts'>,
	accidents: Accident[],
): Pick<Insight, 'hosts' | 'hostCounts' | 'accidents'> {
	const causes = new Map(accidents.map(({ host, cause }) => [host, cause]));
	const suspects = [...causes].map(([host, cause]): HostLoad => {
		const load = hosts.find((known) => known.host === host);
		return { ...IDLE_HOST, ...load, host, health: 'suspect', cause };
	});
	const others = hosts.filter(({ host }) => !causes.has(host));
	return { hosts: [...suspects, ...others], hostCounts: { ...hostCounts, suspect: causes.size }, accidents };
}

function readTableStats({ memory, clock }: Context): Upcoming | null {
	const count = memory.stats.tableCount();
	if (!count) return null;
	const { countedAt, rows, hours } = count;
	const total = hours.reduce((sum, inHour) => sum + inHour);
	return { countedAt, ageMs: Math.max(0, clock.now() - countedAt), rows, total, hours };
}

function noteOnList(listed: readonly unknown[], known: number): string | false {
	return listed.length < known && `${listed.length} of ${sayNumber(known)} are listed`;
}
