/** What the worker asks of the scripts in this folder, which run in the page before any of its own. */

/** The text of the dialog by which the page script asks for the size of an image. */
export const SIZE_QUESTION = 'harper-render-sweep: what size is this image?';

/** Nobody waits for the answer; somebody does; its status or headers were read; its body was. */
export const USE_LEVELS = ['unwanted', 'wanted', 'status', 'body'] as const;

/** What the page has done with the answer to a `fetch` or an `XMLHttpRequest`. */
export interface ResponseUse {
	/** The method, a space and the URL. */
	request: string;
	level: (typeof USE_LEVELS)[number];
	/** Whether it waits for the end of the body, or takes it as it comes. Unset if that is not known. */
	reading?: 'whole' | 'parts';
	/** The names of those that it read, or `*` for all. */
	headers: string[];
	/** It was sent so that it would outlive the page. */
	isKeptAlive?: boolean;
}

export interface Step {
	waitFor?: string;
	/** The clock may move for as long as this is the page's `requestCount`. Unset, it stands still. */
	afterRequests?: number;
}

export interface Progress {
	/** What the page is still busy with, other than its requests and time. */
	awaited?: string;
	isAtRest: boolean;
	readyState: 'loading' | 'interactive' | 'complete';
	prerenderReady?: boolean;
	/** Whether `waitFor` matches. True without one. */
	hasSelector: boolean;
	requestCount: number;
	/** Those that have changed since the last step. */
	uses: ResponseUse[];
}

export interface PageState {
	/** The page, or the element that its application mounts in, shows nothing but a placeholder. */
	isBlank: boolean;
	/** The page got a message from a socket, or from a web worker. Neither can be asked again. */
	hasStream: boolean;
	/** Those that its scripts left uncaught. */
	errors: string[];
	/** The URLs of the scripts that the browser would not run. */
	brokenScripts: string[];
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
	advance(step: Step): Promise<Progress>;
	readState(): PageState;
	snapshot(options: SnapshotOptions): Snapshot;
	/** Goes to `about:blank`. */
	leave(): void;
	/** Clears what belongs to the tab, and not to its storage partition. */
	clearSession(): void;
}
