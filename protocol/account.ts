/** What happened in one render, for a person who wants to know why the page came out as it did. */
import { z } from 'zod';

/** Of an account as a result carries it, in JSON. */
export const MAX_ACCOUNT_BYTES = 12 * 1024;

const requestAccount = z.object({
	method: z.string(),
	/** Without its query, and with `*` in place of what looks like a credential. */
	url: z.string(),
	/** Of a GraphQL request. */
	operation: z.string().optional(),
	type: z.string(),
	/** The page needs an `input`, is whole without an `optional` one, and uses no `ignored` one. A `refused` one was not sent. */
	part: z.enum(['input', 'optional', 'ignored', 'refused']),
	statusCode: z.number().optional(),
	error: z.string().optional(),
	/** From the start of the visit. */
	startMs: z.number(),
	/** Unset if it never ended. */
	durationMs: z.number().optional(),
});

const fields = z.object({
	durationMs: z.number(),
	/** What the page was waiting for, and for how long in all. The longest comes first. */
	waits: z.array(z.object({ for: z.string(), ms: z.number() })),
	requests: z.array(requestAccount),
	/** How many requests are not listed, for want of room. */
	moreRequests: z.number().optional(),
	errors: z.array(z.string()),
	/** The endpoint that failed the page, left it partial, or keeps it from being checked. */
	atFault: z.string().optional(),
	/** What the page's rule could say about that endpoint. */
	remedy: z.object({ field: z.enum(['optional', 'reads', 'block']), pattern: z.string() }).optional(),
});

export type RequestAccount = z.infer<typeof requestAccount>;
export type Account = z.infer<typeof fields>;
export type Remedy = NonNullable<Account['remedy']>;

export const accountSchema = fields.refine(fitsInResult, `is larger than the limit of ${MAX_ACCOUNT_BYTES} bytes`);

export function fitsInResult(account: Account): boolean {
	return new TextEncoder().encode(JSON.stringify(account)).length <= MAX_ACCOUNT_BYTES;
}

/** An entry for `rules`, in YAML. Only a page's first matching rule counts, so `match` is that of its rule if it has one. */
export function ruleToPaste(match: string, { field, pattern }: Remedy): string {
	return `{ match: ${JSON.stringify(match)}, ${field}: [${JSON.stringify(pattern)}] }`;
}
