/** The leader's account of the render budget: it sets what the threads have spent against it, and tells them the pace. */
import { isDeepStrictEqual } from 'node:util';
import { SECOND_MS } from '../../protocol/limits.ts';
import type { Options } from '../../protocol/options.ts';
import { BudgetController } from '../domain/cadence/budget.ts';
import type { Context } from '../sync/context.ts';
import { limitOf, Surveyor } from './surveyor.ts';

/** What a restart must not forgive. */
interface SavedDebt {
	adaptive: Options['adaptive'];
	debt: number;
	savedAt: number;
}

const TICK_MS = 100;
const SAVE_GAP_MS = 10 * SECOND_MS;

export class BudgetKeeper {
	readonly surveyor: Surveyor;
	readonly #context: Context;
	readonly #controller = new BudgetController();
	readonly #onTurnedOff: () => void;
	readonly #checkpoint: string;
	/** The value of the option that the debt was run up under. */
	#adaptive: Options['adaptive'] | undefined;
	#steeredAt = 0;
	#saveAt = 0;
	#hasSavedDebt = false;

	constructor(context: Context, signal: AbortSignal, onTurnedOff: () => void) {
		this.surveyor = new Surveyor(context, this.#controller, signal);
		this.#context = context;
		this.#onTurnedOff = onTurnedOff;
		this.#checkpoint = `budget ${context.node}`;
	}

	/** Resolves to how long to sleep. */
	async pass(): Promise<number> {
		const { memory, options } = this.#context;
		const { adaptive } = options();
		if (!isDeepStrictEqual(adaptive, this.#adaptive)) await this.#openAccount(adaptive);
		if (adaptive === false) {
			if (memory.cadence.turnOff()) this.#onTurnedOff();
		} else if (this.#controller.findings) {
			this.#steer();
			await this.#saveDebt(adaptive);
		}
		return TICK_MS;
	}

	/** A new leader takes over the last one's debt. A new budget starts without one, and `true` with all the credit that it may have. */
	async #openAccount(adaptive: Options['adaptive']): Promise<void> {
		const { store, clock } = this.#context;
		const isNewLeader = this.#adaptive === undefined && adaptive !== false;
		const checkpoints = isNewLeader ? await store.checkpoints.read(this.#checkpoint) : undefined;
		const saved = checkpoints?.get(this.#checkpoint) as SavedDebt | undefined;
		const owed = isDeepStrictEqual(saved?.adaptive, adaptive) ? saved : undefined;
		this.#controller.debt = owed?.debt ?? (adaptive === true ? -Infinity : 0);
		this.#steeredAt = clock.monotonic() - Math.max(0, clock.now() - (owed?.savedAt ?? Infinity));
		this.#hasSavedDebt ||= saved !== undefined;
		this.#adaptive = adaptive;
	}

	#steer(): void {
		const { memory, clock } = this.#context;
		const elapsedMs = clock.monotonic() - this.#steeredAt;
		this.#steeredAt += elapsedMs;
		this.#controller.limit = limitOf(this.#context, this.surveyor.owners);
		const { due, leased } = memory.stats.status();
		memory.cadence.publishSteering(this.#controller.steer(memory.cadence.takeCharges(), elapsedMs, due + leased)!);
	}

	async #saveDebt(adaptive: Options['adaptive']): Promise<void> {
		const { store, clock } = this.#context;
		const { debt } = this.#controller;
		if (clock.monotonic() < this.#saveAt || (debt <= 0 && !this.#hasSavedDebt)) return;
		this.#saveAt = clock.monotonic() + SAVE_GAP_MS;
		const saved: SavedDebt | null = debt > 0 ? { adaptive, debt, savedAt: clock.now() } : null;
		await store.checkpoints.write(new Map([[this.#checkpoint, saved]]));
		this.#hasSavedDebt = saved !== null;
	}
}
