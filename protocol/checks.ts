/** What `status` and `explain` say about checks and suspect renders. */
import type { UncheckableReason } from './inputs.ts';

/** Since the node started. */
export interface CheckTotals {
	/** Checks that reached a verdict: `unchanged` and `changed` together. */
	checked: number;
	unchanged: number;
	changed: number;
	/** The `unchanged` verdicts that were not `verified` by a full render. */
	rendersAvoided: number;
	/** Of those, the ones that found only noise, and the ones that took new code from canaries. One can be both. */
	savedByNoise: number;
	savedByCanaries: number;
	verified: number;
	failedVerifications: number;
}

export interface PageChange {
	at: number;
	/** The URL of the input in which a check found it. Null if no check came before that render. */
	input: string | null;
}

/** A suspect render that was stored after all, because it kept coming. */
export interface AcceptedLoss {
	at: number;
	/** What it lacks of the page that it replaced. */
	loss: string;
}

export interface CheckExplanation {
	/** What a renderer that asks for checks will do with the page's next job. */
	next: 'check' | 'render';
	reason: string;
	uncheckable: UncheckableReason | null;
	/** How many inputs the page's record lists. */
	inputs: number;
	/** Without their queries, and without the page's own document. */
	inputUrls: string[];
	/** The endpoint that keeps the page from being checked. */
	uncheckedBy: string | null;
	/** Since its last full render: the checks that found no change, those that found only noise, and the deploys that canaries passed. */
	rendersAvoided: number;
	savedByNoise: number;
	deploysPassed: number;
	lastFullRenderAt: number | null;
	/** The last full render, or the last check that found no change. */
	confirmedAt: number | null;
}

/** A suspect render is listed as a failure, with an error that starts with this and says what the page has lost. */
export const SUSPECT_ERROR_PREFIX = 'suspect render: ';

export function isSuspectError(lastError: unknown): boolean {
	return typeof lastError === 'string' && lastError.startsWith(SUSPECT_ERROR_PREFIX);
}
