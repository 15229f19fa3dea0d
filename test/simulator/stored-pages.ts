import assert from 'node:assert/strict';

const hasTitle = (content) => content?.startsWith('<title>');

/** Watches the page store. A page's content is the id of the job that first rendered it, also as its title unless it is suspect. */
export class StoredPages {
	#store;
	#options;
	#note;
	#mayBePurged;
	#histories = new Map();

	constructor(store, options, note, serving) {
		this.#mayBePurged = (key) => serving.mayBePurged(key, store.pagesByKey.get(key).head.grantedAt);
		this.#store = store;
		this.#options = options;
		this.#note = note;
		const pages = store.pagesByKey;
		const [write, drop] = [pages.set.bind(pages), pages.delete.bind(pages)];
		pages.set = (key, page) => (this.#writing(key, String(page.content)), write(key, page));
		pages.delete = (key) => (this.#dropping(key), drop(key));
	}

	granted(job, now) {
		job.grantTime = now;
		this.#historyOf(job.key).jobs.push(job);
	}

	rowCreated(key) {
		const history = this.#historyOf(key);
		history.creations++;
		history.isRemoved = history.isRendered = false;
	}

	rowDeleted(key, wasDiscovered) {
		const history = this.#historyOf(key);
		history.isRendered = false;
		history.isForgotten = wasDiscovered;
	}

	/** For the moment at which a job's success is committed to its row. */
	rendered(key, { content, result }) {
		const isEmptied = result.body === '' && this.contentOf(key) !== undefined;
		assert.ok(!isEmptied, `page lost: ${key} is marked as rendered, and its content was empty`);
		if (content === undefined) return;
		assert.ok(this.contentOf(key) === content, `page lost: ${key} is marked as rendered, and its page is not stored`);
		Object.assign(this.#historyOf(key), { isRendered: true, isForgotten: false });
	}

	/** For the moment at which a job's "unchanged" is committed over this row. */
	confirmed(key, { token, dueAt, grantTime }, { occurrence, requestedAt, followUpOf }) {
		const head = this.#store.pagesByKey.get(key)?.head;
		assert.ok(head?.inputs, `render skipped: ${key} is marked as unchanged, and has no page with a record`);
		const isTooOld = grantTime - head.grantedAt > this.#options.maxRenderAge;
		assert.ok(!isTooOld, `render skipped: ${key} is past maxRenderAge`);
		const wasRequested = occurrence === dueAt && typeof requestedAt === 'number' && followUpOf !== token;
		assert.ok(!wasRequested, `render skipped: ${key} was asked for`);
	}

	/** Runs a request that reports the page as non-indexable, and so may drop it. */
	async whileDeindexing(key, request) {
		const history = this.#historyOf(key);
		history.deindexings++;
		return request().finally(() => history.deindexings--);
	}

	async whileRemoving(key, request) {
		const history = this.#historyOf(key);
		const { creations } = history;
		history.removals++;
		await request().finally(() => history.removals--);
		if (history.creations !== creations) return;
		assert.ok(this.contentOf(key) === undefined, `page left behind: ${key} was removed`);
		history.isRemoved = true;
	}

	isBeingRemoved(key) {
		return this.#historyOf(key).removals > 0;
	}

	#writing(key, content) {
		this.#note(() => `page ${content}`);
		assert.ok(!this.#historyOf(key).isRemoved, `page left behind: ${key} was stored after its removal`);
		const stored = this.contentOf(key);
		if (stored === undefined) return;
		const { jobs } = this.#historyOf(key);
		const isOlder =
			jobs.findLastIndex((job) => job.content === content) < jobs.findIndex((job) => job.content === stored);
		assert.ok(!isOlder, `page lost: ${key} was replaced by an older render`);
		if (!this.#options.guardPages || hasTitle(content) || !hasTitle(stored)) return;
		const sinceStored = jobs.slice(jobs.findIndex((job) => job.content === stored));
		// The guard keeps only a page that crawlers would get.
		if (this.#mayBePurged(key) || sinceStored.some((job) => job.result?.outcome === 'redirected')) return;
		const suspects = sinceStored.filter((job) => job.content !== undefined && !hasTitle(job.content));
		assert.ok(suspects.length > 1, `page lost: ${key} was replaced by its first suspect render`);
	}

	#dropping(key) {
		if (this.contentOf(key) === undefined) return;
		this.#note(() => `drop page ${key}`);
		const { deindexings, removals, isRendered, isForgotten } = this.#historyOf(key);
		if (deindexings > 0 || isForgotten || this.#mayBePurged(key)) return;
		assert.ok(removals > 0, `page lost: ${key} was dropped unasked`);
		assert.ok(!isRendered, `page lost: ${key} was dropped by a removal, though its present row rendered it`);
	}

	contentOf(key) {
		return this.#store.pagesByKey.get(key)?.content.toString();
	}

	#historyOf(key) {
		if (!this.#histories.has(key)) {
			this.#histories.set(key, {
				jobs: [],
				creations: 0,
				removals: 0,
				deindexings: 0,
				isRemoved: false,
				isRendered: false,
			});
		}
		return this.#histories.get(key);
	}
}
