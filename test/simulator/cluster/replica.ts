import { digestOf, versionToStore } from '../../../plugin/domain/versions.ts';
import { FakeStore } from '../../support/fake-store.ts';

/** Of barriers and messages. A real node misses some while its connections are still being made. */
const LOSS_RATE = 0.05;

/**
 * One node's storage, replicated as harperdb 4.7 was seen to: each database's writes reach each peer in the order of
 * their origin, the later write wins, a put goes only to the row's residency, and a delete goes everywhere.
 */
export class Replica {
	store = new FakeStore();
	/** This node's own writes, by database. */
	logs = { schedule: [], sweep: [], relay: [] };
	heartbeats = new Map();
	barriers = new Map();
	onMessage = undefined;
	residency = () => undefined;
	#versions = new Map();
	#cursors = new Map();
	#commitLocally;
	#baseCopy;

	constructor(name, world) {
		Object.assign(this, { name, world });
		this.#commitLocally = this.store.commit.bind(this.store);
		this.store.commit = (key, row) => {
			const version = ++world.lastVersion;
			this.#write('schedule', (replica) => replica.#applyRow(key, row, version), row ? this.residency(key) : undefined);
		};
		const { write } = this.store.journal;
		this.store.journal.write = async (...change) => {
			await write(...change);
			const records = this.store.journals.get(name);
			this.#write('sweep', (replica) => replica.store.journals.set(name, records));
		};
	}

	cluster = {
		peers: () => this.world.nodes.map(({ name }) => name).filter((name) => name !== this.name),
		readHeartbeats: async () => [...this.heartbeats.values()],
		writeHeartbeat: async (heartbeat) => this.#write('sweep', ({ heartbeats }) => heartbeats.set(this.name, heartbeat)),
		readBarriers: async () => this.barriers,
		writeBarrier: async (node, revision) =>
			this.#writeUnsurely('schedule', ({ barriers }) => barriers.set(node, revision)),
		send: async (message) => this.#writeUnsurely('relay', (replica) => replica.onMessage?.(message), [message.to]),
		listen: async (onMessage) => ((this.onMessage = onMessage), { close() {} }),
		versionsOf: (key) => [this.#versions.get(key) ?? 0, 0, digestOf(this.store.rows.get(key))],
		versionedRow: (key) =>
			this.store.rows.has(key) ? { key, version: this.#versions.get(key), value: this.store.rows.get(key) } : undefined,
		excerpt: (table) => ({ records: table === 'schedule' ? this.#deletes : [], next: null }),
		merge: async (_table, records) => {
			const winners = records.flatMap((record) => {
				const ours = { version: this.#versions.get(record.key) ?? 0, value: this.store.rows.get(record.key) };
				const version = versionToStore(record, ours);
				return version === undefined ? [] : { ...record, version };
			});
			for (const { key, version, value } of winners)
				this.#write(
					'schedule',
					(replica) => replica.#applyRow(key, value, version),
					value ? this.residency(key) : undefined,
				);
			return winners.length;
		},
		copyPage: async () => {},
		place: (residency) => (this.residency = residency),
		evict: async (keys) =>
			this.#withoutEvents(() => {
				for (const key of keys) if (this.#versions.delete(key)) this.#commitLocally(key, null);
			}),
	};

	/** A base copy brings the barriers at once, and the rows late and with no event. */
	async takeBaseCopy(durationMs, run) {
		const rows = (this.#baseCopy = []);
		await this.world.time.sleep(durationMs, run);
		this.#baseCopy = undefined;
		this.#withoutEvents(() => rows.forEach((row) => this.#applyRow(...row)));
	}

	/** As harperdb 4.7 can at a start, it loses its place in each peer's log of the schedule. */
	skipBacklog() {
		for (const { replica } of this.world.nodes)
			this.#cursors.set(`${replica.name} schedule`, replica.logs.schedule.length);
	}

	/** Applies the writes of `origin` that are at least `lagMs` old. */
	pull(origin, database, lagMs) {
		const id = `${origin.name} ${database}`;
		const log = origin.logs[database];
		let cursor = this.#cursors.get(id) ?? 0;
		for (; log[cursor]?.at <= this.world.time.elapsed - lagMs; cursor++) {
			const { apply, residency } = log[cursor];
			if (residency?.includes(this.name) ?? true) apply(this);
		}
		this.#cursors.set(id, cursor);
	}

	get #deletes() {
		return [...this.#versions].flatMap(([key, version]) =>
			this.store.rows.has(key) ? [] : { key, version, value: null },
		);
	}

	#write(database, apply, residency) {
		this.logs[database].push({ at: this.world.time.elapsed, apply, residency });
		if (residency?.includes(this.name) ?? true) apply(this);
	}

	#writeUnsurely(database, apply, residency) {
		const applyOrLose = (replica) => (replica === this || this.world.random() >= LOSS_RATE) && apply(replica);
		this.#write(database, applyOrLose, residency);
	}

	#withoutEvents(change) {
		const { deliver } = this.store.hooks;
		this.store.hooks.deliver = () => {};
		change();
		this.store.hooks.deliver = deliver;
	}

	#applyRow(key, row, version) {
		if (this.#baseCopy) return void this.#baseCopy.push([key, row, version]);
		if (version < this.#versions.get(key)) return;
		this.#versions.set(key, version);
		this.#commitLocally(key, row);
	}
}
