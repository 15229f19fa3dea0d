import type { Context } from '../sync/context.ts';

/** Whether this node is the one that refreshes a sitemap. Two that both do would only repeat each other's work. */
export function refreshesHere(_context: Context, _sitemapUrl: string): boolean {
	return true;
}
