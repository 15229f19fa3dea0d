/** The one judgement of whether crawlers are at risk. The dashboard's first screen, `status` and the alerts go by it. */
import { stopsRendering } from '../../protocol/disk.ts';
import { RISK_KINDS, type Risk, type RiskKind } from '../../protocol/risks.ts';
import type { Overview } from '../../protocol/status.ts';
import { sayCount } from '../../protocol/words.ts';

type Figures = Omit<Overview, 'risks'>;
type Finding = [summary: string, advice: string];

const WARNINGS: readonly RiskKind[] = ['budget-spent', 'paused', 'disk-low', 'host-held', 'late'];

const FINDERS: Record<RiskKind, (figures: Figures) => Finding | false | undefined> = {
	'no-renderer': ({ rendererCounts, capacity: { backlog }, fleet, hostname }) =>
		rendererCounts.active === 0 &&
		!fleet?.some((node) => node.hostname === hostname && node.state === 'drained') && [
			`No renderer is working${backlog > 0 ? `, and ${sayCount(backlog, 'page')} ${backlog === 1 ? 'is' : 'are'} due` : ''}.`,
			'Pages grow old, and a crawler that asks for a new one gets none. Start one with: render-sweep work --browser',
		],
	accident: ({ accidents: [first, ...others] }) =>
		first && [
			`${first.host} is suspect: most of its pages give ${first.cause}.` +
				(others.length > 0 ? ` The time line lists ${sayCount(others.length, 'more accident')}.` : ''),
			`Crawlers keep the good pages for up to a day. Mend the site or, if the change is meant, run: render-sweep accept ${first.host}`,
		],
	'disk-full': ({ disk }) => disk && stopsRendering(disk) && [disk.problem!, 'Free some space.'],
	'feed-down': ({ feed }) =>
		feed === 'down' && [
			'The change feed is down, so no new due pages are found.',
			"It is opened again by itself. If this lasts, read Harper's log and restart the node.",
		],
	'node-silent': ({ fleet = [] }) => {
		const silent = fleet.filter(({ state }) => state === 'silent').map(({ hostname }) => hostname);
		const advice = 'The other nodes have taken over its pages. Start it again, or remove it from the cluster.';
		return silent.length > 0 && [`No answer comes from ${silent.join(', ')}.`, advice];
	},
	failing: ({ capacity, failing }) =>
		capacity.isFailing && [
			`Renders are failing: the last render of ${sayCount(failing, 'page')} failed.`,
			'Crawlers get any earlier page meanwhile. Mend the cause, and then retry.',
		],
	'origin-down': ({ hostCounts: { down }, hosts }) =>
		down > 0 && [
			`${down === 1 ? (hosts.find(({ health }) => health === 'down')?.host ?? 'A host') : `Each of ${down} hosts`} is down.`,
			'One page at a time tests it, and the rest follow once it answers. Look at the origin.',
		],
	'falling-behind': (figures) =>
		figures.capacity.verdict === 'falling-behind' &&
		!isHeldUp(figures) && [
			figures.capacity.summary,
			'Add renderers, or lengthen cadences. render-sweep plan sizes the fleet.',
		],
	'budget-spent': ({ adaptive, due }) =>
		adaptive?.isBudgetSpent && [
			`The render budget is spent${due > 0 ? `, so ${sayCount(due, 'due page')} must wait` : ''}.`,
			'Only misses and render-now are rendered until it has built up again. To render more, raise adaptive.rendersPerHour.',
		],
	paused: ({ status }) => status === 'paused' && ['Paused: no render starts.', 'Resume when you are ready.'],
	'disk-low': ({ disk }) => disk?.state === 'low' && [disk.problem!, 'Free some space before rendering has to stop.'],
	'host-held': ({ capacity: { blocked }, hostCounts: { paused, held, down } }) =>
		blocked > 0 &&
		(paused > 0 || held > down) && [
			`Held up: a host that is paused or has asked for a break blocks ${sayCount(blocked, 'page')}.`,
			'The list of hosts names it, and can resume it.',
		],
	late: ({ lateness }) =>
		lateness.p95 > 1 && [
			'Over 5% of the due pages have missed a whole cadence.',
			'Crawlers get those as stale until the renderers have caught up.',
		],
};

export function risksOf(figures: Figures): Risk[] {
	return RISK_KINDS.flatMap((kind) => {
		const [summary, advice] = FINDERS[kind](figures) || [];
		const severity = WARNINGS.includes(kind) ? 'warning' : 'critical';
		return summary ? { kind, severity, summary, advice: advice! } : [];
	});
}

/** Whether another risk says why the backlog grows. */
function isHeldUp({ status, feed, disk, adaptive, due, capacity }: Figures): boolean {
	const isStopped = status === 'paused' || feed === 'down' || (disk !== undefined && stopsRendering(disk));
	return isStopped || adaptive?.isBudgetSpent === true || (capacity.blocked > 0 && capacity.blocked >= due);
}
