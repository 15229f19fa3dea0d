/** The record of what a page was made from. A worker writes it, the node keeps it, and any worker can check it. */
import { z } from 'zod';

export const MAX_INPUTS = 300;
export const MAX_RECORD_BYTES = 96 * 1024;
/** The jobs of one claim that come after this much get no record, and are rendered in full. */
export const MAX_RECORD_BYTES_PER_CLAIM = 16 * 1024 * 1024;
/** Of one input. Any others count as content. */
export const MAX_NOISE_FIELDS = 32;
export const MAX_REQUEST_ID = 64;

export const digestText = z.string().max(64);

/** Why a page cannot be checked, and is rendered each time. The node gives the last reason, and workers the others. */
export const UNCHECKABLE_REASONS = [
	'credential',
	'unsafe-request',
	'stream',
	'failed-request',
	'too-large',
	'failed-verification',
] as const;

export type UncheckableReason = (typeof UNCHECKABLE_REASONS)[number];

const inputSchema = z.object({
	/** Left out for the page's own document. */
	url: z.string().optional(),
	kind: z.enum(['document', 'script', 'style', 'data']),
	/** Request headers that say nothing of the visitor, or whose values the origin gives to anybody. */
	headers: z.record(z.string(), z.string()).optional(),
	/** With one, it is a POST that only reads. Without one, it is a GET unless `method` is set. */
	body: z.string().optional(),
	method: z.literal('HEAD').optional(),
	/** Query parameters that get a new value each time. A number is the length of a request's id. */
	cacheBusters: z
		.record(z.string(), z.enum(['seconds', 'milliseconds', 'random', 'uuid']).or(z.int().min(1).max(MAX_REQUEST_ID)))
		.optional(),
	/** Of the answer's status, the headers that matter, and its body. */
	digest: digestText,
	/** The headers of the answer that the page read. `*` stands for all that are not about its transfer. */
	readHeaders: z.array(z.string()).optional(),
	/** The fields that could be noise, as hashes of their names and values, and the digest of all else. */
	noise: z.object({ fields: z.record(z.string(), z.string()), rest: digestText }).optional(),
	etag: z.string().optional(),
	lastModified: z.string().optional(),
	/** Its origin has sent other content under one validator, so it is asked for with none. */
	isUnvalidated: z.literal(true).optional(),
	/** It failed, and its answering is a change. */
	hasFailed: z.literal(true).optional(),
});

export type Input = z.infer<typeof inputSchema>;

/** The document, scripts and styles, which a deploy changes. */
export function isCode({ kind }: Input): boolean {
	return kind !== 'data';
}

export interface InputRecord {
	/** A digest of the kind of renderer and the rule's fields. A record is no use to a worker that renders otherwise. */
	settings: string;
	/** A digest of the page's structure, and of the endpoints of its data. Only the browser gives one. */
	structure?: string;
	inputs: Input[];
}

export const inputRecordSchema = z
	.object({ settings: digestText, structure: digestText.optional(), inputs: z.array(inputSchema).min(1) })
	.refine(fitsInRecord, `is larger than the limit of ${MAX_INPUTS} inputs or ${MAX_RECORD_BYTES} bytes`);

export function fitsInRecord(record: InputRecord): boolean {
	return record.inputs.length <= MAX_INPUTS && Buffer.byteLength(JSON.stringify(record)) <= MAX_RECORD_BYTES;
}

/** Part of a job whose claim asked for checks. It asks the renderer to report a record with any full render. */
export interface JobCheck {
	/** The stored page's record. Without it, the page is rendered in full. */
	record?: InputRecord;
	/** Render in full even if no input has changed, and then report `inputsUnchanged`. */
	verify?: boolean;
	/** An input is said to have changed this long ago, so no older answer may be used. */
	maxAgeMs?: number;
	/** Canaries came out the same with this code. If the record's own has changed, this may stand in its place. */
	newCode?: { id: string; inputs: Input[] };
}

export const UNCHECKABLE_BECAUSE: Record<UncheckableReason, string> = {
	credential: 'one of its inputs needs a cookie or a credential',
	'unsafe-request': 'it sends a request that is not safe to repeat',
	stream: 'it reads a stream, such as a WebSocket',
	'failed-request': 'a request for one of its inputs failed',
	'too-large': 'the record of its inputs is past the size limit',
	'failed-verification': 'it once changed although none of its inputs had',
};

/** The name, and the value, of a query parameter whose only purpose is to defeat caches. */
export const BUSTER_NAME = /^(?:_+|_?(?:cb|rnd|rand|nocache|cache[-_]?bust(?:er)?))$/i;
export const RANDOM_FRACTION = /^0\.\d{10,}$/;
/** The name of one that labels a request for the server's log, unless the page was given its value. */
export const REQUEST_ID_NAME = /(?:req|request|trace|span|correlation)[-_]?id$/i;
