import { toNumber } from '../../protocol/time.ts';
import { isUndone } from '../../plugin/harper/conflicts.ts';
import { toRecord } from '../../plugin/harper/schedule-record.ts';

const byIndexOrder = (one, other) =>
	one.time - other.time || Buffer.compare(Buffer.from(one.key), Buffer.from(other.key));

const entriesAfter = (index, after) =>
	index.filter((entry) => (after.key === undefined ? entry.time > after.time : byIndexOrder(entry, after) > 0));

/** A `structuredClone` that is many times quicker for plain data. */
function copyOf(value) {
	if (typeof value !== 'object' || value === null) return value;
	if (Array.isArray(value)) return value.map(copyOf);
	if (value.constructor !== Object) return structuredClone(value);
	const copy = { ...value };
	for (const name in copy) if (typeof copy[name] === 'object') copy[name] = copyOf(copy[name]);
	return copy;
}

async function* pagesOf(items, pageSize) {
	while (items.length > 0) yield items.splice(0, pageSize);
}

const isInRange = (key, afterKey = '', prefix = '') => key > (afterKey || prefix) && key.startsWith(prefix);

const keyedStore = (values) => ({
	read: async (keys) => keys.map((key) => values.get(key)),
	write: async (entries) => entries.forEach(([key, value]) => values.set(key, value)),
	drop: async (keys) => keys.forEach((key) => values.delete(key)),
	async *scan(pageSize, ...range) {
		const entries = [...values]
			.filter(([key]) => isInRange(key, ...range))
			.toSorted(([one], [other]) => (one < other ? -1 : 1));
		while (entries.length > 0) yield entries.splice(0, pageSize);
	},
});

const jsonStore = (values) => ({
	...keyedStore(values),
	write: async (entries) => entries.forEach(([key, value]) => values.set(key, JSON.parse(JSON.stringify(value)))),
});

/**
 * The store in memory. `hooks.pause(step)` is awaited wherever a real store could be slow or fail, and
 * `hooks.deliver(send)` decides when, and how often, an event reaches the feed.
 */
export class FakeStore {
	rows = new Map();
	/** `{ head, content }` by key. */
	pagesByKey = new Map();
	hitsByKey = new Map();
	verdictsByKey = new Map();
	inquiriesById = new Map();
	historyById = new Map();
	keptResultsBySlot = new Map();
	sharedInputsById = new Map();
	changesById = new Map();
	inputEntriesById = new Map();
	/** A map for each table. */
	historyTables = Object.fromEntries(
		['endpointAnswers', 'endpointFailures', 'accounts', 'trialFacts', 'trialEvents', 'canaries', 'kindMembers'].map(
			(name) => [name, new Map()],
		),
	);
	journals = new Map();
	pausesById = new Map();
	sitemapOutcomesByUrl = new Map();
	sitemapFilesByUrl = new Map();
	holdsByHost = new Map();
	invalidationsById = new Map();
	checkpointsByName = new Map();
	published = [];
	listeners = new Set();
	reads = { indexEntries: 0, rows: 0 };
	hooks = { pause: async (_step) => {}, deliver: (send) => send() };
	#index = undefined;

	constructor() {
		Object.assign(
			this,
			this.connect((step) => this.hooks.pause(step)),
		);
	}

	/** A write by somebody else. Null deletes. */
	commit(key, row) {
		if (row === null) this.rows.delete(key);
		else this.rows.set(key, Object.freeze({ ...row, cacheKey: key }));
		this.#index = undefined;
		const written = this.rows.get(key);
		for (const listener of this.listeners) {
			this.hooks.deliver(() => this.listeners.has(listener) && listener.onChange(key, written));
		}
	}

	breakSubscriptions() {
		const broken = [...this.listeners];
		this.listeners.clear();
		for (const listener of broken) listener.onBroken(new Error('broken on purpose'));
	}

