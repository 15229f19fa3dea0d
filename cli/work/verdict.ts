/** What an origin's answer says about a page, however it was fetched. */
import type { Render, Rendering } from '../../client/index.ts';

export interface Renderer {
	render: Render;
	close?(): Promise<void>;
}

const REDIRECT_CODES: ReadonlySet<number> = new Set([301, 302, 303, 307, 308]);
/** Directives whose value follows a colon. Any other name before a colon is that of one crawler. */
const VALUED_DIRECTIVE = /^(max-[\w-]+|unavailable_after)$/;

/** The result, if the status and headers settle it. The queue turns a refusing origin's status into a failure. */
export function verdictOfHead(url: string, statusCode: number, headers: Record<string, string>): Rendering | undefined {
	const { location } = headers;
	if (REDIRECT_CODES.has(statusCode) && location && URL.canParse(location, url)) {
		return { outcome: 'redirected', statusCode, redirectedTo: new URL(location, url).href };
	}
	if (statusCode >= 400) return { outcome: 'non-indexable', statusCode, headers, reason: 'http-error' };
	if (statusCode >= 300) return { outcome: 'error', statusCode, error: 'a redirect with no usable location' };
	return verdictOfRobots(statusCode, headers['x-robots-tag']?.split('\n') ?? []);
}

/** Takes the values of `x-robots-tag` headers or robots meta tags. Rules for one named crawler do not count. */
export function verdictOfRobots(statusCode: number, rules: readonly string[]): Rendering | undefined {
	for (const rule of rules) {
		for (const directive of rule.toLowerCase().split(',')) {
			const [name, value] = directive.split(':').map((part) => part.trim());
			if (value !== undefined && !VALUED_DIRECTIVE.test(name)) break;
			if (name === 'none' || name.split(/\s+/).includes('noindex')) {
				return { outcome: 'non-indexable', statusCode, reason: 'noindex' };
			}
		}
	}
	return undefined;
}

export function isHtml(headers: Record<string, string>): boolean {
	return /html/i.test(headers['content-type'] ?? 'text/html');
}
