import type { BrowserOptions } from './browser/options.ts';
import { fetchWithChecks } from './checks/fetch-with-check.ts';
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
	if (!options.browser) return { render: fetchWithChecks(hostHeaders), checks: true };
	// Only the browser needs the lists of third parties and public suffixes, which are slow to load.
	const { openBrowser } = await import('./browser/index.ts');
	const browser = await openBrowser(options);
	return { render: withChecks(browser), close: browser.close, checks: true };
}
