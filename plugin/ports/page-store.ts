/** What the scheduler asks of the storage of pages. */
import type { PageChange } from '../../protocol/checks.ts';
import type { Input, UncheckableReason } from '../../protocol/inputs.ts';

/** What a reader would notice of a page. */
export interface PageSummary {
	title: string;
	/** In characters, without markup, scripts and styles. */
	textLength: number;
	/** A hash that nonces, tokens and timestamps do not change. It is a whole number above 0. */
	fingerprint: number;
}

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
	/** The row's next due time and its cadence, as they were at `confirmedAt`. */
	dueAt?: number;
	intervalMs?: number;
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

	/** The record of what the page was made from. Read it with `loadRecords`. */
	inputs?: string;
	/** Of the content without its nonces and tokens, for verifying a check. */
	stableDigest?: string;
	uncheckable?: UncheckableReason;
	checksSinceRender?: number;
}

export interface StoredPage extends PageHead {
	/** Of the content, in its encoding. */
	byteLength: number;
	/** To be called at once: content is deleted soon after its page is replaced. */
	readContent(): Promise<Buffer>;
	isReadable(): Promise<boolean>;
	/** Sets these fields of the head, and leaves the content alone. The caller has held the key lock since its read. */
	amend(fields: Partial<PageHead>): Promise<void>;
}

/** An input that the records of several pages refer to, by a digest of it. */
export interface SharedInput {
	id: string;
	input: Input;
	storedAt: number;
}

/** An input is forgotten 30 days after it was last written. */
export interface SharedInputStore {
	read(ids: readonly string[]): Promise<(SharedInput | undefined)[]>;
	write(inputs: readonly SharedInput[]): Promise<void>;
}

/** The last good render of each page, by the key of its row. A writer holds that row's key lock. */
export interface PageStore {
	readonly sharedInputs: SharedInputStore;
	read(key: string): Promise<StoredPage | undefined>;
	/** Resolves once the page is committed. After a failure, the key has either its old page or this one, whole. */
	write(key: string, head: PageHead, content: Uint8Array): Promise<void>;
	/** A key without a page costs only a read. */
	drop(keys: readonly string[]): Promise<void>;
	/** In order, for background work only. */
	scanKeys(pageSize: number, afterKey?: string): AsyncIterable<string[]>;
}

export function headOf(page: StoredPage): PageHead {
	const { byteLength: _length, readContent: _read, isReadable: _isReadable, amend: _amend, ...head } = page;
	return head;
}
