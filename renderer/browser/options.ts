import type { HostHeader } from '../../protocol/host-headers.ts';

/** What the browser fetches only when it is asked to. */
export const OPTIONAL_RESOURCES = ['images', 'media', 'fonts'] as const;
export type OptionalResource = (typeof OPTIONAL_RESOURCES)[number];

export interface BrowserOptions {
	chromium?: string;
	chromiumArg?: readonly string[];
	sandbox: boolean;
	/** A new context for each page, instead of a cleared tab. */
	freshContext?: boolean;
	load?: readonly OptionalResource[];
	hostHeaders?: readonly HostHeader[];
	/** In megabytes. */
	maxBrowserMemory?: number;
	/** The worker's limits. */
	concurrency?: number;
	timeoutMs?: number;
	hangMs?: number;
	/** For showing that a slow machine gives the same page. */
	cpuSlowdown?: number;
}
