/** What an import reports, and what `status` says of each configured sitemap. */

export interface Diagnostic {
	/** The file or URL. */
	source: string;
	line?: number;
	reason: string;
}

export interface ImportReport {
	/** Distinct valid URLs. The counts after it are of rows, one for each device. */
	found: number;
	created: number;
	updated: number;
	unchanged: number;
	/** Absent unless a rule excluded some. */
	excluded?: number;
	removed: number;
	/** Entries whose own content type or status says that they are no pages. Absent if there were none. */
	skipped?: number;
	/** Files that could not be read come first, then entries. */
	rejected: Diagnostic[];
	rejectedCount: number;
	warnings: Diagnostic[];
	/** Whether some file was not read to its end. */
	partial: boolean;
	/** Why a prune that was asked for did not happen. */
	pruneRefused?: string;
}

export interface SitemapOutcome extends ImportReport {
	/** `unchanged` means that no file had changed. `partial` also covers a refused prune. */
	outcome: 'imported' | 'unchanged' | 'partial' | 'failed';
	/** The first cause, unless all went well. */
	error?: string;
	node: string;
	finishedAt: number;
	durationMs: number;
	/** The last refresh that went well. */
	succeededAt: number | null;
}

export type SitemapStatus = { url: string } & (SitemapOutcome | { outcome: 'pending' });
