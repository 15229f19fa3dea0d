/** What crawlers may be told, by docs/serving.md. It goes by what renderers and operators said and were answered. */
import assert from 'node:assert/strict';
import { pageOf, REFUSED_URLS, urlOfKey } from './site.ts';

const FAILURES = new Set(['failed', 'expired', 'released']);

/** Whether a job's result could be the source of this answer. */
function explains({ result, content, contentType }, { statusCode, headers }, text) {
	if (content !== undefined) return statusCode === 200 && text === content && headers['content-type'] === contentType;
	if (statusCode !== (result.statusCode ?? 200)) return false;
	if (result.outcome === 'redirected') return result.redirectedTo && headers.location === result.redirectedTo;
	const isMarked = statusCode !== 200 || headers['x-robots-tag'] === 'noindex';
	return result.outcome === 'non-indexable' && isMarked && (result.body === undefined || text === result.body);
}

/** Things are put in order by a count, since many happen in one millisecond and the wall clock steps. */
export class ServingModel {
	#count = 0;
	#latestTime = 0;
	#steps = [0];
	#invalidations = [];
	#histories = new Map();
	#clock;
	#options;

	constructor(clock, options) {
		this.#clock = clock;
		this.#options = options;
	}

	granted(job, row) {
		Object.assign(job, { order: this.#next(), unanswered: 0, resumeAt: row?.resumeAt ?? 0 });
		// A job can be granted from memory for a row that has changed since.
		job.firstCommit = Math.max(
			0,
			this.#historyOf(job.key).commits.findLastIndex(({ dueAt }) => dueAt === job.dueAt),
		);
	}

	/** Returns what to call with the status of the answer, if there is one. */
	resultSent(job) {
		const { jobs } = this.#historyOf(job.key);
		if (!jobs.includes(job)) jobs.push(job);
		job.unanswered++;
		return (status) => {
			job.unanswered--;
			Object.assign(job, { answered: this.#next(), answeredAt: this.#latestTime });
			if (status === 'accepted') job.accepted ??= job.answered;
		};
	}

	/** `isPlanned` if somebody outside chose the row's due time. `job` is the one whose end this commit records. */
	committed(key, row, isPlanned, job) {
		const interval = Math.max(row?.effectiveInterval ?? this.#options.defaultInterval, row?.adaptedInterval ?? 0);
		const dueAt = row?.nextRenderTime;
		const plannedAt = isPlanned && row ? Math.max(dueAt, row.resumeAt ?? 0) : 0;
		this.#historyOf(key).commits.push({ order: this.#next(), interval, dueAt, plannedAt, job });
		// A verdict or a suspect page may be held back. The row tells operators so, by counting it as a failure.
		if (job && !FAILURES.has(row.lastOutcome)) job.tookEffect = true;
	}

	/** Returns what to call once the removal has been answered. */
	removalSent(key) {
		const sent = this.#next();
		return () => this.#historyOf(key).removals.push({ sent, answered: this.#next() });
	}

	/** Of every URL that starts with `prefix`. Returns what to call once it has been answered. */
	invalidationSent(prefix, purge) {
		const invalidation = { prefix, purge, sent: this.#next(), at: Infinity, answered: Infinity };
		this.#invalidations.push(invalidation);
		return ({ at }) => Object.assign(invalidation, { at, answered: this.#next() });
	}

	clockStepped(byMs) {
		this.#latestTime = Math.max(this.#latestTime, this.#clock.now() - byMs);
		this.#steps.push(this.#next());
	}

	/** Returns a test of whether nothing has been written to the key since, and no result was under way. */
	watchQuiet(key) {
		const since = this.#next();
		const { jobs, commits } = this.#historyOf(key);
		const isOver = ({ unanswered, answered }) => unanswered === 0 && answered < since;
		return () => this.#steps.at(-1) < since && commits.at(-1)?.order < since && jobs.every(isOver);
	}

	mayBePurged(key, grantedAt) {
		return this.#invalidations.some(({ prefix, purge, at }) => purge && key.startsWith(prefix) && grantedAt <= at);
	}

	/** Returns what to call with the answer. */
	asked(url) {
		const request = { url, order: this.#next(), at: this.#clock.now() };
		return (served) => {
			this.#next();
			const rejection = REFUSED_URLS.get(url);
			assert.ok(served.rejection === rejection, `wrong answer: ${url} got ${served.rejection ?? served.result}`);
			this.#assertFreshPageIsHit(request, served);
			if (served.servable) this.#assertMayBeServed(request, served);
		};
	}

	#assertMayBeServed(request, { result, servable }) {
		const { url, order } = request;
		const { key, headers } = servable;
		const isLoop = headers.location?.split('#', 1)[0] === new URL(url).href.split('#', 1)[0];
		assert.ok(!isLoop, `redirect to itself: ${url}`);
		const ownKey = `${url}|desktop`;
		const isOwnPage = this.#hadRowSince(ownKey, order) ? key === ownKey : pageOf(urlOfKey(key)) === pageOf(url);
		assert.ok(isOwnPage, `wrong answer: ${url} got the page of ${key}`);

		// The same content can come from several jobs. One of them must pass every test.
		const { jobs, removals } = this.#historyOf(key);
		let sources = jobs;
		const keep = (test, fault, what) => {
			sources = sources.filter(test);
			if (sources.length === 0) assert.fail(`${fault}: ${url} got ${servable.statusCode} as a ${result}, ${what}`);
		};
		const text = servable.content.toString();
		keep((job) => explains(job, servable, text), 'wrong answer', 'which no renderer gave');
		keep((job) => !this.#isInvalidated(job, order, true), 'purged page', 'from before a purge');
		const removal = removals.findLast(({ answered }) => answered < order);
		const isKept = (job) => !removal || job.content === undefined || job.unanswered > 0 || job.answered > removal.sent;
		keep(isKept, 'removed page', 'from before its removal');
		const current = this.#lastInEffect(key, order);
		keep((job) => !current || job.order >= current.order, 'old answer', `though ${current?.id} has replaced it`);
		const at = Math.min(request.at, this.#clock.now());
		const { maxStale } = this.#options.serving;
		keep((job) => at <= this.#latestTermsOf(job).dueAt + maxStale, 'old answer', 'past maxStale');
		if (result !== 'hit') return;
		keep((job) => !this.#isInvalidated(job, order, false), 'stale hit', 'though it is invalidated');
		keep((job) => at <= this.#latestTermsOf(job).staleAt, 'stale hit', 'over an interval past due');
	}

	/** Or a node could pass by calling everything stale, or by serving nothing. */
	#assertFreshPageIsHit({ url, order, at }, { result }) {
		const { jobs, commits } = this.#historyOf(`${url}|desktop`);
		const { job, dueAt } = commits.at(-1) ?? {};
		const isLatest = job?.content !== undefined && job === jobs.at(-1) && job.tookEffect && job.accepted < order;
		if (!isLatest || Math.max(at, this.#clock.now()) >= dueAt) return;
		// A step of the clock while the result is stored ages the page, though its row's next time may count from after it.
		if (this.#options.adaptive && this.#steps.some((step) => job.order < step && step < job.accepted)) return;
		const isTouched = this.#invalidations.some((one) => url.startsWith(one.prefix) && job.grantTime <= one.at);
		assert.ok(isTouched || result === 'hit', `fresh page refused: ${url} got ${result}`);
	}

	/** Invalidations go by the wall clock, so one that follows a step back may spare a page. */
	#isInvalidated(job, before, needsPurge) {
		return this.#invalidations.some(
			({ prefix, purge, sent, answered, at }) =>
				(purge || !needsPurge) &&
				answered < before &&
				job.key.startsWith(prefix) &&
				job.order < sent &&
				job.grantTime <= at,
		);
	}

	/** The last page or verdict that the node had acknowledged, and not held back. */
	#lastInEffect(key, before) {
		const isAnswer = ({ content, result }) =>
			content !== undefined || result.outcome === 'non-indexable' || result.redirectedTo !== undefined;
		return this.#historyOf(key).jobs.findLast((job) => job.accepted < before && job.tookEffect && isAnswer(job));
	}

	/**
	 * The latest that a job's page can be due, and stale. It is due an interval after it was rendered or found unchanged,
	 * or when an operator has said. A failure, or a result with no content, moves nothing.
	 */
	#latestTermsOf(source) {
		const { jobs, commits } = this.#historyOf(source.key);
		const isPage = source.content !== undefined;
		const checks = jobs.filter((job) => isPage && job.order > source.order && job.result.outcome === 'unchanged');
		const since = commits.slice(source.firstCommit);
		const interval = Math.max(...since.map((commit) => commit.interval));
		const waitMs = isPage ? interval : Math.max(interval, this.#options.recheckInterval);
		const dueAfter = (job) => Math.max(job.resumeAt, (job.unanswered > 0 ? this.#latestTime : job.answeredAt) + waitMs);
		const dueAt = Math.max(dueAfter(source), ...checks.map(dueAfter), ...since.map(({ plannedAt }) => plannedAt));
		return { dueAt, staleAt: dueAt + interval };
	}

	#hadRowSince(key, order) {
		const { commits } = this.#historyOf(key);
		const first = commits.findLastIndex((commit) => commit.order < order);
		return first >= 0 && commits.slice(first).every(({ dueAt }) => dueAt !== undefined);
	}

	#next() {
		this.#latestTime = Math.max(this.#latestTime, this.#clock.now());
		return ++this.#count;
	}

	#historyOf(key) {
		if (!this.#histories.has(key)) this.#histories.set(key, { jobs: [], commits: [], removals: [] });
		return this.#histories.get(key);
	}
}
