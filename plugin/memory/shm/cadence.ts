import { PACE_FACTORS } from '../../domain/cadence/survey.ts';
import type { Layout } from './layout.ts';

const STATE = ['isSteering', 'isOverdrawn', 'charges', 'pace'] as const;
const PRIORS = ['hits', 'changes', 'evidence'] as const;
const OUTLOOK = [
	'surveyedAt',
	'budgetPerHour',
	'plannedPerHour',
	'freshShare',
	'configuredFreshShare',
	'renderTimeMs',
] as const;

/** The state of adaptive cadence. Any thread adds to `charges`, and the leader writes the rest. */
export class SharedCadence {
	readonly state: Record<(typeof STATE)[number], number>;
	readonly priors: Record<(typeof PRIORS)[number], number>;
	/** `surveyedAt` is 0 before the first survey. NaN stands for a figure that is not known. */
	readonly outlook: Record<(typeof OUTLOOK)[number], number>;
	/** The two columns of the forecast. */
	readonly rendersPerHour: Float64Array;
	readonly freshShares: Float64Array;

	constructor(layout: Layout) {
		this.state = layout.cells(STATE);
		this.priors = layout.cells(PRIORS);
		this.outlook = layout.cells(OUTLOOK);
		this.rendersPerHour = layout.f64(PACE_FACTORS.length);
		this.freshShares = layout.f64(PACE_FACTORS.length);
	}
}
