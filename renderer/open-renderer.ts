import type { BrowserOptions } from './browser/options.ts';
import { fetchWithCheck } from './checks/fetch-with-check.ts';
import { withChecks } from './checks/with-checks.ts';
import { loadHandler } from './handler.ts';
import type { Renderer } from './renderer.ts';

export interface RendererOptions extends BrowserOptions {
	browser?: boolean;
	/** The path of a user's module. */
	handler?: string;
}

/** A user's handler, the browser, or else plain fetching. The last two check a page before they render it. */
export async function openRenderer(options: RendererOptions): Promise<Renderer> {
	const { handler, hostHeaders = [] } = options;
	if (handler !== undefined) return loadHandler(handler);
	if (!options.browser) return { render: (job, signal) => fetchWithCheck(job, signal, hostHeaders), checks: true };
	// Only the browser needs the GraphQL parser and the list of public suffixes, which are slow to load.
	const { openBrowser } = await import('./browser/index.ts');
	const { render, close, chromeVersion } = await openBrowser(options);
	return { render: withChecks(render, { hostHeaders, chromeVersion }), close, checks: true };
}
