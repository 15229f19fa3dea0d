/** What `status` answers, and what a node publishes over MQTT. */
import type { Accident } from './accidents.ts';
import type { AdaptiveStatus } from './cadence.ts';
import type { Capacity } from './capacity.ts';
import type { CheckTotals } from './checks.ts';
import type { ServingStatus } from './serving.ts';
import type { FleetNode } from './cluster.ts';
import type { DiskStatus } from './disk.ts';
import type { HostLoad } from './hosts.ts';
import type { Options } from './options.ts';
import type { PageCount } from './pages.ts';
import type { Risk } from './risks.ts';
import type { SitemapStatus } from './sitemaps.ts';
import type { SweepReport } from './sweep.ts';
import type { Deploy } from './deploys.ts';
import type { FailingEndpoint } from './page-history.ts';

/** The part of `status` that memory holds. */
export interface QueueStatus {
	status: 'queued' | 'empty' | 'paused' | 'unready';
	/** `floor(ms / 60000)` of the earliest row or retry that is not yet due. */
	earliestUpcomingMinute: number | null;
	/** Whether the order, and the counts, cover every due row. */
	ranked: boolean;
	/** Whether due rows are waiting in the table for room in memory. */
	spilled: boolean;
	/** While the change feed is down, rows that others write go unseen. */
	feed: 'up' | 'down';
	due: number;
	leased: number;
	retrying: number;
	invalid: number;
	/** Null before the first count. */
	pages: PageCount | null;
	checks: CheckTotals;
	lastSweep: SweepReport | null;
	rowsScanned: number;
	audits: number;
	auditRepairs: number;
	/** How often shared memory has been replaced since the process started. */
	rebuilds: number;
	sweeper: { thread: number; epoch: number };
}

export interface NodeStatus extends QueueStatus {
	hostname: string;
	/** Every node, this one included. Absent on a single node. */
	fleet?: FleetNode[];
	disk?: DiskStatus;
	options: Options;
}

/** The retained message on `queue_status/<hostname>`. */
export interface StatusMessage extends Pick<NodeStatus, 'hostname' | 'status' | 'earliestUpcomingMinute'> {
	updatedTime: number;
}

export interface Lateness {
	p50: number;
	p95: number;
	max: number;
}

export interface Renderer {
	id: string;
	/** False once it has hung up, or has long been silent. */
	isActive: boolean;
	leased: number;
	lastSeenAt: number;
	completed: number;
	failed: number;
	perSecond: number;
	failureRate: number | null;
}

export interface Upcoming {
	countedAt: number;
	ageMs: number;
	rows: number;
	total: number;
	/** Renders that come due in each hour from `countedAt`. */
	hours: number[];
}

/** The part of `status` that is derived from samples and counts. */
export interface Insight {
	now: number;
	/** Of this node, the most urgent first. */
	risks: Risk[];
	parked: number;
	failing: number;
	lateness: Lateness;
	upcoming: Upcoming | null;
	capacity: Capacity;
	/** Null while `adaptive` is off, and until the pages have been surveyed. */
	adaptive: AdaptiveStatus | null;
	/** Null while `serving` is off. */
	serving: ServingStatus | null;
	hosts: HostLoad[];
	hostCounts: Record<'known' | 'paused' | 'held' | 'down' | 'suspect', number>;
	/** Those of the whole cluster. */
	accidents: Accident[];
	/** Those of the whole cluster that failed last. */
	endpoints: FailingEndpoint[];
	/** The last that the cluster's canaries have seen, newest first. */
	deploys: Deploy[];
	renderers: Renderer[];
	rendererCounts: Record<'known' | 'active', number>;
	/** For each field that is not exact as of `now`, the reason. */
	approximate: Record<string, string>;
}

export type Overview = NodeStatus & Insight;

export interface Status extends Overview {
	sitemaps: SitemapStatus[];
	/** Why the last edit of the options is not in force. */
	optionsProblem: string | null;
}
