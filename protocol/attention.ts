/** The route attention: what is wrong with the site's pages, grouped by cause. */
import type { PageKey } from './cache-key.ts';

export type ConcernKind = 'failing' | 'suspect' | 'partial' | 'uncheckable' | 'warning' | 'soft-404' | 'query';

export interface ConcernedPage extends PageKey {
	hits: number;
}

export interface Concern {
	kind: ConcernKind;
	/** An error, the request at fault or a warning, in words. */
	cause: string;
	/** More about the cause. */
	detail?: string;
	pages: number;
	/** For `soft-404` and `query`, the requests that the crawler log has. */
	hits: number;
	/** Those with the most hits. */
	examples: ConcernedPage[];
	/** Entries for `rules` that would help, in YAML. */
	rules: string[];
}

export interface Attention {
	/** Those with the most hits first. */
	concerns: Concern[];
	/** False if there were too many failing pages or causes to take in all. */
	isWhole: boolean;
}
