/** Prometheus text. Every label value comes from a fixed list: no host, URL or renderer's name is ever one. */
import client from 'prom-client';
import { stopsRendering } from '../../protocol/disk.ts';
import { SECOND_MS } from '../../protocol/limits.ts';
import { RISK_KINDS } from '../../protocol/risks.ts';
import type { Context } from '../sync/context.ts';
import type { CrawlerReading, HistogramReading, Memory, MeterReadings } from '../memory/index.ts';
import type { Overview } from '../../protocol/status.ts';

export const METRICS_TYPE = 'text/plain; version=0.0.4; charset=utf-8';

const PREFIX = 'render_sweep_';

interface Point {
	value: number;
	labels?: Record<string, string | number>;
	metricName?: string;
}

interface Family {
	name: string;
	type: 'gauge' | 'counter' | 'histogram';
	help: string;
	values: Point[];
}

/** `routes` are the names of the routes, in the order in which requests were counted. */
export function toPrometheusText(
	overview: Overview,
	{ memory, servingMemory }: Pick<Context, 'memory' | 'servingMemory'>,
	routes: readonly string[],
): Promise<string> {
	const families = [
		...ofStatus(overview),
		...ofCadence(overview),
		...ofPages(overview),
		...ofMeters(memory.stats.meters()),
		...ofServing(overview, servingMemory?.meters.read() ?? []),
		ofRequests(memory, routes),
	];
	// This is how prom-client takes values that were counted elsewhere.
	const known = families.filter(({ values }) => values.length > 0).map((one) => ({ ...one, aggregator: 'sum' }));
	return client.AggregatorRegistry.aggregate([known]).metrics();
}

function ofStatus(status: Overview): Family[] {
	const { due, leased, retrying, parked, invalid, capacity, lateness, upcoming, lastSweep, disk } = status;
	const seconds = (durationMs: number | null | undefined): number | null =>
		typeof durationMs === 'number' ? durationMs / SECOND_MS : null;
	const { known: _known, ...troubledHosts } = status.hostCounts;
	const risks = RISK_KINDS.map((kind) => [kind, Number(status.risks.some((risk) => risk.kind === kind))]);
	return [
		gauge('risk', '1 for each risk to crawlers that the dashboard shows.', byLabel('kind', Object.fromEntries(risks))),
		gauge('rows', 'Rows in each state.', byLabel('state', { due, leased, retrying, parked, invalid })),
		gauge('scheduled_rows', 'Rows in the schedule, at the last census.', upcoming?.rows),
		gauge('failing_rows', 'Rows whose last attempt failed.', status.failing),
		gauge('paused', '1 while this node is paused.', status.status === 'paused'),
		gauge('ranked', '1 while memory holds every due row.', status.ranked),
		gauge('feed_down', '1 while the change feed is down.', status.feed === 'down'),
		gauge('disk_free_bytes', 'Free space on the tightest volume of the data.', disk?.freeBytes),
		gauge('disk_low', '1 while the disk is low, or worse.', disk && disk.state !== 'ok'),
		gauge('disk_stopped', '1 while the disk stops rendering.', disk && stopsRendering(disk)),
		gauge('writes_stopped', '1 while the disk stops writes too.', disk?.writesStopped),
		gauge('backlog_lateness_cadences', 'How late the due rows are.', byLabel('statistic', { ...lateness })),
		gauge('demand_per_second', 'Renders a second that the schedule asks for.', capacity.demandPerSecond),
		gauge('slots_needed', 'Renders at once that it takes to keep up.', capacity.slotsNeeded),
		gauge('drain_seconds', 'Forecast time to clear the backlog. Absent if it grows.', seconds(capacity.drainMs)),
		gauge('falling_behind', '1 while the backlog outgrows the renderers.', capacity.verdict === 'falling-behind'),
		gauge('hosts', 'Hosts that are paused, held, down or suspect.', byLabel('state', troubledHosts)),
		gauge('active_renderers', 'Renderers that are connected, or were heard from lately.', status.rendererCounts.active),
		gauge('last_sweep_timestamp_seconds', 'When the last sweep finished.', seconds(lastSweep?.finishedAt)),
		gauge('census_timestamp_seconds', 'When the last finished census began.', seconds(upcoming?.countedAt)),
		counter('rows_scanned_total', 'Index rows that sweeps have read.', status.rowsScanned),
		counter('audit_repairs_total', 'Rows that audits have repaired.', status.auditRepairs),
		counter('rebuilds_total', 'Replacements of shared memory.', status.rebuilds),
	];
}

