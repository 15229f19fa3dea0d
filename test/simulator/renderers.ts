import assert from 'node:assert/strict';
import { hostOfKey } from '../../protocol/cache-key.ts';
import { stopsRendering } from '../../protocol/disk.ts';
import { toJobId } from '../../plugin/domain/job-id.ts';
import { extendLeases, releaseLeases } from '../../plugin/jobs/leases.ts';
import { completeJobs } from '../../plugin/jobs/complete-jobs.ts';
import { addPast } from '../../plugin/jobs/claim.ts';
import { SECOND } from '../support/samples.ts';
import { rethrowBugs } from './thread.ts';

const SUCCESS = { outcome: 'rendered' };
const UNCHANGED = { outcome: 'unchanged' };
const FAILURE = { outcome: 'error', statusCode: 500 };
const SLOW_DOWN = { outcome: 'error', statusCode: 429, headers: { 'retry-after': '1' } };
const NON_INDEXABLE = { outcome: 'non-indexable' };
const MISHAPS = [FAILURE, FAILURE, SLOW_DOWN, NON_INDEXABLE, { outcome: 'redirected', statusCode: 301 }];

const CONTENT_TYPES = ['text/html;charset=UTF-8', 'text/html;charset=UTF-8', 'application/xhtml+xml; charset=utf-8'];

/** As the routes do it. */
async function submit({ context }, job, { body = job.content, ...result }) {
	const report = { id: job.id, ...result };
	if (body !== undefined) report.content = Buffer.from(body);
	if (job.content) report.headers = { 'content-type': job.contentType };
	if (job.content && job.check) report.record = { settings: '', inputs: [{ kind: 'document', digest: job.id }] };
	return completeJobs(context, [report]);
}

/** The fleet. By the weather, a renderer goes silent, answers late or twice, extends, releases or fails. */
export class Renderers {
	grants = 0;
	lastGrantAt = 0;
	/** Hosts whose every render fails. */
	outages = new Set();
	/** Unanswered failures of sound pages, each with the thread that has it, or the node while none does. */
	#failures = new Map();

	/** Every render of `brokenKeys` fails, for ever. There is a `site` only where there are crawlers. */
	constructor(node, oracle, brokenKeys, site) {
		Object.assign(this, { node, oracle, brokenKeys, site });
	}

	isSound(key) {
		return !this.brokenKeys.has(key) && this.site?.hasPage(key) !== false;
	}

	/** A failure counts even after its lease was released, and puts its page off to the next slot. */
	get hasPendingFailure() {
		return [...this.#failures.values()].some((holder) => holder.isAlive);
	}

	claim(limit) {
		const thread = this.node.pickThread();
		if (!thread) return;
		const { context } = thread.scheduler;
		if (stopsRendering(context.disk.status))
			return assert.throws(() => context.claims.claim({ limit }), { status: 503 });
		const jobs = context.claims.claim({ limit }).map((grant) => ({ ...grant, id: toJobId(grant.token, grant.key) }));
		if (jobs.length > 0) this.oracle.note(() => `${thread.name} grants ${jobs.map((job) => `${job.id}@${job.dueAt}`)}`);
		this.oracle.claimed(context, jobs, limit);
		this.grants += jobs.length;
		if (jobs.length > 0) this.lastGrantAt = this.node.time.elapsed;
		if (jobs.length > 0) this.#askForChecks(context, jobs);
		for (const job of jobs) this.#render(job);
	}

	/** A job whose result is due before its record has been read is rendered in full. */
	#askForChecks(context, jobs) {
		const asked = jobs.map(({ key }) => ({ cacheKey: key }));
		this.node.time.spawn(async () => {
			await addPast(context, asked, { checks: true });
			for (const [index, { check }] of asked.entries()) jobs[index].check ??= check;
		});
	}

