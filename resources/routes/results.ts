import { z } from 'zod';
import { Refusal } from '../../plugin/core/errors.ts';
import { describeIssues, wholeNumber } from '../../plugin/core/fields.ts';
import type { RenderResult } from '../../plugin/core/result.ts';
import { acceptResults } from '../../plugin/queue/results.ts';
import { jsonRoute, type Route } from '../route.ts';
import { optional, rowsOf } from '../schemas.ts';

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

const results = jsonRoute({
	method: 'POST',
	access: 'renderer',
	summary: 'Report how jobs went, without content',
	input: z.object({ results: rowsOf(resultSchema) }),
	async handle({ results: given }, { scheduler: { context, writer } }) {
		const parsed = given.map((result) => resultSchema.safeParse(result));
		const sound = parsed.flatMap(({ data }) => data ?? []);
		if (sound.length === 0 && parsed[0]?.error)
			throw new Refusal(400, `results[0]: ${describeIssues(parsed[0].error)}`);
		const statuses = (await acceptResults(context, writer, sound)).values();
		return {
			results: parsed.map(({ data, error }, index) =>
				data
					? { id: data.id, status: statuses.next().value }
					: { id: idOf(given[index]), status: 'rejected', reason: describeIssues(error) },
			),
		};
	},
});

function idOf(result: unknown): string | null {
	const id = (result as { id?: unknown } | null)?.id;
	return typeof id === 'string' ? id : null;
}

export const RESULT_ROUTES: Record<string, Route> = { results };
