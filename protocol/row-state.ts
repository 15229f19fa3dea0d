/** What an export carries of a row besides its plan. Grants are left out: they mean nothing on another server. */
import { z } from 'zod';
import { closedObject } from './fields.ts';
import { MAX_KEY_BYTES, MAX_STORED_ERROR_LENGTH } from './limits.ts';
import { LISTED_BY } from './listed-by.ts';

const whole = z.int().optional();

export const rowState = closedObject({
	listedBy: z.string().regex(LISTED_BY, { error: 'must be as an export wrote it' }).optional(),
	intervalSource: z.enum(['row', 'sitemap']).optional(),
	sitemapInterval: whole,
	redirectedFrom: z.string().max(MAX_KEY_BYTES).optional(),
	redirectHops: z.int32().optional(),
	oneOff: z.literal(true).optional(),
	attempts: z.int32().optional(),
	retryAt: whole,
	requestedAt: whole,
	resumeAt: whole,
	parkedUntil: whole,
	lastOutcome: z
		.enum(['rendered', 'unchanged', 'redirected', 'moved', 'non-indexable', 'failed', 'expired', 'released'])
		.optional(),
	lastEndedAt: whole,
	lastRenderedAt: whole,
	renderGrantedAt: whole,
	attemptGrantedAt: whole,
	lastError: z
		.string()
		.max(2 * MAX_STORED_ERROR_LENGTH)
		.optional(),
	lastStatusCode: z.int32().optional(),
	redirectedTo: z.string().max(MAX_KEY_BYTES).optional(),
	failingSince: whole,
	isMiss: z.literal(true).optional(),
	crawledAt: whole,
	awaitsHit: z.literal(true).optional(),
	displacedAt: whole,
	adaptedInterval: whole,
	learned: z.string().max(1000).optional(),
});

export type RowState = z.output<typeof rowState>;

const STATE_FIELDS = Object.keys(rowState.shape) as (keyof RowState)[];

/** Has every field, the unset ones too, so that spreading it over a row replaces the row's state. */
export function stateOf(row: { [Field in keyof RowState]?: unknown }): RowState {
	const state: Record<string, unknown> = {};
	for (const field of STATE_FIELDS) state[field] = row[field];
	return state as RowState;
}