	/** A sound job finds no change, the same content again, a page that has lost its title, or new content. */
	#succeed(job) {
		const { dice, weather } = this.node;
		// An erratic renderer says "unchanged" unasked.
		if (dice.chance(job.check?.record ? weather.unchangedPage : weather.erraticRenderer / 4)) return UNCHANGED;
		const same = dice.chance(weather.unchangedPage) ? this.oracle.pages.contentOf(job.key) : undefined;
		job.content = same ?? (dice.chance(weather.suspectRender) ? job.id : `<title>${job.id}</title>${job.id}`);
		job.contentType = dice.pick(CONTENT_TYPES);
		return SUCCESS;
	}

	#render(job) {
		const { dice, weather, time, options } = this.node;
		const isErratic = dice.chance(weather.erraticRenderer);
		const quirk = isErratic ? dice.pick(['silent', 'slow', 'repeats', 'extends', 'releases']) : undefined;
		if (quirk === 'silent') return;
		const tookMs = dice.between(1, quirk === 'slow' || quirk === 'extends' ? 2 * options.leaseTime : 150);
		if (quirk === 'extends') time.after(dice.between(0, tookMs), () => this.#extend(job));
		if (quirk === 'releases') time.after(dice.between(0, tookMs), () => this.#release(job));
		let result = dice.chance(weather.failedRender) ? dice.pick(MISHAPS) : SUCCESS;
		if (this.site && dice.chance(weather.oddAnswer)) result = this.site.passingAnswer(job);
		if (this.site?.hasPage(job.key) === false) result = this.site.lastingAnswer(job.key);
		if (this.outages.has(hostOfKey(job.key)) || this.brokenKeys.has(job.key)) result = FAILURE;
		if (result !== SUCCESS && this.isSound(job.key)) this.#failures.set(job, this.node);
		const report = () => this.#report(job, (job.result ??= result === SUCCESS ? this.#succeed(job) : result));
		time.after(tookMs, report, this.node);
		if (quirk === 'repeats') time.after(tookMs + dice.pick([0, 5, 2000]), report);
	}

	/** A result that is refused is sent again. */
	#report(job, result) {
		const { time } = this.node;
		const { ledger, pages, serving, note } = this.oracle;
		const handTo = (holder) => this.#failures.has(job) && this.#failures.set(job, holder);
		const resend = () => (handTo(this.node), time.after(SECOND, () => this.#report(job, result), this.node));
		const thread = this.node.pickThread();
		if (!thread) return resend();
		handTo(thread);
		if (result === SLOW_DOWN && ledger.holds(job)) ledger.hold(hostOfKey(job.key), time.elapsed + SECOND);
		if (result.outcome === 'error') ledger.failed(job);
		const onAnswer = this.oracle.resultSent(job, result === SUCCESS || result === UNCHANGED);
		const onEnd = serving.resultSent(job);
		const send = () => submit(thread.scheduler, job, result);
		this.node.onResult?.(job.key);
		note(() => `${thread.name} gets ${job.id} ${JSON.stringify(result)}`);
		time.spawn(() =>
			(result.outcome === 'non-indexable' ? pages.whileDeindexing(job.key, send) : send()).then(
				([status]) => (
					note(() => `${job.id} is ${status}`),
					this.#failures.delete(job),
					onAnswer(status),
					onEnd(status)
				),
				(error) => (rethrowBugs(error), onEnd(), resend()),
			),
		);
	}

	#extend(job) {
		const { time, options } = this.node;
		const context = this.node.pickThread()?.scheduler.context;
		if (context && extendLeases(context, [job.id])[0].status === 'accepted') {
			this.oracle.note(() => `extended ${job.id}`);
			job.until = time.elapsed + options.leaseTime;
		}
	}

	#release(job) {
		const scheduler = this.node.pickThread()?.scheduler;
		if (!scheduler) return;
		this.oracle.note(() => `release ${job.id}`);
		this.oracle.ledger.handedBack(job);
		job.until = 0;
		this.node.time.spawn(() => releaseLeases(scheduler.context, [job.id]).catch(rethrowBugs));
	}
}