function ofPages({ pages, checks, endpoints }: Overview): Family[] {
	const { unchanged, changed, savedByNoise: noise, savedByCanaries: canaries } = checks;
	const dead = endpoints.filter(({ state }) => state !== 'failing').length;
	return [
		gauge('stored_pages', 'Stored pages, at the last count.', pages?.stored),
		gauge('stored_page_bytes', 'Their content and their records of inputs.', pages?.bytes),
		gauge('stale_pages', 'Pages that a crawler would be told are stale.', pages?.stale),
		gauge('suspect_pages', 'Pages that were kept because their last render was suspect.', pages?.suspect),
		gauge('partial_pages', 'Pages that are stored without a dead endpoint.', pages?.partial),
		gauge(
			'failing_endpoints',
			'The endpoints that `status` lists.',
			byLabel('state', { failing: endpoints.length - dead, dead }),
		),
		gauge('checkable_pages', 'Pages with a record of their inputs.', pages?.checkable),
		gauge('uncheckable_pages', 'Pages that cannot be checked.', pages && byLabel('reason', pages.uncheckable)),
		counter('checks_total', 'Checks that reached a verdict.', byLabel('verdict', { unchanged, changed })),
		counter('renders_avoided_total', 'Checks that stood in for a render.', checks.rendersAvoided),
		counter(
			'renders_saved_total',
			'Avoided renders that are due to noise or to canaries.',
			byLabel('by', { noise, canaries }),
		),
		counter('verifications_total', 'Unchanged verdicts that a full render tested.', checks.verified),
		counter('failed_verifications_total', 'Verifications that found another page.', checks.failedVerifications),
	];
}

function ofCadence({ adaptive }: Overview): Family[] {
	return [
		gauge('fresh_hit_ratio', 'Estimated share of hits that get a current page.', adaptive?.freshShare),
		gauge('configured_fresh_hit_ratio', 'The same at the configured cadences.', adaptive?.configuredFreshShare),
		gauge('budget_renders_per_hour', "This node's render budget.", adaptive?.budgetPerHour),
		gauge('planned_renders_per_hour', 'What the intervals in force cost.', adaptive?.plannedPerHour),
	];
}

function ofMeters(meters: MeterReadings): Family[] {
	const { duplicate, stale, sweepsTruncated, outcomes } = meters;
	return [
		counter('grants_total', 'Jobs granted.', meters.grants),
		counter('results_total', 'Accepted results, expiries and releases.', byLabel('outcome', outcomes)),
		counter('ignored_results_total', 'Results that changed nothing.', byLabel('status', { duplicate, stale })),
		counter('truncated_sweeps_total', 'Sweeps that reached sweepCap.', sweepsTruncated),
		histogram('sweep_duration_seconds', 'Time of a sweep.', bucketsOf(meters.sweepSeconds)),
		histogram('claim_duration_seconds', 'Time to pick and lease, without any waitMs.', bucketsOf(meters.claimSeconds)),
		histogram('render_duration_seconds', 'renderTime, or else the age of the lease.', bucketsOf(meters.renderSeconds)),
		histogram('grant_lateness_cadences', 'How late a row was when it was granted.', bucketsOf(meters.latenessAtGrant)),
	];
}

function ofServing({ serving }: Overview, crawlers: readonly CrawlerReading[]): Family[] {
	const requests = crawlers.flatMap(({ crawler, counts }) =>
		Object.entries(counts).map(([result, value]) => ({ value, labels: { crawler, result } })),
	);
	const byCrawler = (field: 'missWaitSeconds' | 'ageSeconds'): Point[] =>
		crawlers.flatMap((one) => bucketsOf(one[field], { crawler: one.crawler }));
	return [
		counter('crawler_requests_total', 'Requests of crawlers: hits, stale hits, misses and refusals.', requests),
		histogram('miss_wait_seconds', 'How long a miss waited for its render.', byCrawler('missWaitSeconds')),
		histogram('served_age_seconds', 'Time since a served page was rendered or checked.', byCrawler('ageSeconds')),
		gauge('waiting_misses', 'Pages that wait for a render because a crawler asked.', serving?.waitingMisses),
		gauge('discovered_pages', 'Pages that only crawlers asked for.', serving?.discovered),
	];
}

function ofRequests({ stats }: Memory, routes: readonly string[]): Family {
	const points = routes.flatMap((route, place) =>
		Object.entries(stats.requestsTo(place)).map(([code, value]) => ({ value, labels: { route, code } })),
	);
	const asked = points.filter(({ value }) => value > 0);
	return counter('http_requests_total', 'Requests to each route, by class of status.', asked);
}

/** A family with no value is left out. */
function gauge(name: string, help: string, value: Point[] | number | boolean | null | undefined): Family {
	const points = value ?? [];
	const values = Array.isArray(points) ? points : [{ value: Number(points), labels: {} }];
	return { name: PREFIX + name, type: 'gauge', help, values };
}

function counter(name: string, help: string, value: Point[] | number): Family {
	return { ...gauge(name, help, value), type: 'counter' };
}

function histogram(name: string, help: string, points: Point[]): Family {
	const named = points.map((point) => ({ ...point, metricName: `${PREFIX}${name}_${point.metricName}` }));
	return { ...gauge(name, help, named), type: 'histogram' };
}

function bucketsOf({ bounds, counts, sum }: HistogramReading, labels = {}): Point[] {
	let count = 0;
	const buckets = counts.map((inBucket, index) => {
		count += inBucket;
		return { metricName: 'bucket', value: count, labels: { ...labels, le: bounds[index] ?? '+Inf' } };
	});
	return [...buckets, { metricName: 'sum', value: sum, labels }, { metricName: 'count', value: count, labels }];
}

function byLabel(label: string, values: Record<string, number>): Point[] {
	return Object.entries(values).map(([name, value]) => ({ value, labels: { [label]: name } }));
}
