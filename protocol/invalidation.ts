/** The routes that make many stored pages stale at once: invalidate and invalidations. */
import { z } from 'zod';
import type { PageKey } from './cache-key.ts';
import { closedObject, optional } from './fields.ts';
import { pattern } from './patterns.ts';

export const invalidateRequest = closedObject({
	match: pattern,
	purge: optional(z.boolean().describe('never serve the old pages again')),
});

export type InvalidateInput = z.input<typeof invalidateRequest>;

/** The answer of `invalidate`. */
export interface Invalidated {
	id: string;
	at: number;
}

export interface Invalidation extends Invalidated {
	match: string;
	purge: boolean;
}

export interface InvalidationProgress extends Invalidation {
	/** How many rows it has made due so far, on all nodes. */
	queued: number;
	/** Whether every node has been through its rows. Their renders may still be to come. */
	isApplied: boolean;
}

export interface InvalidationList {
	/** Latest first. */
	invalidations: InvalidationProgress[];
}

export const remainingQuery = closedObject({ id: z.string() });

/** The pages that an invalidation matches, by how far they have come. It has done all that it can once none is `waiting`. */
export interface Remaining {
	done: number;
	waiting: number;
	failing: number;
	excluded: number;
	/** Some of the last two kinds. */
	examples: (PageKey & { fate: 'failing' | 'excluded' })[];
}
