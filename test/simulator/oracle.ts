import assert from 'node:assert/strict';
import { Freshness } from './freshness.ts';
import { Ledger } from './ledger.ts';
import { assertOrder, progressOf } from './order.ts';
import { ServingModel } from './serving/model.ts';
import { StoredPages } from './stored-pages.ts';

/** Watches a node's commits, passes and answers, and throws at the first broken promise. */
export class Oracle {
	freshness = new Freshness();
	/** By key, the monotonic time of the last acknowledged success. */
	renderedAt = new Map();
	#histories = new Map();
	#jobsByToken = new Map();
	#crashes = 0;
	#steppedBackAt = -1;

	constructor(time, clock, store, options, note) {
		Object.assign(this, { time, clock, store, note });
		this.ledger = new Ledger(time, options);
		this.serving = new ServingModel(clock, options);
		this.pages = new StoredPages(store, options, note, this.serving);
		const commit = store.commit.bind(store);
		store.commit = (key, row) => (this.#committing(key, row), commit(key, row));
	}

	writeAsOutsider(key, row) {
		this.#historyOf(key).outsideDueTimes.push(row?.nextRenderTime);
		this.isOutsider = true;
		this.store.commit(key, row);
		this.isOutsider = false;
	}

	async whileScheduling(key, request) {
		const history = this.#historyOf(key);
		history.plans++;
		return request().finally(() => history.plans--);
	}

	wasDeletedSince(key, elapsed) {
		return this.#historyOf(key).deletedAt >= elapsed;
	}

	eventSent(thread) {
		return this.freshness.eventSent(thread);
	}

	breakSent(thread) {
		return this.freshness.breakSent(thread);
	}

	passBegins(term, duty) {
		const hasSwept = () => term.thread.link.memory?.sweeps.isComplete;
		const onEnd = this.freshness.passBegins(term, duty, hasSwept);
		if (duty !== 'journal') return onEnd;
		const onFlushed = this.ledger.flushBegins();
		return (isDone) => isDone && term.isHeld && onFlushed();
	}

	clockStepped(byMs, isInMemory) {
		this.ledger.clockStepped(byMs, isInMemory);
		this.serving.clockStepped(byMs);
		if (byMs < 0) this.#steppedBackAt = this.time.elapsed;
	}

	crashed() {
		this.#crashes++;
		this.ledger.crashed();
	}

	claimed(context, jobs, limit) {
		const knows = (key) => this.freshness.knows(key);
		for (const job of jobs) {
			const history = this.#historyOf(job.key);
			this.#assertDue(job, history, knows(job.key));
			this.ledger.granted(job);
			this.pages.granted(job, this.clock.now());
			this.serving.granted(job, this.store.rows.get(job.key));
			this.#jobsByToken.set(job.token, job);
			job.outsideWrites = history.outsideDueTimes.length;
			history.lastGrant = { job, crashes: this.#crashes };
		}
		const mayBeDown = (host) => this.ledger.mayBeDown(host);
		assertOrder(context, this.store.rows, { knows, mayBeDown, hasFailures: this.ledger.hasFailures }, jobs, limit);
	}

	/** Returns what to call with the status of the answer. */
	resultSent(job, isSuccess) {
		const history = this.#historyOf(job.key);
		const { job: laterJob, crashes } = history.lastGrant;
		const isOvertaken = laterJob !== job && crashes === this.#crashes;
		const wasHeld = this.ledger.holds(job);
		const { changes } = history;
		job.deliveries = (job.deliveries ?? 0) + 1;
		this.ledger.handedBack(job);
		return (status) => {
			// An outsider's write wins over a result's transaction that began before it.
			const outsideDueTimes = history.outsideDueTimes.slice(job.outsideWrites);
			const wasLeftAlone = outsideDueTimes.length === 0;
			if (status === 'stale') {
				const wasCommitted = job.deliveries === 1 && history.endedTokens.has(job.token);
				// A commit that seems to have failed is tried again, and may then find its row moved or deleted.
				const wasMoved = outsideDueTimes.some((dueAt) => dueAt !== job.dueAt);
				assert.ok(!wasCommitted || wasMoved, `result refused: ${job.key} was committed, and then called stale`);
				const isUntouched = history.changes === job.changes && changes === job.changes && job.wasFresh;
				return assert.ok(!(wasHeld && isUntouched && job.until > this.time.elapsed), `result refused: ${job.key}`);
			}
			const isCommitted = history.endedTokens.has(job.token) || history.deletedAt >= job.grantedAt;
			if (status === 'accepted' && isSuccess && isCommitted) this.renderedAt.set(job.key, this.time.elapsed);
			if (!wasLeftAlone) return;
			assert.ok(isCommitted, `result lost: ${job.key} was acknowledged and not committed`);
			if (status !== 'accepted') return;
			assert.ok(!isOvertaken, `late result: ${job.key} was accepted after a later grant`);
			assert.ok(!job.wasAccepted, `double result: ${job.key}`);
			job.wasAccepted = true;
			if (this.store.rows.get(job.key)?.nextRenderTime !== job.dueAt) history.closed.add(job.dueAt);
		};
	}

	#assertDue(job, history, isKnown) {
		const { key, dueAt } = job;
		const row = this.store.rows.get(key);
		const now = this.clock.now();
		Object.assign(job, { grantedAt: this.time.elapsed, changes: history.changes, wasFresh: isKnown });
		assert.ok(dueAt <= now || history.wasRequested, `early grant: ${key} is due in ${dueAt - now} ms`);
		assert.ok(!history.closed.has(dueAt), `early grant: ${key} was rendered for this occurrence already`);
		if (!isKnown) return;
		assert.ok(row?.nextRenderTime === dueAt, `early grant: ${key} is not due at the time of its job`);
		const isWaiting = progressOf(row, 'retryAt') > now && history.failedAt > this.#steppedBackAt;
		assert.ok(!isWaiting, `early grant: ${key} is waiting to retry`);
		assert.equal(job.attempt, (progressOf(row, 'attempts') ?? 0) + 1, `wrong attempt: ${key}`);
	}

	#committing(key, row) {
		const history = this.#historyOf(key);
		this.note(
			() => `${this.isOutsider ? 'outside ' : ''}commit ${key} ${JSON.stringify(row, (_, v) => v ?? undefined)}`,
		);
		const before = this.store.rows.get(key);
		const job = row && !this.isOutsider ? this.#jobEndedBy(before, row) : undefined;
		if (row && !this.isOutsider) this.#assertBuildsOn(before, key, row, job);
		const isPlanned =
			this.isOutsider || (!job && history.plans > 0) || ((!before || before.oneOff) && !job && !row?.oneOff);
		this.serving.committed(key, row, isPlanned, job);
		this.freshness.committed(key);
		history.changes++;
		if (row?.retryAt !== before?.retryAt) {
			// The clock may have stepped back between a failure and its commit.
			history.failedAt = row?.lastEndedAt > this.clock.now() ? -Infinity : this.time.elapsed;
		}
		if (row === null) {
			const wasDiscovered = typeof before?.crawledAt === 'number';
			const mayGo = this.isOutsider || before?.oneOff || wasDiscovered || this.pages.isBeingRemoved(key);
			assert.ok(mayGo, `row lost: ${key}`);
			history.deletedAt = this.time.elapsed;
			this.pages.rowDeleted(key, wasDiscovered && !this.isOutsider);
		} else {
			// An outside write that overlaps a removal counts as coming after it.
			if (!before || (this.isOutsider && this.pages.isBeingRemoved(key))) this.pages.rowCreated(key);
			history.closed.delete(row.nextRenderTime);
			if (row.lastOutcome !== 'expired' && row.lastOutcome !== 'released') history.endedTokens.add(row.lastGrant);
			history.wasRequested ||= typeof row.requestedAt === 'number';
		}
	}

