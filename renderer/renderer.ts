import type { Job, Render } from '../client/index.ts';
import { headersForHost, type HostHeader } from '../protocol/host-headers.ts';
import { isListedUrl } from '../protocol/host-list.ts';
import type { HeaderMap } from './http.ts';

/** What `render-sweep work` runs. */
export interface Renderer {
	render: Render;
	/** It can check a page, record what one was made from, and go by a page's history. */
	checks?: boolean;
	close?(): Promise<void>;
}

/** When a script or style that was fetched for another page may be used. */
export interface Freshness {
	/** Only if it was asked for after this. */
	notBefore: number;
	/** Otherwise it has to have come whole since then, and a 304 will not do. */
	trustsValidators: boolean;
}

/** What we add to a request for one of a page's resources. `x-prerender` keeps a site's middleware from calling us back. */
export function addedHeaders(hostHeaders: readonly HostHeader[], pageUrl: URL, url: URL): HeaderMap {
	return { ...(url.origin === pageUrl.origin && { 'x-prerender': '1' }), ...headersForHost(hostHeaders, url) };
}

export function isAllowedHost({ render }: Job, url: URL): boolean {
	return render?.allowedHosts === undefined || isListedUrl(url, render.allowedHosts);
}

export function assertAllowedHost(job: Job): void {
	const url = new URL(job.url);
	if (!isAllowedHost(job, url)) throw new Error(`${url.host} is not one of serving.hosts`);
}
