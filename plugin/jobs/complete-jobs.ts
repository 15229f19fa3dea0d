/** A job's way from its result to the tables, in the order in which it happens. */
import { hostOfKey } from '../../protocol/cache-key.ts';
import { DAY_MS } from '../../protocol/limits.ts';
import { actOnResults, learnersFor } from '../cadence/learning.ts';
import { withAdaptation, type Adaptation, type Learner } from '../domain/cadence/adapt.ts';
import { judgeCompletion, type AcceptedJob, type Judgement } from '../domain/completion.ts';
import type { RenderResult, ResultStatus } from '../../protocol/results.ts';
import { drawToken, parseJobId, type GrantRef, type LeaseView } from '../domain/job-id.ts';
import { classifyResult, type JobOutcome } from '../domain/result.ts';
import { normalizeRow, type Outcome, type Row, type SlottedRow, type StoredRow } from '../domain/row.ts';
import { grantTimeOf, settleRow } from '../domain/settle.ts';
import type { CountedResult, HeldLease } from '../memory/index.ts';
import { isGuarding } from '../pages/guard.ts';
import { applyToPage, type PageAction, type PageEffect } from '../pages/store-page.ts';
import { PageUpload } from '../pages/upload.ts';
import { isVerdictToServe } from '../pages/verdicts.ts';
import type { Context } from '../sync/context.ts';
import { saveHolds } from '../sync/holds.ts';
import type { Write, Writer } from '../sync/writer.ts';
import { followRedirect } from './redirects.ts';

/** A result, with the page that came with it. */
export interface JobReport extends RenderResult {
	content?: Buffer;
}

/** The end of one grant: by a result, a release or its expiry. */
export interface JobCompletion {
	grant: GrantRef;
	outcome: JobOutcome;
	/** What becomes of the stored page if the completion is accepted. */
	page?: PageAction;
	/** Set while adaptive cadence is on. */
	learner?: Learner;
}

export interface Decision extends Judgement {
	/** The row and its lease, as they were found. */
	row?: SlottedRow;
	lease?: LeaseView;
}

/** `decision`, `effect` and `adaptation` are final once the write has committed. */
export interface CompletionWrite extends Write {
	decision: Decision;
	effect: PageEffect;
	adaptation?: Adaptation;
}

interface ReportedJob extends JobCompletion {
	report: JobReport;
	/** The reported `renderTime`, if it is plausible. One absurd figure would spoil a mean for good. */
	renderMs: number | undefined;
}

/** A reservation whose thread died, or whose commit failed, lapses after this long. */
const RESERVATION_MS = 10_000;

/** Resolves once every result is committed. If any is not, it rejects, and the whole batch may be sent again. */
export async function completeJobs(
	context: Context,
	writer: Writer,
	reports: readonly JobReport[],
): Promise<ResultStatus[]> {
	const { memory, store, options } = context;
	const classified = reports.map((report) => classify(context, report));
	const jobs = classified.filter((job) => job !== undefined);
	// Decoding is dear, so it is done before any key is locked, and only for a job that is out.
	for (const { grant, page } of jobs) {
		if (page instanceof PageUpload && memory.leases.view(grant.key)?.token === grant.token) {
			await page.inspect(await store.pages.read(grant.key));
		}
	}
	for (const [index, learner] of (await learnersFor(context, jobs)).entries()) jobs[index].learner = learner;
	// The hosts hear of the whole batch first, so that the failures which reveal an outage are forgiven too.
	const leases = memory.leases.report(jobs, options().retryDelay);

	// The writer locks the keys, reads the rows, runs `prepare` and `change` below, commits, and applies that to memory.
	const writes = jobs.map((job) => toWrite(context, job));
	await writer.write(writes);

	memory.stats.countResults([
		...jobs.map((job, index) => toCounted(job, writes[index], leases[index])),
		...classified.filter((job) => job === undefined).map((): CountedResult => ({ status: 'stale' })),
	]);
	const accepted = writes.filter(({ decision }) => decision.status === 'accepted');
	await actOnResults(context, writer, accepted);
	await followUp(context, writer, jobs, writes);
	let next = 0;
	return classified.map((job) => (job ? writes[next++].decision.status : 'stale'));
}

/** Undefined if the id is not one of ours. */
function classify({ clock, options }: Context, report: JobReport): ReportedJob | undefined {
	const grant = parseJobId(report.id);
	if (!grant) return undefined;
	const outcome = classifyResult(report, clock.now());
	const { renderTime = NaN } = report;
	const renderMs = renderTime >= 0 && renderTime <= DAY_MS ? renderTime : undefined;
	const job: ReportedJob = { grant, outcome, report, renderMs };
	if (outcome.outcome === 'non-indexable') job.page = 'drop';
	if (isVerdictToServe(options(), grant.key, outcome)) job.page = { outcome, result: report };
	if (outcome.outcome === 'unchanged') job.page = 'confirm';
	if (outcome.outcome === 'rendered' && report.content?.length) {
		job.page = new PageUpload(report, report.content, isGuarding(options()) || options().adaptive !== false);
	}
	return job;
}

