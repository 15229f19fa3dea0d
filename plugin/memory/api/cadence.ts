import type { AdaptiveStatus } from '../../../protocol/cadence.ts';
import type { Steering } from '../../domain/cadence/budget.ts';
import type { Model } from '../../domain/cadence/policy.ts';
import type { SharedCadence } from '../shm/cadence.ts';
import type { SharedMemory } from '../shm/shared-memory.ts';

/** How the leader's budget reaches the threads that take results, and their spending reaches the leader. */
export class CadenceApi {
	readonly #shm: SharedMemory;
	readonly #cadence: SharedCadence;

	constructor(shm: SharedMemory) {
		this.#shm = shm;
		this.#cadence = shm.cadence;
	}

	/** Undefined until the pages have been surveyed. */
	steering(): Model | undefined {
		const { state, priors } = this.#cadence;
		return this.#shm.locked(() => (state.isSteering === 0 ? undefined : { pace: state.pace, priors: { ...priors } }));
	}

	publishSteering({ priors, pace, isOverdrawn }: Steering): void {
		const cadence = this.#cadence;
		this.#shm.locked(() => {
			if (cadence.state.isOverdrawn === 1 && !isOverdrawn) this.#shm.workNotifier.notify();
			Object.assign(cadence.state, { isSteering: 1, isOverdrawn: Number(isOverdrawn), pace });
			Object.assign(cadence.priors, priors);
		});
	}

	/** Returns whether it was on. */
	turnOff(): boolean {
		const { state, outlook } = this.#cadence;
		if (state.isSteering === 0) return false;
		this.#shm.locked(() => {
			Object.assign(state, { isSteering: 0, isOverdrawn: 0, charges: 0 });
			outlook.surveyedAt = 0;
			this.#shm.workNotifier.notify();
		});
		return true;
	}

	/** In full renders. */
	charge(cost: number): void {
		this.#shm.locked(() => (this.#cadence.state.charges += cost));
	}

	/** What was charged since the last call. */
	takeCharges(): number {
		const { state } = this.#cadence;
		return this.#shm.locked(() => {
			const { charges } = state;
			state.charges = 0;
			return charges;
		});
	}

	outlook(): AdaptiveStatus | null {
		const { outlook, rendersPerHour, freshShares } = this.#cadence;
		return this.#shm.locked(() => {
			if (outlook.surveyedAt === 0) return null;
			const points = Array.from(freshShares, (freshShare, point) => ({
				rendersPerHour: rendersPerHour[point],
				freshShare,
			}));
			return {
				...outlook,
				freshShare: ifKnown(outlook.freshShare),
				configuredFreshShare: ifKnown(outlook.configuredFreshShare),
				renderTimeMs: ifKnown(outlook.renderTimeMs),
				forecast: points.filter(({ freshShare }) => !Number.isNaN(freshShare)),
			};
		});
	}

	publishOutlook({ forecast, ...figures }: AdaptiveStatus): void {
		const { outlook, rendersPerHour, freshShares } = this.#cadence;
		this.#shm.locked(() => {
			for (const name of Object.keys(figures) as (keyof typeof figures)[]) outlook[name] = figures[name] ?? NaN;
			rendersPerHour.set(forecast.map((point) => point.rendersPerHour));
			freshShares.fill(NaN).set(forecast.map((point) => point.freshShare));
		});
	}
}

function ifKnown(figure: number): number | null {
	return Number.isNaN(figure) ? null : figure;
}
