/** What `status` says about adaptive cadence. Renders are full ones: a check counts as its share of a render's time. */

export interface ForecastPoint {
	rendersPerHour: number;
	freshShare: number;
}

/** This node's pages, as its last survey of them found them. */
export interface AdaptiveStatus {
	surveyedAt: number;
	/** This node's part of the budget. */
	budgetPerHour: number;
	/** So much was spent beyond the budget that due pages have to wait. */
	isBudgetSpent?: boolean;
	/** What the intervals in force cost. */
	plannedPerHour: number;
	/** The estimated share of hits, from 0 to 1, that get a current page. Null until a page has been rendered. */
	freshShare: number | null;
	/** The same if every page kept its configured cadence. */
	configuredFreshShare: number | null;
	/** The mean time of a full render. */
	renderTimeMs: number | null;
	/** The share at other budgets, in rising order. Its ends are about what `maxInterval` and `minInterval` cost. */
	forecast: ForecastPoint[];
}

/** What `plan --json` adds, as `freshness`, while `status` has `adaptive`. */
export interface FreshnessPlan extends Pick<AdaptiveStatus, 'budgetPerHour' | 'freshShare' | 'configuredFreshShare'> {
	/** For the fleet of `--renderers`. Null without that flag, and until there is a forecast and a render time. */
	fleet: (ForecastPoint & { slots: number }) | null;
}

/** The fresh share that a budget would buy, or null without a forecast. Past either end, the share is that end's. */
export function freshShareAt(forecast: readonly ForecastPoint[], rendersPerHour: number): number | null {
	const above = forecast.findIndex((point) => point.rendersPerHour >= rendersPerHour);
	if (above <= 0) return forecast.at(above)?.freshShare ?? null;
	const [low, high] = [forecast[above - 1], forecast[above]];
	// The stale share falls about as a power of the budget.
	const part = Math.log(rendersPerHour / low.rendersPerHour) / Math.log(high.rendersPerHour / low.rendersPerHour);
	return 1 - (1 - low.freshShare) ** (1 - part) * (1 - high.freshShare) ** part;
}