/** The page is stored before its row says so, and no other write of ours touches that row in between. */
export function toWrite(context: Context, completion: JobCompletion): CompletionWrite {
	const { grant, page } = completion;
	let isRefused = false;
	// Once the change feed has seen our commit, the lease is gone. If an outside put then undoes that commit, the
	// completion is judged again by the lease that it had.
	let ownLease: LeaseView | undefined;
	const decideOn = (stored: StoredRow | undefined): boolean => {
		write.decision = decide(context, completion, stored, ownLease ?? context.memory.leases.view(grant.key));
		write.leaseToEnd = write.decision.leaseToEnd ?? write.leaseToEnd;
		return write.decision.status === 'accepted';
	};
	const prepare = async (stored: StoredRow | undefined): Promise<void> => {
		// A refusal here is final, for the page is not stored even if an outside write then moves the row back.
		isRefused = !decideOn(stored);
		if (isRefused) return;
		const job = toAccepted(context, completion, write.decision);
		isRefused = await isOvertaken(context, job);
		if (isRefused) write.decision.status = 'stale';
		else write.effect = await applyToPage(context, job, page!);
	};
	const change = (stored: StoredRow | undefined): Row | null | undefined => {
		if (isRefused || !decideOn(stored)) return undefined;
		if (write.leaseToEnd === grant.token) ownLease = write.decision.lease;
		return settle(context, completion, write);
	};
	const write: CompletionWrite = {
		key: grant.key,
		decision: { status: 'stale' },
		effect: {},
		prepare: page && prepare,
		change,
	};
	return write;
}

/** After a crash, a late result's row may have forgotten a later grant whose page was stored. */
async function isOvertaken({ store }: Context, { row, token, grantedAt }: AcceptedJob): Promise<boolean> {
	return row.lastGrant === token && ((await store.pages.read(row.cacheKey))?.grantedAt ?? 0) > grantedAt;
}

function decide(
	context: Context,
	completion: JobCompletion,
	stored: StoredRow | undefined,
	lease: LeaseView | undefined,
): Decision {
	const { cluster } = context.memory;
	const { key, token } = completion.grant;
	const row = normalizeRow(key, stored);
	const { outcome } = completion.outcome;
	const judgement = judgeCompletion({ token, outcome, row, lease, isOwnRow: cluster.owns(key) });
	return { ...(judgement.needsReservation ? reserve(context, completion, row!) : judgement), row, lease };
}

/** Keeps the row from being granted while its late result commits. The result is stale if it has been granted already. */
function reserve({ memory, clock, options, random }: Context, { grant, outcome }: JobCompletion, row: Row): Judgement {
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
	return { status: 'accepted', leaseToEnd: reservation.token };
}

function toAccepted(
	{ clock }: Context,
	{ grant: { token }, learner }: JobCompletion,
	{ row, lease }: Decision,
): AcceptedJob {
	return { row: row!, token, grantedAt: grantTimeOf(row!, token, lease?.grantedAt ?? clock.now()), learner };
}

/** The row after an accepted completion, or null if it is to be deleted. */
function settle({ clock, options, random }: Context, completion: JobCompletion, write: CompletionWrite): Row | null {
	const { row, lease } = write.decision;
	const now = clock.now();
	const settlement = {
		...(write.effect.refusal ?? completion.outcome),
		token: completion.grant.token,
		grantedAt: lease?.grantedAt ?? now,
		isForgiven: lease?.isHostDown ?? false,
		jitter: random(),
	};
	const settled = settleRow(row!, settlement, options(), now);
	write.adaptation = write.effect.refusal ? undefined : completion.learner?.(row!, write.effect.fingerprint);
	return settled && write.adaptation ? withAdaptation(row!, settled, write.adaptation, now) : settled;
}

function toCounted(
	{ report, outcome, renderMs }: ReportedJob,
	{ decision: { status }, effect }: CompletionWrite,
	lease: HeldLease | undefined,
): CountedResult {
	const ending = (effect.refusal ?? outcome).outcome;
	return {
		status,
		outcome: ending,
		holder: lease?.holder,
		renderMs: renderMs ?? lease?.heldMs,
		check: checkOutcomeOf(report, ending, effect),
	};
}

function checkOutcomeOf(report: JobReport, ending: Outcome, effect: PageEffect): CountedResult['check'] {
	if (ending === 'unchanged') return 'unchanged';
	if (report.changedInput !== undefined) return 'changed';
	if (!report.inputsUnchanged || ending !== 'rendered') return undefined;
	return effect.hasFailedVerification ? 'failedVerification' : 'verified';
}

/** Saves holds and follows redirects. A duplicate does too, in case its first delivery was cut short. */
async function followUp(
	context: Context,
	writer: Writer,
	jobs: ReportedJob[],
	writes: CompletionWrite[],
): Promise<void> {
	const heldHosts = new Set<string>();
	const redirects: Promise<void>[] = [];
	for (const [index, { grant, outcome, report }] of jobs.entries()) {
		const { status, row } = writes[index].decision;
		if (status === 'stale') continue;
		if (outcome.retryAfterMs) heldHosts.add(hostOfKey(grant.key)!);
		if (outcome.outcome === 'moved' && report.redirectedTo && !writes[index].effect.refusal) {
			redirects.push(followRedirect(context, writer, row!, status, report.redirectedTo));
		}
	}
	await Promise.all([saveHolds(context, heldHosts), ...redirects]);
}
