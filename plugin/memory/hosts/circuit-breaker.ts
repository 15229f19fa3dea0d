import { MINUTE_MS, SECOND_MS } from '../../../protocol/limits.ts';
import { FAILING, GOOD, NEW, UNLISTED } from '../../domain/track-record.ts';
import { Structure } from '../shm/layout.ts';

const WINDOW = 20;
const MIN_DISTINCT_ROWS = 10;
/** A host that has shown it can take this many renders at once is healthy again. */
const FULL_ALLOWANCE = 32;
const MIN_HOLD_MS = 100;
const MAX_HOLD_MS = 5 * MINUTE_MS;
/** For this long after a success, only good pages can show an outage. */
const VOUCHED_MS = 30 * SECOND_MS;

const HEALTHY = 0;
const DOWN = 1;
const SUCCESS = 0;
/** A failure's mark is its key's hash, with one bit set and the page's track record below that. */
const RECORD_BITS = 3;
const FAILURE_BIT = 4;

export type Health = 'healthy' | 'down' | 'recovering';

export interface Attempt {
	keyHash: number;
	trackRecord: number;
	isTrial: boolean;
}

/**
 * Tells a failing origin from failing pages, by one rule: a failure says nothing about pages with a better track record.
 * So an outage has a scope, the best record that it holds back. Within it, a host that is down is allowed one trial
 * render at a time, the probe, and each trial that succeeds allows one more. Times are monotonic. Written under the lock.
 */
export class CircuitBreaker extends Structure {
	readonly scope = this.layout.bytes(this.length);
	readonly heldUntil = this.layout.f64(this.length);
	readonly failedProbes = this.layout.bytes(this.length);
	/** Trial leases allowed at once; HEALTHY if there is no such bound. */
	readonly #allowance = this.layout.bytes(this.length);
	readonly #trialsOut = this.layout.i32(this.length);
	readonly #vouchedUntil = this.layout.f64(this.length);
	/** Each host's last results. */
	readonly #window = this.layout.i32(this.length * WINDOW);
	readonly #cursor = this.layout.bytes(this.length);

	/** As it is for pages of this record, or else for the worst. */
	healthOf(host: number, trackRecord: number = FAILING): Health {
		if (this.#allowance[host] === HEALTHY || trackRecord < this.scope[host]) return 'healthy';
		return this.#allowance[host] === DOWN ? 'down' : 'recovering';
	}

	/** When a page of this record may next be tried. Infinity while all trials are out. */
	opensAt(host: number, trackRecord: number): number {
		if (this.healthOf(host, trackRecord) === 'healthy') return 0;
		return this.#trialsOut[host] < this.#allowance[host] ? this.heldUntil[host] : Infinity;
	}

	countTrial(host: number, change: 1 | -1): void {
		this.#trialsOut[host] += change;
	}

	reset(host: number): void {
		this.#allowance[host] = HEALTHY;
		this.failedProbes[host] = this.heldUntil[host] = this.#vouchedUntil[host] = 0;
		this.#windowOf(host).fill(SUCCESS);
	}

	recordSuccess(host: number, { isTrial }: Attempt, monotonic: number): void {
		if (this.#allowance[host] !== HEALTHY && isTrial) {
			this.failedProbes[host] = 0;
			if (++this.#allowance[host] >= FULL_ALLOWANCE) this.#allowance[host] = HEALTHY;
		} else if (this.#allowance[host] !== HEALTHY && this.scope[host] !== GOOD) {
			this.reset(host);
		}
		this.#vouchedUntil[host] = monotonic + VOUCHED_MS;
		this.#remember(host, SUCCESS);
	}

	recordFailure(
		host: number,
		{ keyHash, trackRecord, isTrial }: Attempt,
		firstHoldMs: number,
		monotonic: number,
	): void {
		if (trackRecord === UNLISTED) return;
		if (this.healthOf(host, trackRecord) === 'down') {
			// Renders that began before the outage was noticed bring no news.
			if (!isTrial) return;
			this.failedProbes[host] = Math.min(this.failedProbes[host] + 1, 30);
		} else {
			if (trackRecord !== GOOD && monotonic < this.#vouchedUntil[host]) return;
			this.#remember(host, (keyHash & ~RECORD_BITS) | FAILURE_BIT | trackRecord);
			const scope = [GOOD, NEW, FAILING].find((worst) => this.#showsOutage(host, worst));
			if (scope === undefined) return;
			// The probes that failed were worse pages, so they say nothing of how long these should wait.
			if (scope < this.scope[host]) this.failedProbes[host] = 0;
			this.scope[host] = scope;
			this.#allowance[host] = DOWN;
			this.#windowOf(host).fill(SUCCESS);
		}
		const holdMs = Math.max(MIN_HOLD_MS, firstHoldMs) * 2 ** this.failedProbes[host];
		this.heldUntil[host] = monotonic + Math.min(MAX_HOLD_MS, holdMs);
	}

	#showsOutage(host: number, worstRecord: number): boolean {
		const failures = this.#windowOf(host).filter((mark) => mark !== SUCCESS && (mark & RECORD_BITS) <= worstRecord);
		return failures.length > WINDOW / 2 && new Set(failures.map((mark) => mark >> 2)).size >= MIN_DISTINCT_ROWS;
	}

	#remember(host: number, mark: number): void {
		this.#window[host * WINDOW + this.#cursor[host]] = mark;
		this.#cursor[host] = (this.#cursor[host] + 1) % WINDOW;
	}

	#windowOf(host: number): Int32Array {
		return this.#window.subarray(host * WINDOW, (host + 1) * WINDOW);
	}
}