	#jobEndedBy(before, { lastGrant, lastOutcome }) {
		const isNew = lastGrant !== before?.lastGrant || lastOutcome !== before?.lastOutcome;
		return isNew ? this.#jobsByToken.get(lastGrant) : undefined;
	}

	/** A write of the plugin's must rest on the row that it replaces, whatever an outsider did to that meanwhile. */
	#assertBuildsOn(before, key, row, job) {
		assert.ok(row.outsidersField === before?.outsidersField, `outside write undone: ${key} lost a foreign field`);
		if (!job) return;
		assert.ok(before, `outside write undone: ${key} was brought back by a result`);
		// A late result finds the row where the expiry of its lease left it.
		const isLate = before.lastGrant === job.token;
		assert.ok(isLate || before.nextRenderTime === job.dueAt, `outside write undone: ${key} lost its new due time`);
		if (row.lastOutcome === 'rendered') this.pages.rendered(key, job);
		if (row.lastOutcome === 'unchanged') this.pages.confirmed(key, job, before);
	}

	#historyOf(key) {
		if (!this.#histories.has(key)) {
			this.#histories.set(key, {
				changes: 0,
				plans: 0,
				outsideDueTimes: [],
				endedTokens: new Set(),
				closed: new Set(),
			});
		}
		return this.#histories.get(key);
	}
}
