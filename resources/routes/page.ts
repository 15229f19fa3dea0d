import { dropOrphansRequest } from '../../protocol/pages.ts';
import { api, weakTag } from '../../plugin/api.ts';
import { readQuery, type HttpResponse } from '../http.ts';
import { acceptsEncoding, bodyFor } from '../page-content.ts';
import { jsonRoute, typedResponse, validate, type Route } from '../route.ts';
import type { KeptVersion } from '../../protocol/page-report.ts';
import { pageSchema } from '../../protocol/page-request.ts';

/** A page is another site's HTML, shown on the queue's origin to a signed-in operator. It may run and fetch nothing. */
const SANDBOX = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:";

export const page: Route = {
	method: 'GET',
	access: 'operator',
	summary: 'The last good render of a page',
	input: pageSchema,
	async answer({ request }): Promise<HttpResponse> {
		const stored = await api.page(validate(pageSchema, readQuery(request)), {
			ifNoneMatch: request.headers.get('if-none-match'),
			ifModifiedSince: request.headers.get('if-modified-since'),
		});
		const { statusCode: status, content, encoding } = stored;
		const headers: HttpResponse['headers'] = {
			// Without it a browser would guess at a lifetime from last-modified.
			'cache-control': 'no-cache',
			...stored.headers,
			etag: acceptsEncoding(request.headers.get('accept-encoding'), encoding) ? stored.etag : weakTag(stored.etag),
			'last-modified': new Date(stored.modifiedAt).toUTCString(),
			vary: 'accept-encoding',
			'content-security-policy': SANDBOX,
			'x-content-type-options': 'nosniff',
			'x-rendered-at': String(stored.renderedAt),
		};
		return content ? { status, headers, body: bodyFor(request, headers, content, encoding) } : { status: 304, headers };
	},
};

export const refusedPage = keptPage('refused', "A failing page's last render, if that was turned down");
export const lastWholePage = keptPage('whole', 'The whole render that a partial page has replaced');

function keptPage(version: KeptVersion, summary: string): Route {
	return {
		method: 'GET',
		access: 'operator',
		summary,
		input: pageSchema,
		async answer({ request }): Promise<HttpResponse> {
			const { type, at, content, encoding } = await api.keptPage(validate(pageSchema, readQuery(request)), version);
			const response = typedResponse(type, undefined, {
				'content-security-policy': SANDBOX,
				'x-rendered-at': String(at),
			});
			return { ...response, body: bodyFor(request, response.headers, content, encoding) };
		},
	};
}

export const pageReport = jsonRoute({
	method: 'GET',
	access: 'operator',
	summary: 'What a crawler gets for a page and why, with its explanation, its inputs and any refused render',
	input: pageSchema,
	handle: (asked) => api.reportOnPage(asked),
});

export const dropOrphans = jsonRoute({
	method: 'POST',
	access: 'operator',
	summary: "Delete this node's stored pages that have no row; call again with `after` until `next` is null",
	input: dropOrphansRequest,
	handle: ({ after }) => api.dropOrphans(after),
});
