/** The routes and counts of stored pages. */
import { z } from 'zod';
import { closedObject, optional } from './fields.ts';
import { UNCHECKABLE_REASONS, type UncheckableReason } from './inputs.ts';
import { MAX_KEY_BYTES } from './limits.ts';

export interface PageCount {
	countedAt: number;
	stored: number;
	/** The stored pages that have no row. */
	orphaned: number;
	/** Of their content, in its encoding, and their records of inputs. */
	bytes: number;
	/** The pages that a crawler would be told are stale. */
	stale: number;
	/** The pages that were kept because their last render was suspect. */
	suspect: number;
	/** The pages that are stored without a dead endpoint. */
	partial: number;
	/** The pages that have a record of their inputs. */
	checkable: number;
	/** The pages that cannot have one, by reason. */
	uncheckable: Record<UncheckableReason, number>;
	/** The requests that keep the most pages from being checked. */
	uncheckedBy: UncheckedRequest[];
}

export interface UncheckedRequest {
	endpoint: string;
	reason: UncheckableReason;
	pages: number;
	/** The URL of one of them, cut short if it is long. */
	example: string;
}

export function emptyPageCount(countedAt: number): PageCount {
	const uncheckable = Object.fromEntries(UNCHECKABLE_REASONS.map((reason) => [reason, 0])) as PageCount['uncheckable'];
	return {
		countedAt,
		stored: 0,
		orphaned: 0,
		bytes: 0,
		stale: 0,
		suspect: 0,
		partial: 0,
		checkable: 0,
		uncheckable,
		uncheckedBy: [],
	};
}

export const dropOrphansRequest = closedObject({ after: optional(z.string().max(MAX_KEY_BYTES)) });

export interface DroppedPages {
	dropped: number;
	/** Where to carry on from, or null at the end. */
	next: string | null;
}
