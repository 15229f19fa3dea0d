/** The routes that end jobs: results and job_result. */
import { z } from 'zod';
import { accountSchema } from './account.ts';
import { endpointName, endpointReport, MAX_LISTED_ENDPOINTS } from './endpoints.ts';
import { optional, rowsOf, wholeNumber } from './fields.ts';
import { digestText, inputRecordSchema, MAX_INPUTS, UNCHECKABLE_REASONS } from './inputs.ts';
import { MAX_HEADER_LENGTH, MAX_RESULT_HEADERS, MAX_RESULT_TEXT_LENGTH } from './limits.ts';
import { MAX_COMPARED_BYTES, MAX_TITLE_LENGTH } from './page-summary.ts';
import { PAGE_WARNINGS } from './page-warnings.ts';

/** A released renderer may send long diagnostics, so text is cut and not refused. */
function textUpTo(maxLength: number): z.ZodType<string, string> {
	// A slice would keep the whole text alive, so it is copied.
	return z
		.string()
		.transform((text) => (text.length > maxLength ? Buffer.from(text.slice(0, maxLength)).toString() : text));
}

const boundedText = textUpTo(MAX_RESULT_TEXT_LENGTH);
const text = optional(boundedText);
const headerText = textUpTo(MAX_HEADER_LENGTH);

type HeaderValue = string | number | string[];

/** Names come out in lower case. A header that is null is left out. */
const headers = z
	.record(z.string(), z.union([z.string(), z.number(), z.array(z.string())]).nullable())
	.refine((given) => Object.keys(given).length <= MAX_RESULT_HEADERS, {
		error: `holds more than the limit of ${MAX_RESULT_HEADERS} headers`,
	})
	.transform((given) => {
		const present = Object.entries(given).filter(([, value]) => value !== null);
		return Object.fromEntries(
			present.map(([name, value]) => [
				headerText.parse(name).toLowerCase(),
				headerText.parse([value].flat().join(', ')),
			]),
		);
	}) as z.ZodType<Record<string, string>, Record<string, HeaderValue>>;

const summary = z.object({
	title: z
		.string()
		.max(MAX_TITLE_LENGTH)
		.transform((title) => title.toWellFormed()),
	textLength: wholeNumber(0, MAX_COMPARED_BYTES),
	fingerprint: wholeNumber(1, 2 ** 32),
});

/** How many characters a page's scripts drew, and a digest of the errors that they left uncaught. */
const drawing = z.object({ length: wholeNumber(0, 1e9), errors: digestText });

export type Drawing = z.infer<typeof drawing>;

/** Unknown fields are ignored, so that a newer renderer can talk to an older queue. */
export const resultSchema = z.object({
	id: boundedText,
	outcome: z.enum(['rendered', 'redirected', 'non-indexable', 'error', 'unchanged']),
	statusCode: optional(wholeNumber(0, 999)),
	headers: optional(headers),
	/** In milliseconds. */
	renderTime: optional(z.number()),
	redirectedTo: text,
	isIndexable: optional(z.boolean()),
	reason: text,
	error: optional(z.union([boundedText, z.object({ name: text, message: text, phase: text })])),
	/** What `summarize` gives for the content. Without it the node parses the page. */
	summary: optional(summary),
	/** What a full render was made from, if its job had `check`. */
	record: optional(inputRecordSchema),
	/** Why there is no `record`. */
	uncheckable: optional(z.enum(UNCHECKABLE_REASONS)),
	/** The URL of the input that made a check end in a full render. */
	changedInput: text,
	/** The check of a job with `verify` found no change, so this render should equal the stored page. */
	inputsUnchanged: optional(z.boolean()),
	/** Of a page that has no `record`, without credentials. */
	inputUrls: optional(z.array(boundedText).max(MAX_INPUTS)),
	/** The check obeyed the job's `maxAgeMs`. */
	keptMaxAge: optional(z.boolean()),
	/** The check found no change only because it took the `newCode` with this id. */
	passedBy: optional(digestText),
	/** The check found a difference, but only in noise. */
	hadNoise: optional(z.boolean()),
	/** Of what a crawler reads in the page; of the page without what looks like noise. */
	digests: optional(z.object({ shown: digestText, version: digestText })),
	drawing: optional(drawing),
	warnings: optional(z.array(z.enum(PAGE_WARNINGS)).max(PAGE_WARNINGS.length)),
	/** Set if the page's own document answered, so that a failure says nothing against its host. */
	endpoints: optional(endpointReport),
	/** The dead endpoints that the page lacks. */
	partial: optional(z.array(endpointName).max(MAX_LISTED_ENDPOINTS)),
	/** Of a render that failed, is partial or cannot be checked. */
	account: optional(accountSchema),
});

/** What a renderer reports about one job. */
export type Result = z.input<typeof resultSchema>;

/** A result once it has been checked. */
export type RenderResult = z.output<typeof resultSchema>;

export const resultsRequest = z.object({ results: rowsOf(resultSchema) });

export type ResultStatus = 'accepted' | 'duplicate' | 'stale';

export type ResultAnswer = { id: string; status: ResultStatus } | { id: string; status: 'rejected'; reason: string };
