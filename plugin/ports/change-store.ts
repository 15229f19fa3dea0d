/** What is stored so that a change of an input finds its pages. */

/** One call of `changed`. Its id sorts by time. */
export interface Change {
	at: number;
	/** URLs and patterns, without credentials. */
	inputs: string[];
}

/** Says that a page was made from this URL or, with no `cacheKey`, that too many were to list them. */
export interface InputEntry {
	url: string;
	cacheKey?: string;
	writtenAt: number;
}
