/** A job's way from its result to the tables, in the order in which it happens. `decide` does all the judging. */
import { hostOfKey } from '../../protocol/cache-key.ts';
import { DAY_MS } from '../../protocol/limits.ts';
import type { ResultStatus } from '../../protocol/results.ts';
import { chargeBudget, learnersFor } from '../cadence/learning.ts';
import { indexNewInputs, lastMissedChange } from '../changes/new-inputs.ts';
import type { Learner } from '../domain/cadence/adapt.ts';
import { markChanged, oneOffRow } from '../domain/change.ts';
import { decide, judgeGrant, type Completion, type Decision } from '../domain/decide.ts';
import { drawToken, parseJobId, type GrantRef, type LeaseView } from '../domain/job-id.ts';
import { classifyResult, type JobOutcome } from '../domain/result.ts';
import { normalizeRow, type Row, type SlottedRow, type StoredRow } from '../domain/row.ts';
import type { CountedResult, HeldLease } from '../memory/index.ts';
import { keepResults } from '../pages/kept-results.ts';
import { carryOut } from '../pages/store-page.ts';
import { PageUpload } from '../pages/upload.ts';
import type { Context } from '../sync/context.ts';
import { saveHolds } from '../sync/holds.ts';
import type { Write } from '../sync/writer.ts';
import { concernsPage, gatherFindings, type JobReport } from './findings.ts';
import { followRedirect } from './redirects.ts';
import { drawLessons, learn, type Lessons } from './lessons.ts';

export type { JobReport };

/** The end of one grant: by a result, a release or its expiry. */
export interface EndedJob {
	grant: GrantRef;
	outcome: JobOutcome;
	report?: JobReport;
	upload?: PageUpload;
	learner?: Learner;
}

/** Its fields are final once the write has committed. */
export interface CompletionWrite extends Write {
	decision: Decision;
	/** As it was found. */
	row?: SlottedRow;
	hasFailedVerification?: boolean;
	lessons?: Lessons;
}

interface ReportedJob extends EndedJob {
	report: JobReport;
	/** The reported `renderTime`, if it is plausible. One absurd figure would spoil a mean for good. */
	renderMs: number | undefined;
}

/** A reservation whose thread died, or whose commit failed, lapses after this long. */
const RESERVATION_MS = 10_000;

/** Resolves once every result is committed. If any is not, it rejects, and the whole batch may be sent again. */
export async function completeJobs(context: Context, reports: readonly JobReport[]): Promise<ResultStatus[]> {
	const { memory, store, options } = context;
	const classified = reports.map((report) => classify(context, report));
	const jobs = classified.filter((job) => job !== undefined);
	// Decoding is dear, so it is done before any key is locked, and only for a job that is out.
	for (const { grant, upload } of jobs) {
		if (upload && memory.leases.view(grant.key)?.token === grant.token) {
			await upload.inspect(await store.pages.read(grant.key));
		}
	}
	for (const [index, learner] of (await learnersFor(context, jobs)).entries()) jobs[index].learner = learner;

	// The hosts hear of the whole batch first, so that the failures which reveal an outage are forgiven too.
	const leases = memory.leases.report(jobs, options().retryDelay);

	// The writer locks the keys, reads the rows, runs `prepare` and `change` below, commits, and applies that to memory.
	const writes = jobs.map((job) => toWrite(context, job));
	await context.writer.write(writes);

	memory.stats.countResults([
		...jobs.map((job, index) => toCounted(job, writes[index], leases[index])),
		...classified.filter((job) => job === undefined).map((): CountedResult => ({ status: 'stale' })),
	]);
	const accepted = writes.filter(({ decision }) => decision.status === 'accepted');
	chargeBudget(
		context,
		accepted.map(({ decision }) => decision),
	);
	await followUp(context, jobs, writes);
	await learn(
		context,
		accepted.flatMap(({ lessons }) => lessons ?? []),
	);
	await keepResults(context, jobs, writes);

	let next = 0;
	return classified.map((job) => (job ? writes[next++].decision.status : 'stale'));
}

/** Undefined if the id is not one of ours. */
function classify({ clock, options }: Context, report: JobReport): ReportedJob | undefined {
	const grant = parseJobId(report.id);
	if (!grant) return undefined;
	const outcome = classifyResult(report, clock.now());
	const { renderTime = NaN, content } = report;
	const renderMs = renderTime >= 0 && renderTime <= DAY_MS ? renderTime : undefined;
	const job: ReportedJob = { grant, outcome, report, renderMs };
	if (outcome.outcome === 'rendered' && content?.length) {
		// The worker that reports endpoints judges the page's next render by the length of this one.
		const needsSummary = options().guardPages || options().adaptive !== false || report.endpoints !== undefined;
		job.upload = new PageUpload(report, content, needsSummary);
	}
	return job;
}

