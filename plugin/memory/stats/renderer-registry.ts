import { hashText } from '../../../protocol/hash.ts';
import { MINUTE_MS, SECOND_MS } from '../../../protocol/limits.ts';
import type { Renderer } from '../../../protocol/status.ts';
import { rounded } from '../../../protocol/words.ts';
import { NONE, Structure, type Layout } from '../shm/layout.ts';

export const MAX_RENDERERS = 2000;
export const MAX_RENDERER_NAME_BYTES = 128;

/** Recent figures cover the present period and the one before. */
const PERIOD_MS = MINUTE_MS / 2;
/** Longer than a claim may wait. */
const SILENCE_MS = 2 * MINUTE_MS;

/**
 * The renderers that have claimed, each under a small id that its leases carry. When it is full, a newcomer takes the
 * id of one that has long been silent and holds nothing, or else goes unlisted as NONE. Written under the lock.
 */
export class RendererRegistry extends Structure {
	readonly leased = this.layout.i32(this.length);
	readonly #count = this.layout.i32(1);
	readonly #hash = this.layout.i32(this.length);
	readonly #nameLength = this.layout.bytes(this.length);
	readonly #names = this.layout.bytes(this.length * MAX_RENDERER_NAME_BYTES);
	readonly #joinedAt = this.layout.f64(this.length);
	readonly #seenAt = this.layout.f64(this.length);
	/** Set for a renderer that shows its presence, or has hung up: until when it is known to be there. */
	readonly #expectedUntil = this.layout.f64(this.length);
	readonly #period = this.layout.f64(this.length);
	readonly #completed = layOutTally(this.layout, this.length);
	readonly #failed = layOutTally(this.layout, this.length);

	get count(): number {
		return this.#count[0];
	}

	/** The id of the renderer that is calling. Renderers are told apart by the hash of their whole name. */
	register(name: string, monotonic: number): number {
		const hash = hashText(name);
		let id = this.count;
		while (id !== NONE && this.#hash[id] !== hash) id--;
		if (id === NONE) id = this.#add(name, hash, monotonic);
		this.#seenAt[id] = monotonic;
		if (this.#expectedUntil[id] <= monotonic) this.#expectedUntil[id] = 0;
		return id;
	}

	expect(name: string, forMs: number, monotonic: number): void {
		this.#expectedUntil[this.register(name, monotonic)] = monotonic + forMs;
	}

	/** Of one that only claims, we know no more than that it holds a lease or was seen lately. */
	isActive(id: number, monotonic: number): boolean {
		if (this.#expectedUntil[id] > 0) return this.#expectedUntil[id] > monotonic;
		return this.leased[id] > 0 || monotonic - this.#seenAt[id] < SILENCE_MS;
	}

	countEnd(id: number, hasFailed: boolean, monotonic: number): void {
		this.#turnPeriod(id, monotonic);
		const tally = hasFailed ? this.#failed : this.#completed;
		tally.total[id]++;
		tally.present[id]++;
	}

	noteSeen(id: number, monotonic: number): void {
		this.#seenAt[id] = monotonic;
	}

	nameOf(id: number): string {
		const start = id * MAX_RENDERER_NAME_BYTES;
		return this.#names.toString('utf8', start, start + this.#nameLength[id]);
	}

	/** Monotonic. It may be read without the lock. */
	seenAt(id: number): number {
		return this.#seenAt[id];
	}

	read(id: number, now: number, monotonic: number): Renderer {
		this.#turnPeriod(id, monotonic);
		const recentOf = ({ present, previous }: Tally): number => present[id] + previous[id];
		const ended = recentOf(this.#completed) + recentOf(this.#failed);
		const spanMs = monotonic - Math.max(this.#joinedAt[id], (this.#period[id] - 1) * PERIOD_MS);
		return {
			id: this.nameOf(id),
			isActive: this.isActive(id, monotonic),
			leased: this.leased[id],
			lastSeenAt: Math.round(now - (monotonic - this.#seenAt[id])),
			completed: this.#completed.total[id],
			failed: this.#failed.total[id],
			perSecond: rounded((recentOf(this.#completed) * SECOND_MS) / Math.max(SECOND_MS, spanMs)),
			failureRate: ended === 0 ? null : rounded(recentOf(this.#failed) / ended),
		};
	}

	#add(name: string, hash: number, monotonic: number): number {
		const id = this.count < MAX_RENDERERS ? ++this.#count[0] : this.#findDeparted(monotonic);
		if (id === NONE) return NONE;
		this.#hash[id] = hash;
		this.#nameLength[id] = this.#names.write(name, id * MAX_RENDERER_NAME_BYTES, MAX_RENDERER_NAME_BYTES);
		this.#joinedAt[id] = monotonic;
		for (const tally of [this.#completed, this.#failed]) tally.total[id] = tally.present[id] = tally.previous[id] = 0;
		return id;
	}

	#findDeparted(monotonic: number): number {
		let departed = NONE;
		let earliest = monotonic - SILENCE_MS;
		for (let id = 1; id <= MAX_RENDERERS; id++) {
			if (this.leased[id] > 0 || this.#seenAt[id] >= earliest) continue;
			departed = id;
			earliest = this.#seenAt[id];
		}
		return departed;
	}

	#turnPeriod(id: number, monotonic: number): void {
		const period = Math.floor(monotonic / PERIOD_MS);
		if (period === this.#period[id]) return;
		for (const { present, previous } of [this.#completed, this.#failed]) {
			previous[id] = period === this.#period[id] + 1 ? present[id] : 0;
			present[id] = 0;
		}
		this.#period[id] = period;
	}
}

type Tally = Record<'total' | 'present' | 'previous', Float64Array>;

function layOutTally(layout: Layout, length: number): Tally {
	return { total: layout.f64(length), present: layout.f64(length), previous: layout.f64(length) };
}
