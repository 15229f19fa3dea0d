import { Unavailable } from '../../../protocol/errors.ts';
import { Structure } from './layout.ts';

const STATE = 0;
const TURNS = 1;

const FREE = 0;
const HELD = 1;
const CONTENDED = 2;
const ABANDONED = 3;

const SPINS = 200;
const WAIT_SLICE_MS = 50;
/** Counted in slices, not by the clock, so a process that was suspended as a whole blames nobody. */
const SLICES_BEFORE_ABANDONING = 40;

export class MemoryAbandoned extends Unavailable {
	constructor() {
		super('the ready set is being rebuilt; try again');
	}
}

/**
 * The one lock over a buffer. It is never stolen: nobody can tell a dead holder from a slow one, and either may have
 * left a structure half updated. The buffer is abandoned instead, and a slow holder learns so when it lets go.
 */
export class Lock extends Structure {
	readonly #words = this.layout.i32(2);

	get isAbandoned(): boolean {
		return Atomics.load(this.#words, STATE) === ABANDONED;
	}

	acquire(): void {
		const words = this.#words;
		for (let spin = 0; Atomics.compareExchange(words, STATE, FREE, HELD) !== FREE; spin++) {
			if (spin === SPINS) {
				this.#acquireContended();
				break;
			}
		}
		words[TURNS]++;
	}

	/** Throws if the buffer was abandoned meanwhile: what the holder did must then be thrown away. */
	release(): void {
		const words = this.#words;
		if (Atomics.compareExchange(words, STATE, HELD, FREE) === HELD) return;
		if (Atomics.compareExchange(words, STATE, CONTENDED, FREE) !== CONTENDED) throw new MemoryAbandoned();
		Atomics.notify(words, STATE, 1);
	}

	abandon(): void {
		Atomics.store(this.#words, STATE, ABANDONED);
		Atomics.notify(this.#words, STATE);
	}

	#acquireContended(): void {
		const words = this.#words;
		let turn = Atomics.load(words, TURNS);
		let idleSlices = 0;
		for (;;) {
			const state = Atomics.compareExchange(words, STATE, FREE, CONTENDED);
			if (state === FREE) return;
			if (state === ABANDONED) throw new MemoryAbandoned();
			Atomics.compareExchange(words, STATE, HELD, CONTENDED);
			if (Atomics.wait(words, STATE, CONTENDED, WAIT_SLICE_MS) !== 'timed-out') continue;
			const latestTurn = Atomics.load(words, TURNS);
			idleSlices = latestTurn === turn ? idleSlices + 1 : 0;
			turn = latestTurn;
			if (idleSlices === SLICES_BEFORE_ABANDONING) this.abandon();
		}
	}
}
