import type { ServingCounts } from '../../protocol/serving.ts';

export function hitsOf({ hit, stale }: ServingCounts): number {
	return hit + stale;
}

/** The misses that got no page. */
export function unansweredOf({ timeout, failed, overloaded }: ServingCounts): number {
	return timeout + failed + overloaded;
}

export function turnedAwayOf({ ignored, refused }: ServingCounts): number {
	return ignored + refused;
}

export function missesOf(counts: ServingCounts): number {
	return counts.miss + unansweredOf(counts);
}

/** Requests that were turned away do not count. NaN before the first that was not. */
export function hitRateOf(counts: ServingCounts): number {
	return hitsOf(counts) / (hitsOf(counts) + missesOf(counts));
}
