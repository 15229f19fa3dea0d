/** The route page_report: all that the dashboard says of one page, whether it has a row or not. */
import type { PageKey } from './cache-key.ts';
import type { Explanation } from './explain.ts';
import type { Input } from './inputs.ts';

export interface CrawlerOutlook {
	/** A `miss` waits for a render. `nothing` is an error at once, or a page that is not served from here. */
	answer: 'hit' | 'stale' | 'miss' | 'nothing';
	/** Set if the origin's verdict is served in place of a page. */
	verdictStatus: number | null;
	/** What a crawler gets and why, in sentences. */
	summary: string;
}

/** A result that left no page. */
export interface LastResult {
	at: number;
	outcome: string;
	error?: string;
	statusCode?: number;
	redirectedTo?: string;
}

/** A render that is kept for the operator, beside the stored one. */
export type KeptVersion = 'refused' | 'whole';

export interface PageReport extends PageKey {
	/** Null if it has no row. */
	explanation: Explanation | null;
	/** The `match` of the rule that excludes it. */
	excludedBy: string | null;
	/** With no row, the row that was probably meant. */
	hint?: string;
	crawlers: CrawlerOutlook;
	/** A page that is not `inForce` is kept, but the origin has since given a verdict in its place. */
	stored: { renderedAt: number; isInForce: boolean } | null;
	/** The last render, if that was turned down. `refused_page` has its content, if that `isKept`. */
	refused: (LastResult & { isKept: boolean }) | null;
	/** Set while the stored page is partial, if `last_whole_page` has the one that it replaced. */
	lastWhole: { renderedAt: number } | null;
	/** Of a page that was rendered once and has no row. */
	lastResult: LastResult | null;
	/** Of the stored page's record, with passwords masked. */
	inputs: { url: string; kind: Input['kind']; hasFailed?: true }[];
}
