import type { AdaptiveStatus } from '../../../protocol/cadence.ts';
import type { Steering } from '../../domain/cadence/budget.ts';
import type { Model } from '../../domain/cadence/policy.ts';
import { MemoryApi } from './memory-api.ts';

/** How the leader's budget reaches the threads that take results, and their spending reaches the leader. */
export class CadenceApi extends MemoryApi {
	/** Undefined until the pages have been surveyed. */
	steering(): Model | undefined {
		return this.shm.locked(() => this.shm.steering.read());
	}

	publishSteering({ priors, pace, isOverdrawn }: Steering): void {
		const { state, steering, workNotifier } = this.shm;
		this.shm.locked(() => {
			if (state.budget.isOverdrawn === 1 && !isOverdrawn) workNotifier.notify();
			state.budget.isOverdrawn = Number(isOverdrawn);
			steering.write({ pace, priors });
		});
	}

	/** Returns whether it was on. */
	turnOff(): boolean {
		const { state, steering, outlook, workNotifier } = this.shm;
		if (!steering.isSet) return false;
		this.shm.locked(() => {
			state.budget.isOverdrawn = state.budget.charges = 0;
			steering.write(undefined);
			outlook.write(undefined);
			workNotifier.notify();
		});
		return true;
	}

	/** In full renders. */
	charge(cost: number): void {
		this.shm.locked(() => (this.shm.state.budget.charges += cost));
	}

	/** What was charged since the last call. */
	takeCharges(): number {
		const { budget } = this.shm.state;
		return this.shm.locked(() => {
			const { charges } = budget;
			budget.charges = 0;
			return charges;
		});
	}

	get isBudgetSpent(): boolean {
		return this.shm.state.budget.isOverdrawn === 1;
	}

	outlook(): AdaptiveStatus | null {
		const outlook = this.shm.locked(() => this.shm.outlook.read());
		return outlook ? { ...outlook, isBudgetSpent: this.isBudgetSpent } : null;
	}

	publishOutlook(outlook: AdaptiveStatus): void {
		this.shm.locked(() => this.shm.outlook.write(outlook));
	}
}
