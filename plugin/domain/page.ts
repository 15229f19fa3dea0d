/** What is stored under a row's key, besides the row. */
import type { AcceptedLoss, PageChange } from '../../protocol/checks.ts';
import type { UncheckableReason } from '../../protocol/inputs.ts';
import type { PageSummary } from '../../protocol/page-summary.ts';
import type { PageWarning } from '../../protocol/page-warnings.ts';
import type { Drawing, RenderResult } from '../../protocol/results.ts';
import type { VerdictReason } from '../../protocol/serving.ts';
import type { PageKind } from './kind.ts';

/** All that is kept of a render but its content. A page from the first release has none of the fields after `renderedAt`. */
export interface PageHead {
	statusCode: number;
	/** The replayable headers, as the renderer gave them. */
	headers: Record<string, string>;
	encoding: string;
	/** Of the status and the decoded content. */
	digest: string;
	etag: string;
	/** Short hashes of the origin's tags that this page has been served under. Unset if that is not known. */
	usedEtags?: string;
	modifiedAt: number;
	/** When the last full render was stored, even if its content was the same. */
	renderedAt: number;

	/** When the job of that render was granted. It may have missed any change after that. */
	grantedAt?: number;
	/** The last render, or the last check that found no change. */
	confirmedAt?: number;
	/** The row's next due time, as it was at `confirmedAt`. */
	dueAt?: number;
	/** The origin has since given a verdict, such as a redirect, that is served in the page's place. */
	isDisplaced?: true;
	/** An invalidation made it stale, and has since been retired. */
	isInvalidated?: true;
	lastChange?: PageChange;
	/** Of the status, headers and content as they were sent. A render with the same one needs no decoding. */
	uploadDigest?: string;
	/** Only while `guardPages` or `adaptive` is on. */
	summary?: PageSummary;
	/** A suspect render was refused. One that is granted from this time on is accepted. */
	guardedUntil?: number;
	/** This content was suspect, and was accepted because it kept coming. */
	acceptedLoss?: AcceptedLoss;

	/** The record of what the page was made from. Read it with `loadRecords`. */
	inputs?: string;
	/** In place of a record, so that `changed` finds a page that is not checked. */
	inputUrls?: string[];
	uncheckable?: UncheckableReason;
	/** The endpoint that makes it `uncheckable`. */
	uncheckedBy?: string;
	checksSinceRender?: number;
	/** How many of those found only noise. */
	checksWithNoise?: number;

	/** Of what a crawler reads, and of the content without its noise. Only our browser gives them. */
	digests?: RenderResult['digests'];
	/** The `digest` that this version first had, if noise has changed it since. */
	firstDigest?: string;
	warnings?: PageWarning[];
	/** Hashes of the endpoints that gave this render a 2xx. */
	answered?: string[];
	/** The dead endpoints that it lacks. */
	partial?: string[];
	/** While it is partial, what the last whole render had `answered`. */
	answeredWhole?: string[];
	/** Of the last whole render. */
	drawing?: Drawing;
	/** Only while it has canaries. */
	kind?: PageKind;
	/** The trials that have spared it a render since its last. */
	passedBy?: string[];
}

/** Whether two renders differ at most in noise. */
export function isSameVersion(...[one, other]: Pick<PageHead, 'statusCode' | 'digests'>[]): boolean {
	return (
		one.digests !== undefined && one.digests.version === other.digests?.version && one.statusCode === other.statusCode
	);
}

/** What tells a page's standing. */
export type PageTimes = Pick<
	PageHead,
	'renderedAt' | 'grantedAt' | 'confirmedAt' | 'dueAt' | 'isDisplaced' | 'isInvalidated'
>;

/** A page of the first release knows only when it was stored. */
export function grantTimeOfPage({ grantedAt, renderedAt }: PageTimes): number {
	return grantedAt ?? renderedAt;
}

/** What the origin said of a page that redirects, is gone or may not be indexed. */
export interface Verdict {
	statusCode: number;
	/** What a crawler gets with the status, such as `location` or `x-robots-tag`. */
	headers: Record<string, string>;
	encoding?: string;
	content?: Buffer;
	reason?: VerdictReason;
}

export interface StoredVerdict extends Verdict {
	/** When it was given or, until it is confirmed, first given. */
	at: number;
	/** When the job that gave it was granted. */
	grantedAt: number;
	/** Crawlers get only a confirmed one. */
	isConfirmed: boolean;
	/** An invalidation made it stale, and has since been retired. */
	isInvalidated?: true;
}
