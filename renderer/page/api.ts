/** What the worker asks of the scripts in this folder, which run in the page before any of its own. */

/** How much of a request's answer the page has looked at. A `beacon` was sent with no wish for an answer. */
export type ResponseUse = 'beacon' | 'none' | 'status' | 'body';

export interface PageState {
	/** The document is still being parsed. */
	isLoading: boolean;
	/** The DOM has been still for a moment. */
	isStill: boolean;
	/** A timer, socket, worker or database may yet bring content. */
	isWaiting: boolean;
	prerenderReady?: boolean;
	/** Whether `waitFor` matches. True without one. */
	hasSelector: boolean;
	/** The page, or the element that its application mounts in, shows nothing but a placeholder. */
	isBlank: boolean;
	textLength: number;
	/** By URL, for the requests of `fetch` and `XMLHttpRequest`. */
	uses: Record<string, ResponseUse>;
	/** The page got a message from a socket, or from a web worker. Neither can be asked again. */
	hasStream: boolean;
	/** Those that its scripts left uncaught. */
	errors: string[];
}

export interface SnapshotOptions {
	remove: readonly string[];
	removeScripts: boolean;
}

export interface Sheet {
	/** Unset unless it is a file. */
	url?: string;
	media: string;
	/** Unset if the sheet is just what its URL gave. */
	css?: string;
}

export interface DocumentStyle extends Sheet {
	/** Of the `<style>` that is to hold it. */
	startTag: string;
	/** The element as it was, if it was a `<link>`. */
	link?: string;
}

/** The styles that some shadow roots have in common. */
export interface ShadowStyle {
	id: number;
	/** How many shadow roots deep the deepest of them lies. */
	depth: number;
	sheets: Sheet[];
}

export interface Snapshot {
	/** Between NULs it has the place of each of `styles`, by its index, and that of the `shadow` styles. */
	html: string;
	styles: DocumentStyle[];
	shadowStyles: ShadowStyle[];
	/** Each `.class` and `#id` in the page. */
	names: string[];
	baseUrl: string;
	url: string;
	robots: string[];
	/** The `prerender-status-code` and `prerender-header` meta tags. */
	statusCode?: string;
	headers: string[];
}

export interface PageApi {
	/** Resolves when the page has come to rest, or after a fraction of a second. */
	observe(waitFor?: string): Promise<PageState>;
	snapshot(options: SnapshotOptions): Snapshot;
	/** Goes to `about:blank`. */
	leave(): void;
	/** Clears what belongs to the tab, and not to its storage partition. */
	clearSession(): void;
}
