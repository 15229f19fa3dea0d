import type { Invalidation } from '../../protocol/invalidation.ts';
import { PatternIndex } from './pattern-index.ts';

export type Validity = 'current' | 'invalidated' | 'purged';

/** Finds which of some invalidations concern a URL. The indexes are built at their first use. */
export class InvalidationSet {
	/** Oldest first. */
	readonly all: readonly Invalidation[];
	#index: PatternIndex<Invalidation> | undefined;
	#purgeIndex: PatternIndex<Invalidation> | undefined;

	constructor(all: readonly Invalidation[]) {
		this.all = all;
	}

	latest(url: string): Invalidation | undefined {
		if (this.all.length === 0) return undefined;
		return (this.#index ??= new PatternIndex(this.all.toReversed())).first(url);
	}

	latestPurge(url: string): Invalidation | undefined {
		if (this.all.length === 0) return undefined;
		return (this.#purgeIndex ??= new PatternIndex(this.all.filter(({ purge }) => purge).toReversed())).first(url);
	}

	/** Judges a render by when its job was granted. In the very millisecond of an invalidation, it may have come first. */
	validityOf(url: string, grantedAt: number): Validity {
		if (grantedAt > (this.all.at(-1)?.at ?? -Infinity)) return 'current';
		if (grantedAt > (this.latest(url)?.at ?? -Infinity)) return 'current';
		return grantedAt > (this.latestPurge(url)?.at ?? -Infinity) ? 'invalidated' : 'purged';
	}
}
