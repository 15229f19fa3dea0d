import { toJobId } from '../../plugin/domain/job-id.ts';
import { parseOptions } from '../../protocol/options.ts';
import { maintenancePasses } from '../../plugin/app/maintenance.ts';
import { Invalidations } from '../../plugin/invalidation/in-force.ts';
import { readStatus } from '../../plugin/status/status.ts';
import { ThreadRegistry } from '../../plugin/memory/shm/thread-registry.ts';
import { allocateMemory } from '../../plugin/memory/index.ts';
import { sizesFor } from '../../plugin/memory/shm/sizes.ts';
import { completeJobs } from '../../plugin/jobs/complete-jobs.ts';
import { schedulePages } from '../../plugin/schedule/schedule.ts';
import { Scheduler } from '../../plugin/app/scheduler.ts';
import { askForSweep } from '../../plugin/sweep/requests.ts';
import { FakeStore } from './fake-store.ts';
import { seededRandom } from './random.ts';
import { keyOf, MIDNIGHT, nameOf, urlOf } from './samples.ts';

/** Time passes only when a test says so. */
export class ManualClock {
	wall = MIDNIGHT;
	elapsed = 1000;
	now = () => this.wall;
	monotonic = () => this.elapsed;
	sleep = () => new Promise(setImmediate);

	advance(durationMs) {
		this.wall += durationMs;
		this.elapsed += durationMs;
	}
}

/** The real scheduler over a fake store and clock, with its duties run by hand. */
export class Rig {
	warnings = [];

	static async start(options = {}, parts = {}) {
		const rig = new Rig(options, parts);
		await rig.settle();
		return rig;
	}

	constructor(options = {}, { store = new FakeStore(), clock = new ManualClock(), sizes = {} } = {}) {
		this.store = store;
		this.clock = clock;
		this.options = parseOptions({ readyCapacity: 200_000, ...options });
		this.memory = allocateMemory({ ...sizesFor(this.options.readyCapacity), ...sizes }, clock);
		this.context = {
			node: 'node-a',
			memory: this.memory,
			registry: new ThreadRegistry(new SharedArrayBuffer(ThreadRegistry.BYTE_LENGTH), clock),
			store,
			invalidations: new Invalidations(store.invalidations, clock),
			clock,
			log: { warn: (topic, detail) => this.warnings.push(`${topic}: ${detail}`) },
			options: () => this.options,
			random: seededRandom(1),
		};
		this.scheduler = new Scheduler(this.context);
		this.scheduler.applyOptions();
		this.writer = this.scheduler.context.writer;
		this.stop = new AbortController();
		this.passes = maintenancePasses(this.context, this.stop.signal, () => {});
	}

	/** Runs the duties, all but the audit, until memory has caught up. */
	async settle() {
		for (const duty of ['pauses', 'journal', 'expiry', 'feed']) await this.passes[duty]();
		while ((await this.passes.sweep()) <= 0);
		await this.passes.report();
	}

	async advance(durationMs) {
		this.clock.advance(durationMs);
		await this.settle();
	}

	/** What `kill -9` leaves: the store. */
	restart(options = this.options) {
		this.stop.abort();
		return Rig.start(options, { store: this.store, clock: this.clock });
	}

	setOptions(options) {
		this.options = parseOptions({ ...this.options, ...options });
		this.scheduler.applyOptions();
	}

	/** Writes a row as an outsider, due `lateMs` ago. */
	put(name, lateMs, fields = {}) {
		const { host, ...rest } = fields;
		this.store.commit(keyOf(name, host), { nextRenderTime: this.clock.now() - lateMs, ...rest });
	}

	row(name, host) {
		return this.store.rows.get(keyOf(name, host));
	}

	async schedule(name, plan = {}) {
		const pages = [{ url: urlOf(name), deviceType: 'desktop', ...plan }];
		return (await schedulePages(this.context, pages)).counts;
	}

	async sweep(isFull = false) {
		const [report] = await Promise.all([askForSweep(this.context, isFull), this.passes.sweep()]);
		return report;
	}

	claim(limit = 1000) {
		return this.scheduler.context.claims
			.claim({ limit })
			.map((grant) => ({ ...grant, id: toJobId(grant.token, grant.key) }));
	}

	report(jobs, result = {}) {
		const results = [jobs].flat().map(({ id }) => ({ id, outcome: 'rendered', ...result }));
		return completeJobs(this.context, results);
	}

	/** Claims and renders until nothing is left, and returns the names in the order of their grants. */
	async drain(limit = 1000) {
		const names = [];
		for (let jobs = this.claim(limit); jobs.length > 0; jobs = this.claim(limit)) {
			names.push(...jobs.map(nameOf));
			await this.report(jobs);
			await this.settle();
		}
		return names;
	}

	get status() {
		return readStatus(this.context);
	}

	/** Holds up the next store operation at this step. `reached` resolves when it gets there. */
	holdAt(step) {
		const gate = {};
		const opened = new Promise((resolve) => (gate.open = resolve));
		gate.reached = new Promise((resolve) => {
			this.store.hooks.pause = async (at) => {
				if (at !== step) return;
				this.store.hooks.pause = async () => {};
				resolve();
				await opened;
			};
		});
		return gate;
	}
}