	#write(key, row) {
		if (row !== undefined) this.commit(key, row && toRecord(row));
	}

	#indexOn(field) {
		return [...this.rows]
			.map(([key, row]) => ({ time: toNumber(row[field]), key }))
			.filter(({ time }) => time !== undefined)
			.toSorted(byIndexOrder);
	}

	async *#scanIndex({ after, horizon, limit, pageSize }, pause) {
		const entries = entriesAfter((this.#index ??= this.#indexOn('nextRenderTime')), after);
		const stop = entries.findIndex(({ time }) => time > horizon);
		const wanted = entries.slice(0, Math.min(limit, stop < 0 ? Infinity : stop + 1));
		while (wanted.length > 0) {
			await pause('scan');
			const page = wanted.splice(0, pageSize);
			this.reads.indexEntries += page.length;
			yield page;
		}
	}

	async *#scanRows(pageSize, ...range) {
		const keys = [...this.rows.keys()].filter((key) => isInRange(key, ...range)).toSorted();
		while (keys.length > 0) {
			const page = keys.splice(0, pageSize).filter((key) => this.rows.has(key));
			if (page.length > 0) yield page.map((key) => [key, this.rows.get(key)]);
		}
	}

	async *#scanPageKeys(pageSize, ...range) {
		const keys = [...this.pagesByKey.keys()].filter((key) => isInRange(key, ...range)).toSorted();
		while (keys.length > 0) yield keys.splice(0, pageSize);
	}

	/** The same data through a `pause` of the caller's own, as one simulated thread sees it. */
	connect(pause) {
		const schedule = {
			scanIndex: (scan) => this.#scanIndex(scan, pause),
			scanRows: (...range) => this.#scanRows(...range),
			scanRowsBack: (pageSize, beforeKey) => {
				const rows = [...this.rows].filter(([key]) => beforeKey === undefined || key < beforeKey);
				return pagesOf(
					rows.toSorted(([one], [other]) => (one < other ? 1 : -1)),
					pageSize,
				);
			},
			estimateRows: () => this.rows.size,
			readSparseIndex: async (index, after, limit) => entriesAfter(this.#indexOn(index), after).slice(0, limit),
			keysWithNormalHash: async (hash) =>
				[...this.rows].filter(([, row]) => row.normalHash === hash).map(([key]) => key),
			read: async (keys) => {
				await pause('before read');
				const rows = keys.map((key) => this.rows.get(key));
				this.reads.rows += keys.length;
				await pause('after read');
				return rows;
			},
			update: async (keys, change) => {
				await pause('before update');
				const found = keys.map((key) => this.rows.get(key));
				const changed = found.map((row, index) => change(row, index));
				await pause('before commit');
				// As on Harper, an overlapping write wins, whether it lands before ours or just after.
				for (const [index, key] of keys.entries()) {
					if (this.rows.get(key) === found[index]) this.#write(key, changed[index]);
				}
				await pause('after commit');
				for (const [index, key] of keys.entries()) {
					const [row, current] = [changed[index], this.rows.get(key)];
					if (row !== undefined && isUndone(found[index], row, current)) this.#write(key, change(current, index));
				}
			},
			subscribe: async (listener) => {
				await pause('subscribe');
				this.listeners.add(listener);
				return { close: () => this.listeners.delete(listener) };
			},
		};

		const journal = {
			read: async (node) => {
				await pause('journal');
				return copyOf(this.journals.get(node) ?? []);
			},
			write: async (node, records, dropped) => {
				await pause('journal');
				const replaced = new Set([...dropped, ...records.map(({ sequence }) => sequence)]);
				const kept = (this.journals.get(node) ?? []).filter(({ sequence }) => !replaced.has(sequence));
				this.journals.set(
					node,
					[...kept, ...copyOf(records)].toSorted((a, b) => a.sequence - b.sequence),
				);
			},
		};

		const pauses = {
			read: async () => {
				const inForce = [...this.pausesById.values()];
				await pause('pauses');
				return inForce;
			},
			set: async (scope, isPaused) => {
				await pause('pauses');
				const id = `${scope.node} ${scope.host}`;
				if (isPaused) this.pausesById.set(id, scope);
				else this.pausesById.delete(id);
			},
		};

		const pages = {
			read: async (key) => {
				await pause('before page read');
				const page = this.pagesByKey.get(key);
				await pause('after page read');
				if (!page) return undefined;
				const { head, content } = page;
				const amend = async (fields) => {
					await pause('before page write');
					page.head = copyOf({ ...head, ...fields });
					await pause('after page write');
				};
				return {
					...head,
					byteLength: content.length,
					readContent: async () => content,
					isReadable: async () => true,
					amend,
				};
			},
			write: async (key, head, content) => {
				await pause('before page write');
				this.pagesByKey.set(key, { head: copyOf(head), content: Buffer.from(content) });
				await pause('after page write');
			},
			drop: async (keys) => {
				await pause('before page drop');
				for (const key of keys) this.pagesByKey.delete(key);
				await pause('after page drop');
			},
			scanKeys: (...range) => this.#scanPageKeys(...range),
		};

		const holds = {
			...keyedStore(this.holdsByHost),
			write: async (saved) => {
				for (const [host, hold] of saved) this.holdsByHost.set(host, hold);
				await pause('holds');
			},
		};

		const invalidations = {
			revision: 0,
			read: async (afterId = '') =>
				[...this.invalidationsById.values()]
					.filter(({ id }) => id > afterId)
					.toSorted((a, b) => (a.id < b.id ? -1 : 1)),
			add: async (added) => {
				for (const invalidation of added) this.invalidationsById.set(invalidation.id, invalidation);
				invalidations.revision++;
			},
			remove: async (ids) => ids.forEach((id) => this.invalidationsById.delete(id)),
		};

		const checkpoints = {
			read: async (prefix) => new Map(copyOf([...this.checkpointsByName].filter(([name]) => name.startsWith(prefix)))),
			write: async (written) => {
				await pause('checkpoints');
				for (const [name, checkpoint] of written) {
					if (checkpoint === null) this.checkpointsByName.delete(name);
					else this.checkpointsByName.set(name, JSON.parse(JSON.stringify(checkpoint)));
				}
			},
		};

		const hits = {
			...keyedStore(this.hitsByKey),
			scanMostHit: (pageSize, after) => {
				const entries = [...this.hitsByKey].map(([key, total]) => ({ time: total.hits, key }));
				const below = entries.filter((entry) => !after || byIndexOrder(entry, after) < 0);
				return pagesOf(below.toSorted(byIndexOrder).toReversed(), pageSize);
			},
		};
		const verdicts = keyedStore(this.verdictsByKey);
		const inquiries = keyedStore(this.inquiriesById);
		const fleet = { publish: async (message) => void this.published.push(message) };
		return {
			schedule,
			journal,
			pauses,
			holds,
			sitemapOutcomes: jsonStore(this.sitemapOutcomesByUrl),
			sitemapFiles: jsonStore(this.sitemapFilesByUrl),
			invalidations,
			checkpoints,
			pages,
			hits,
			verdicts,
			inquiries,
			...Object.fromEntries(Object.entries(this.historyTables).map(([name, values]) => [name, jsonStore(values)])),
			history: jsonStore(this.historyById),
			keptResults: keyedStore(this.keptResultsBySlot),
			changes: jsonStore(this.changesById),
			inputIndex: keyedStore(this.inputEntriesById),
			sharedInputs: keyedStore(this.sharedInputsById),
			fleet,
		};
	}
}
