import assert from 'node:assert/strict';
import { hostOfKey } from '../../protocol/cache-key.ts';
import { limitOfHost } from '../../protocol/options.ts';
import { viewLease } from '../../plugin/memory/leases/leasing.ts';
import { SECOND } from '../support/samples.ts';

/** So many distinct pages must fail before their host can be taken for down. */
const PAGES_OF_AN_OUTAGE = 10;

/** What renderers and operators have been promised, kept from the answers alone. Times are monotonic. */
export class Ledger {
	/** By key, the jobs that a renderer is still working on. */
	#held = new Map();
	/** What the last finished flush of the journal began with: each job, and its expiry then. */
	#saved = new Map();
	#clockSteps = 0;
	#grantTimes = new Map();
	#holds = new Map();
	/** By host, the keys for which a failure has been reported. */
	#failedKeys = new Map();
	/** Hosts, or undefined for everything. */
	pauses = new Set();
	/** Pages with no schedule, whose failures say nothing of their host. */
	junkKeys = new Set();

	constructor(time, options) {
		this.time = time;
		this.options = options;
	}

	holds(job) {
		return this.#held.get(job.key) === job && job.until > this.time.elapsed;
	}

	isOut(key) {
		return this.#held.has(key);
	}

	granted(job) {
		const { elapsed } = this.time;
		const host = (job.host = hostOfKey(job.key));
		const { concurrency = Infinity, perSecond = Infinity } = limitOfHost(this.options, host);
		const earlier = this.#held.get(job.key);
		assert.ok(!earlier || !this.holds(earlier), `double lease: ${job.key}`);
		job.until = elapsed + this.options.leaseTime;
		this.#held.set(job.key, job);

		const out = [...this.#held.values()].filter((other) => this.holds(other) && other.host === host);
		assert.ok(out.length <= concurrency, `limit exceeded: ${host} has ${out.length} leases`);
		const recent = [...(this.#grantTimes.get(host) ?? []).filter((at) => at > elapsed - SECOND), elapsed];
		this.#grantTimes.set(host, recent);
		assert.ok(recent.length <= perSecond, `limit exceeded: ${host} got ${recent.length} grants in a second`);
		assert.ok(!(this.#holds.get(host) > elapsed), `limit exceeded: ${host} is held by retry-after`);
		assert.ok(!this.pauses.has(host) && !this.pauses.has(undefined), `granted while paused: ${job.key}`);
	}

	handedBack(job) {
		if (this.#held.get(job.key) === job) this.#held.delete(job.key);
	}

	failed({ key }) {
		if (this.junkKeys.has(key)) return;
		const host = hostOfKey(key);
		this.#failedKeys.set(host, (this.#failedKeys.get(host) ?? new Set()).add(key));
	}

	get hasFailures() {
		return this.#failedKeys.size > 0 || this.junkKeys.size > 0;
	}

	mayBeDown(host) {
		return this.#failedKeys.get(host)?.size >= PAGES_OF_AN_OUTAGE;
	}

	hold(host, until) {
		this.#holds.set(host, Math.max(until, this.#holds.get(host) ?? 0));
	}

	assertLeasesAreKept(memory) {
		for (const job of this.#held.values()) {
			if (!this.holds(job)) this.#held.delete(job.key);
			else if (viewLease(memory.shm, job.key, 0)?.token !== job.token) assert.fail(`lease lost: ${job.key}`);
		}
	}

	/** Returns what to call once the flush is committed. */
	flushBegins() {
		const saved = new Map([...this.#held.values()].map((job) => [job, job.until]));
		const steps = this.#clockSteps;
		return () => steps === this.#clockSteps && (this.#saved = saved);
	}

	/** Outside memory an expiry is a wall time, so a step forward may shorten a lease that is on its way back in. */
	clockStepped(byMs, isInMemory) {
		if (byMs <= 0) return;
		this.#clockSteps++;
		this.#saved = new Map();
		if (!isInMemory) this.#held.clear();
		// The journal is not rewritten for so small a step.
		if (byMs <= SECOND) for (const job of this.#held.values()) job.until -= byMs;
	}

	crashed() {
		for (const job of this.#held.values()) job.until = Math.min(job.until, this.#saved.get(job) ?? 0);
		this.#holds.clear();
	}
}
