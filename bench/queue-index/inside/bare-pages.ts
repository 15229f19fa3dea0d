/** The baseline for serving: a `server.http` handler that sends a page from memory, and checks nothing. */
import type { HarperRequest } from '../../../resources/http.ts';
import { idsFrom } from './rows.ts';
import { readPage, type PageFolder } from './sample-pages.ts';
import type { Site } from './site.ts';

export const BARE_PATH = '/bare/';

let pages: Buffer[] = [];

/** Each page has bytes of its own, as it has in the plugin's cache. */
export async function loadBarePages(
	_site: Site,
	{ folder, count, version }: { folder: PageFolder; count: number; version: number },
): Promise<void> {
	pages = idsFrom(0, count).map((id) => Buffer.from(readPage(folder, id, version)));
}

export function sendBarePage(request: HarperRequest, next: (request: HarperRequest) => unknown): unknown {
	if (!request.url.startsWith(BARE_PATH)) return next(request);
	const headers = new Map([
		['content-type', 'text/html; charset=utf-8'],
		['content-encoding', 'gzip'],
	]);
	return { status: 200, headers, body: pages[Number(request.url.slice(BARE_PATH.length))] };
}
