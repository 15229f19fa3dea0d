/** What proxies, and the integrations that Prerender publishes, do to a request or cannot do with an answer. */
import { unescape } from 'node:querystring';
import { escapeHighBytes } from '../../protocol/location.ts';
import type { HarperRequest, HttpResponse } from '../http.ts';

type RequestHeaders = HarperRequest['headers'];

/** The printable characters that nginx escapes in a rewritten URL: `"%<>?\^`, the backtick and `{|}`. */
const ESCAPED_BY_NGINX = /%(2[25]|3[CEF]|5[CE]|60|7[BCD])/g;
/** By default nginx answers 502 to over 4 KB of headers. The rest is for the names, and for what Harper adds. */
const NGINX_HEADER_BYTES = 3500;

/** The URL that follows the service's path, as the crawler spelled it. */
export function embeddedUrl(tail: string, headers: RequestHeaders): string {
	const url = /^https?:\/\/[!-~]*$/.test(tail) ? tail : withoutProxyEdits(tail);
	const integration = integrationOf(headers);
	// The nginx recipes put the URL through `rewrite`, which escapes it again and so leaves no question mark.
	if (integration.startsWith('nginx') && !url.includes('?')) {
		return url.replace(ESCAPED_BY_NGINX, (escape) => unescape(escape));
	}
	return integration.includes('apache') ? withSlashAfterHost(url, headers) : url;
}

/** The headers of a page that the caller can pass on. Undefined if it would corrupt the page. */
export function passableHeaders(
	page: HttpResponse['headers'],
	asked: RequestHeaders,
): HttpResponse['headers'] | undefined {
	const integration = integrationOf(asked);
	// prerender-node takes every body for UTF-8 text.
	if (integration === 'node' && !/^text\/|json|xml|javascript/i.test(page['content-type'])) return undefined;
	if (!integration.startsWith('nginx') || Object.values(page).join('').length <= NGINX_HEADER_BYTES) return page;
	return Object.fromEntries(Object.entries(page).filter(([name]) => name !== 'link'));
}

function integrationOf(headers: RequestHeaders): string {
	const name = headers.get('x-prerender-int-type') ?? headers.get('x-int-type') ?? headers.get('x-prerender-version');
	return name?.toLowerCase() ?? '';
}

/** A proxy may merge slashes, or escape the whole. */
function withoutProxyEdits(tail: string): string {
	const url = escapeHighBytes(tail).replace(/^\/+/, '');
	return (/^https?%3a/i.test(url) ? unescape(url) : url).replace(/^(https?:)\/+/i, '$1//');
}

/** In `.htaccess` a path has no first slash, so the recipe joins it to the host. Apache's proxy says where that ends. */
function withSlashAfterHost(url: string, headers: RequestHeaders): string {
	const host = headers.get('x-forwarded-host')?.split(',').at(-1)!.trim();
	const origin = `${url.split('//', 1)[0]}//${host}`;
	const isJoined = host !== undefined && url.toLowerCase().startsWith(origin.toLowerCase());
	return isJoined ? `${origin}/${url.slice(origin.length).replace(/^\//, '')}` : url;
}
