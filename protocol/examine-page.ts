/** All that is worked out from a page's content, in one pass. */
import { contentDigest, digestOf } from './content-digest.ts';
import { summarize, type PageSummary } from './page-summary.ts';
import { replayableHeaders } from './replayed-headers.ts';

export interface PageFacts {
	/** The replayable ones. */
	headers: Record<string, string>;
	/** Of the status and the decoded content. */
	digest: string;
	/** Of the content without its nonces and tokens, for verifying a check. It is not stored. */
	stableDigest?: string;
	summary?: PageSummary;
}

export interface Examination {
	content: Uint8Array;
	encoding: string;
	statusCode: number;
	headers: Record<string, string>;
	needsSummary?: boolean;
	/** As the renderer sent it. */
	summary?: PageSummary;
	needsStableDigest?: boolean;
	/** Of the page before. Its summary is used again if the content is the same. */
	known?: PageFacts;
}

/** No whole page can be sent under these. A browser reports 304 for one that it had in its cache. */
const BODILESS_CODES: ReadonlySet<number> = new Set([204, 205, 206, 304]);

/** The status under which a page is stored. */
export function statusOfPage(reported = 200): number {
	return reported < 200 || BODILESS_CODES.has(reported) ? 200 : reported;
}

/** Undefined if the page is empty. */
export function examinePage(examination: Examination, decoded: Buffer): PageFacts | undefined {
	if (decoded.length === 0) return undefined;
	const { statusCode, needsSummary, needsStableDigest, known } = examination;
	const headers = replayableHeaders(examination.headers, decoded);
	const type = headers['content-type'];
	const digest = digestOf(String(statusCode), decoded);
	let summary = known?.digest === digest && known.headers['content-type'] === type ? known.summary : undefined;
	if (needsSummary) summary ??= examination.summary ?? summarize(statusCode, type, decoded);
	return { headers, digest, summary, stableDigest: needsStableDigest ? contentDigest(decoded, type) : undefined };
}