/** The page is stored before its row says so, and no other write of ours touches that row in between. */
export function toWrite(context: Context, job: EndedJob): CompletionWrite {
	const { memory, clock, options, random } = context;
	const { grant, outcome, learner } = job;
	const { key, token } = grant;
	let completion: Completion | undefined;
	let isRefused = false;
	let missedChangeAt: number | undefined;
	// Once the change feed has seen our commit, the lease is gone. If an outside put then undoes that commit, the
	// completion is judged again by the lease that it had.
	let ownLease: LeaseView | undefined;

	const complete = (findings?: Completion['findings']): Completion => {
		const isOwnRow = memory.cluster.owns(key);
		return { token, outcome, findings, learner, isOwnRow, options: options(), now: clock.now(), jitter: random() };
	};
	const decideOn = (stored: StoredRow | undefined): LeaseView | undefined => {
		const lease = ownLease ?? memory.leases.view(key);
		write.row = normalizeRow(key, stored);
		write.decision = decide((completion ??= complete()), write.row, lease);
		if (write.decision.needsReservation) write.decision = reserve(context, job, write.row!, write.decision);
		write.leaseToEnd = write.decision.leaseToEnd ?? write.leaseToEnd;
		return lease;
	};
	const prepare = async (stored: StoredRow | undefined): Promise<void> => {
		const row = normalizeRow(key, stored);
		const mayCount = judgeGrant({ token, outcome, isOwnRow: true }, row, memory.leases.view(key)).status === 'accepted';
		const findings = mayCount ? await gatherFindings(context, job, row!) : undefined;
		completion = complete(findings);
		const lease = decideOn(stored);
		const { status, pageAction } = write.decision;
		// A refusal here is final, for the page is not stored even if an outside write then moves the row back.
		isRefused = !mayCount || status !== 'accepted';
		if (isRefused && status === 'accepted') write.decision = { status: 'stale' };
		if (isRefused || !findings) return;
		if (job.report) write.lessons = await drawLessons(context, findings, job.report, outcome, write.decision);
		if (!pageAction) return;
		const grantedAt = pageAction.head?.grantedAt ?? lease?.grantedAt ?? 0;
		// A page that canaries have passed gets a new record too.
		const pass = write.lessons?.pass;
		const report = pass ? { ...job.report!, record: pass.record } : job.report!;
		const added = pass || pageAction.page === 'store' ? await indexNewInputs(context, findings, report, grantedAt) : [];
		write.hasFailedVerification = await carryOut(context, pageAction, findings, job.upload);
		if (added.length > 0) missedChangeAt = await lastMissedChange(context, findings, report, added, grantedAt);
	};
	const change = (stored: StoredRow | undefined): Row | null | undefined => {
		if (isRefused) return undefined;
		const lease = decideOn(stored);
		if (write.decision.status === 'accepted' && write.leaseToEnd === token) ownLease = lease;
		const { nextRow } = write.decision;
		if (missedChangeAt === undefined || nextRow === undefined) return nextRow;
		return markChanged(nextRow ?? oneOffRow(key, clock.now()), { at: missedChangeAt, now: clock.now() }) ?? nextRow;
	};
	const write: CompletionWrite = { key, decision: { status: 'stale' }, change };
	if (concernsPage(job, key, options())) write.prepare = prepare;
	return write;
}

/** Keeps the row from being granted while its late result commits. The result is stale if it has been granted already. */
function reserve(context: Context, { grant, outcome }: EndedJob, row: Row, decision: Decision): Decision {
	const { memory, clock, options, random } = context;
	const reservation = {
		key: grant.key,
		token: drawToken(random),
		dueAt: row.nextRenderTime,
		attempts: 0,
		grantedAt: clock.now(),
		expiresAt: Infinity,
		remainingMs: RESERVATION_MS,
	};
	if (!memory.leases.reserve(reservation, options(), grant.token)) return { status: 'stale' };
	// Only a result with a live lease has been reported to its host.
	if (outcome.retryAfterMs) memory.hosts.hold(hostOfKey(grant.key)!, outcome.retryAfterMs, options());
	return { ...decision, leaseToEnd: reservation.token };
}

function toCounted({ report, renderMs }: ReportedJob, write: CompletionWrite, lease?: HeldLease): CountedResult {
	const { status, outcome: { outcome } = {} } = write.decision;
	let check: CountedResult['check'];
	if (outcome === 'unchanged') check = 'unchanged';
	else if (report.changedInput !== undefined) check = 'changed';
	else if (report.inputsUnchanged && outcome === 'rendered') {
		check = write.hasFailedVerification ? 'failedVerification' : 'verified';
	}
	const saved = { hadNoise: report.hadNoise, isPassed: report.passedBy !== undefined };
	return { status, outcome, holder: lease?.holder, renderMs: renderMs ?? lease?.heldMs, check, ...saved };
}

/** Saves holds and follows redirects. A duplicate does too, in case its first delivery was cut short. */
async function followUp(context: Context, jobs: ReportedJob[], writes: CompletionWrite[]): Promise<void> {
	const heldHosts = new Set<string>();
	const redirects: Promise<void>[] = [];
	for (const [index, { grant, outcome, report }] of jobs.entries()) {
		const { decision, row } = writes[index];
		if (decision.status === 'stale') continue;
		if (outcome.retryAfterMs) heldHosts.add(hostOfKey(grant.key)!);
		if ((decision.outcome?.outcome ?? row!.lastOutcome) === 'moved' && report.redirectedTo) {
			redirects.push(followRedirect(context, row!, decision.status, report.redirectedTo));
		}
	}
	await Promise.all([saveHolds(context, heldHosts), ...redirects]);
}
