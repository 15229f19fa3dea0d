import { z } from 'zod';
import { wholeNumber } from '../plugin/core/fields.ts';
import type { RenderResult } from '../plugin/core/result.ts';
import { optional } from './schemas.ts';

const text = optional(z.string());

const headers = z
	.record(z.string(), z.union([z.string(), z.number(), z.array(z.string())]).nullable())
	.transform((given) => {
		const present = Object.entries(given).filter(([, value]) => value !== null);
		return Object.fromEntries(present.map(([name, value]) => [name.toLowerCase(), [value].flat().join(', ')]));
	});

/** Unknown fields are ignored, so that a newer renderer can talk to an older queue. */
export const resultSchema: z.ZodType<RenderResult> = z.object({
	id: z.string(),
	outcome: z.enum(['rendered', 'redirected', 'non-indexable', 'error']),
	statusCode: optional(wholeNumber(0, 999)),
	headers: optional(headers),
	renderTime: optional(z.number()),
	redirectedTo: text,
	isIndexable: optional(z.boolean()),
	reason: text,
	error: optional(z.union([z.string(), z.object({ name: text, message: text, phase: text })])),
});
