import { unescape } from 'node:querystring';
import type { Job, Rendering } from '../../client/index.ts';
import type { HeaderMap, ResponseHead } from '../http.ts';
import type { Snapshot } from '../page/api.ts';
import { clientRedirect, verdictOfHead, verdictOfRobots, withVerdict } from '../verdict.ts';

/** The result for a page that the browser has shown. Its `prerender-` meta tags override the document's head. */
export function resultOf(job: Job, document: ResponseHead, snapshot: Snapshot, content: string): Rendering {
	const statusCode = /^\s*[2-5]\d\d\s*$/.test(snapshot.statusCode ?? '')
		? Number(snapshot.statusCode)
		: document.statusCode;
	const headers = { ...document.headers, ...declaredHeaders(snapshot), 'content-type': 'text/html; charset=utf-8' };
	const verdict = verdictOfHead(job.url, statusCode, headers);
	// A router that sends the visitor to its own "not found" page has said what it means.
	if (statusCode < 300 && pathOf(snapshot.url) !== pathOf(job.url)) return clientRedirect(statusCode, snapshot.url);
	return withVerdict(job, { statusCode, headers, content }, verdict ?? verdictOfRobots(statusCode, snapshot.robots));
}

function declaredHeaders({ headers }: Snapshot): HeaderMap {
	const entries = headers.flatMap((header) => {
		const [, name, value] = /^\s*([\w-]+)\s*:\s*(.*?)\s*$/.exec(header) ?? [];
		return name ? [[name.toLowerCase(), Buffer.from(value).toString('latin1')]] : [];
	});
	return Object.fromEntries(entries) as HeaderMap;
}

/** A router that only tidies a final slash or the escapes of its path has gone nowhere. */
function pathOf(url: string): string {
	return unescape(new URL(url).pathname).replace(/\/+$/, '');
}
